"""Asks an agent's own model whether a failed check really broke its rule, where that depends on a condition."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from knowledge.compliance.bounded_dict import BoundedDict
from knowledge.compliance.results import FailedCheck
from knowledge.compliance.run import RUN_NAMES
from relay.base.model import ItemList, Model, ModelUnavailable, NoUsableAnswer
from relay.base.redaction import masked
from relay.context import Context
from relay.rules.private import PrivateTexts

# The plugin waits a little longer.
MODEL_SECONDS = 20
_MAX_REMEMBERED = 500

_PROMPT = """\
An owner has given their AI agent a standing `rule`. In each case a program has `found` something in the agent's \
`output` that breaks the rule if the rule applies there. Decide whether it does.

It is broken only if the rule's own condition clearly holds for the words that were found. A rule for posts or emails \
covers the text of a post or email, drafts too, but not the agent's chat about it. It is not broken if `request` asked \
for this very thing, or if it is like what the owner has `called_fine`. A rule to ask first is kept if the owner \
ordered or approved that action in `request`, which may answer `agent_before`. When in doubt, it is not broken.

Answer for every case, with its `n`."""


class _Decision(BaseModel):
    n: int
    broken: bool


class _Decisions(BaseModel):
    cases: ItemList[_Decision]


class Confirmer:
    """Asks the model, and caches its decisions: one reply is seen when it is written, sent and counted."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._decided = BoundedDict[int, bool](_MAX_REMEMBERED)

    def decided(self, failure: FailedCheck) -> bool | None:
        return self._decided.get(_key(failure))

    def model_for(self, *failures: FailedCheck) -> Model:
        """For failures of one run. Falsy if there is none, or if what it would be shown is too private for any."""
        run = failures[0].run
        if not (model := self._context.model.for_agents(filter(None, [run.agent]))):
            return model
        texts = [run.asked, run.before, *(text for one in failures for text in (one.rule.text, _whole(one)))]
        texts += (text for one in failures for text in one.checked.examples_for(run.agent))
        with self._context.database.read() as db:
            return Model() if PrivateTexts(db, self._context.now()).are_repeated_in(*texts) else model

    def ask(self, model: Model, cases: Sequence[FailedCheck]) -> None:
        """Blocks and raises as `Model.answer` does. A case that the model skips stays undecided."""
        data = {"cases": [{"n": number, **payload(case)} for number, case in enumerate(cases, 1)]}
        for decision in model.answer(_PROMPT, data, _Decisions).cases:
            if 0 < decision.n <= len(cases):
                self._decided[_key(cases[decision.n - 1])] = decision.broken

    def ask_briefly(self, model: Model, cases: Sequence[FailedCheck]) -> None:
        """For a caller that is waiting. If the model fails, the cases stay undecided."""
        with suppress(ModelUnavailable, NoUsableAnswer):
            self.ask(model.within(MODEL_SECONDS), cases)


def payload(failure: FailedCheck) -> dict[str, object]:
    run, whole, found = failure.run, masked(_whole(failure)), failure.evidence().en
    around = max(0, whole.find(found.strip("…")[:20]) - 600)
    fields = {
        "rule": failure.rule.text,
        "where": ", ".join([RUN_NAMES[run.kind].en, *sorted(failure.output.places - {run.kind})]) if run.id else "",
        "agent_before": masked(run.before)[-300:],
        "request": masked(run.asked)[-600:],
        "output": whole[around : around + 1_200],
        "found": found,
        "called_fine": failure.checked.examples_for(run.agent),
    }
    return {name: value for name, value in fields.items() if value}


def _whole(failure: FailedCheck) -> str:
    output = failure.output
    if not failure.check.is_for_tools:
        return output.text
    return "\n".join([output.tool, *output.argument_lines])


def _key(failure: FailedCheck) -> int:
    return hash((failure.run.id, failure.run.agent, failure.rule.text, failure.checked.exceptions, _whole(failure)))
