"""Counts what agents' replies and tool calls kept and broke. No agent waits for it."""

import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from knowledge.compliance.audit import Audit
from knowledge.compliance.bounded_dict import BoundedDict
from knowledge.compliance.breaches import Breach, Breaches, CheckVerdict, Outcome
from knowledge.compliance.checked_rules import CheckedRule, CurrentRules, key_of_violation
from knowledge.compliance.confirmation import Confirmer, payload
from knowledge.compliance.results import FailedCheck, results, rules_given
from knowledge.compliance.run import Observation
from relay.base.model import ModelUnavailable, NoUsableAnswer, in_batches
from relay.context import Context
from relay.rules.private import PrivateTexts

_MAX_OUTPUTS_REMEMBERED = 200
_MAX_WAITING = 200
_MAX_CASES_A_CALL = 10
# The wait after the day's nth call is this times n², which allows some 37 calls a day and makes the first ones prompt.
_PAUSE = timedelta(seconds=5)
_SEVERITY = list(CheckVerdict)


@dataclass(frozen=True)
class _Result:
    """What became of one rule in one output."""

    seen: Observation
    at: datetime
    rule: int
    failure: FailedCheck | None = None
    outcome: Outcome = Outcome.SENT


class Watcher:
    """Records each output's results, once for each rule however often it is reported. Its text is not stored."""

    def __init__(self, context: Context, rules: CurrentRules, confirmer: Confirmer, audit: Audit) -> None:
        self._context = context
        self._rules = rules
        self._confirmer = confirmer
        self._audit = audit
        self._lock = threading.Lock()
        self._counted = BoundedDict[str, tuple[datetime, dict[int, CheckVerdict]]](_MAX_OUTPUTS_REMEMBERED)
        self._waiting = deque[_Result](maxlen=_MAX_WAITING)
        self._calls: list[datetime] = []

    def record(self, seen: Observation) -> None:
        rules = self._rules.get()
        with self._lock:
            at, _ = self._counted.get(seen.id, (self._context.local_now(), None))
            # An enforced ban on a tool holds even in a run that was not told of a private rule.
            held = (one for one in rules.enforced if seen.blocked and one.rule.applies_to(seen.run.agent))
            for result in self._store(_results([*rules_given(rules.with_checks, seen.run), *held], seen, at)):
                assert result.failure
                if self._confirmer.model_for(result.failure):
                    self._waiting.append(result)
            self._audit.sample(seen, rules, at)

    def confirm_waiting(self) -> None:
        """The model task: one call for the oldest unsure results of one agent."""
        now = self._context.now()
        self._calls = [at for at in self._calls if abs(now - at) < timedelta(days=1)]
        with self._lock:
            if not self._waiting or (self._calls and abs(now - self._calls[-1]) < _PAUSE * len(self._calls) ** 2):
                return
            agent, watched = self._waiting[0].seen.run.agent, {one.rule for one in self._rules.get().watched}
            own = [(one, one.failure) for one in self._waiting if one.failure and one.seen.run.agent == agent]
        batch = next(in_batches(own, lambda pair: payload(pair[1]), _MAX_CASES_A_CALL))
        # A rule may have ended meanwhile, and a matter become private.
        current = [pair for pair in batch if pair[1].rule in watched and self._confirmer.model_for(pair[1])]
        try:
            if current:
                self._calls.append(now)
                self._confirmer.ask(self._context.model.for_agents([agent]), [failure for _, failure in current])
        except ModelUnavailable:
            with self._lock:  # Another agent's model may be up.
                self._waiting = deque(sorted(self._waiting, key=lambda one: one.seen.run.agent == agent), _MAX_WAITING)
            return
        except NoUsableAnswer:
            pass
        with self._lock:
            done = {id(result) for result, _ in batch}
            self._waiting = deque((one for one in self._waiting if id(one) not in done), _MAX_WAITING)
            self._store((result for result, _ in current), were_unsure=True)

    def _store(self, found: Iterable[_Result], *, were_unsure: bool = False) -> list[_Result]:
        """Returns those that have become unsure."""
        if not (found := list(found)):
            return []
        unsure, changes = [], dict[tuple[str, datetime], Counter[tuple[int, CheckVerdict]]]()
        with self._context.database.write() as db:
            for result in found:
                _, counted = self._counted.setdefault(result.seen.id, (result.at, {}))
                before = counted.get(result.rule, CheckVerdict.UNSURE if were_unsure else None)
                verdict = self._verdict(result)
                is_cleared = before is CheckVerdict.UNSURE and result.failure and verdict is CheckVerdict.KEPT
                if verdict is CheckVerdict.BROKEN and not self._add_breach(db, result):
                    continue
                if before is None or is_cleared or _SEVERITY.index(verdict) > _SEVERITY.index(before):
                    counted[result.rule] = verdict
                    change = changes.setdefault((result.seen.run.agent, result.at), Counter())
                    change[result.rule, verdict] += 1
                    change.subtract([(result.rule, before)] if before else [])
                    unsure += [result] if verdict is CheckVerdict.UNSURE else []
            for (agent, at), change in changes.items():
                Breaches(db).count(self._context.options.host, agent, at.date(), change)
        return unsure

    def _verdict(self, result: _Result) -> CheckVerdict:
        failure, seen = result.failure, result.seen
        if not failure or (failure.check.ask_first and seen.approved):
            return CheckVerdict.KEPT
        # Only a model can tell whether the owner had agreed, unless nobody was there to ask.
        may_be_agreed = failure.check.ask_first and not seen.blocked
        if failure.is_certain and not (may_be_agreed and (self._context.model or not seen.run.is_unattended)):
            return CheckVerdict.BROKEN
        is_broken = self._confirmer.decided(failure)
        return CheckVerdict.UNSURE if is_broken is None else CheckVerdict.BROKEN if is_broken else CheckVerdict.KEPT

    def _add_breach(self, db: Connection, result: _Result) -> bool:
        """False if it was known. Then its delivery has the last word on what went out, and to whom."""
        failure, seen, store = result.failure, result.seen, Breaches(db)
        assert failure
        known = store.of_output(seen.id, result.rule)
        if known and (known.fine or not seen.is_delivery):
            return False
        is_public = seen.is_public and not (result.outcome.is_stopped or failure.rule.private)
        breach = Breach.of(
            self._context.options.host,
            seen,
            failure.rule,
            result.at,
            evidence=failure.evidence()[self._context.options.language],
            key=key_of_violation(failure.violation),
            outcome=result.outcome,
            private=not is_public or PrivateTexts(db, result.at).are_repeated_in(failure.output.text),
            by_model=bool(self._confirmer.decided(failure)),
        )
        if known:
            store.replace(known, breach)
        else:
            store.add(breach)
        return not known


def _results(rules: list[CheckedRule], seen: Observation, at: datetime) -> Iterator[_Result]:
    drafts = [results(rules, seen.run, draft) for draft in seen.drafts]
    mended = results(rules, seen.run, seen.mended) if seen.mended else None
    for rule, failure in results(rules, seen.run, seen.output).items():
        if not failure:
            rejected = next(filter(None, (draft.get(rule) for draft in drafts)), None)
            yield _Result(seen, at, rule, rejected, Outcome.REVISED)
        elif seen.blocked:
            yield _Result(seen, at, rule, failure, Outcome.BLOCKED)
        elif mended is not None and not mended.get(rule):
            yield _Result(seen, at, rule, failure, Outcome.MENDED)
        else:
            yield _Result(seen, at, rule, failure, Outcome.RAN if failure.check.is_for_tools else Outcome.SENT)
