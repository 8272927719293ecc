"""Each active rule with its checks, and what the owner has chosen for it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, cached_property, lru_cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, func, select

from knowledge.compliance.run import Run
from relay.rules.book import RuleBook
from relay.rules.checks.check import Check, Compiled
from relay.rules.checks.output import Violation
from relay.rules.marks import wording_key
from relay.rules.rule import MAX_ACTIVE_RULES, Rule
from relay.store.database import Database, put
from relay.store.tables.compliance import rule_checks
from relay.store.tables.rules import changes

MAX_COMPILE_FAILURES = 3
_MAX_EXCEPTIONS = 100
_MAX_EXAMPLES = 3
_LAST_CHANGE = select(func.coalesce(func.max(rule_checks.c.revision), 0))
_REVISIONS = select(_LAST_CHANGE.scalar_subquery(), select(func.max(changes.c.id)).scalar_subquery())


class Mode(StrEnum):
    """The values are stored."""

    WATCH = "watch"
    ENFORCE = "enforce"
    OFF = "off"


@dataclass(frozen=True)
class AllowedCase:
    """A reported breach that the owner called fine. It is stored as JSON, under these field names."""

    output: str
    """As `Breach.output`."""
    wording: str
    agent: str
    run: str
    key: str
    """As `key_of_violation` gives it. Empty if only a model can tell a like case."""
    evidence: str = ""
    """For that model, and so only where there is no key."""


@dataclass(frozen=True)
class CheckedRule:
    rule: Rule
    checks: tuple[Check, ...] = ()
    complete: bool = False
    """Its checks leave nothing for the nightly audit."""
    mode: Mode = Mode.WATCH
    exceptions: tuple[AllowedCase, ...] = ()
    awaits_model: bool = False
    """No model has tried yet to compile this wording."""

    @property
    def can_be_enforced(self) -> bool:
        return any(check.can_be_enforced for check in self.checks)

    @property
    def is_enforced(self) -> bool:
        return self.mode is Mode.ENFORCE and self.can_be_enforced

    @property
    def is_conditional(self) -> bool:
        """Only a model can tell whether one of its checks applies."""
        return any(check.condition or "published" in check.places for check in self.checks)

    def allows(self, run: Run, violation: Violation) -> bool:
        """Whether the owner called this fine: the same thing from that agent, or as great a length in that place."""
        own = (one for one in self.exceptions if one.agent == run.agent and one.key)
        if violation.excess:
            return any(one.run == run.label and one.key[0] == "+" and violation.excess <= int(one.key) for one in own)
        return any(one.key == key_of_violation(violation) for one in own)

    def examples_for(self, agent: str) -> list[str]:
        """What the owner last called fine, to show a model."""
        return [one.evidence for one in self.exceptions if one.agent == agent and one.evidence][-_MAX_EXAMPLES:]


@dataclass(frozen=True)
class RuleSet:
    """The rules that are watched, at one moment."""

    watched: tuple[CheckedRule, ...] = ()

    @cached_property
    def with_checks(self) -> tuple[CheckedRule, ...]:
        return tuple(one for one in self.watched if one.checks)

    @cached_property
    def enforced(self) -> tuple[CheckedRule, ...]:
        return tuple(one for one in self.with_checks if one.is_enforced)

    def enforces(self, *, tools: bool) -> bool:
        checks = (check for one in self.enforced for check in one.checks if check.can_be_enforced)
        return any(check.is_for_tools == tools for check in checks)


class CheckStore:
    """Reads rules with their checks, and stores the owner's choices and the model's checks."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def of(self, rule: Rule) -> CheckedRule:
        return _checked(rule, self._row(rule))

    def active(self) -> list[CheckedRule]:
        rows = {row["rule"]: dict(row) for row in self._db.execute(select(rule_checks)).mappings()}
        return [_checked(rule, rows.get(rule.number, {})) for rule in RuleBook(self._db).active()]

    def watched(self) -> RuleSet:
        return RuleSet(tuple(one for one in self.active() if one.mode is not Mode.OFF))

    def set_mode(self, rule: Rule, mode: Mode) -> None:
        self._change(rule, mode=mode.value)

    def set_exceptions(self, rule: Rule, cases: Sequence[AllowedCase]) -> None:
        self._change(rule, exceptions=list(map(vars, cases[-_MAX_EXCEPTIONS:])))

    def set_compiled(self, rule: Rule, compiled: Compiled) -> None:
        self._change(rule, wording=wording_key(rule), compiled=_codec().dump_python(compiled, mode="json"))

    def add_failure(self, rule: Rule) -> None:
        row = self._row(rule)
        failures = row["failures"] if row.get("wording") == wording_key(rule) else 0
        self._change(rule, wording=wording_key(rule), compiled=None, failures=failures + 1)

    def add_missing(self, rows: Iterable[Mapping[str, Any]], numbers: Mapping[int, int]) -> None:
        """Takes another database's rows, with its rules' numbers here. What was chosen here stands."""
        for row in rows:
            rule = RuleBook(self._db).get(numbers.get(row["rule"], 0))
            live = self._row(rule) if rule else {}
            missing = {name: row[name] for name in ("mode", "exceptions") if row[name] and not live.get(name)}
            if rule and (missing or not live):
                self._change(rule, **missing if live else row)

    def _row(self, rule: Rule) -> dict[str, Any]:
        return dict(self._db.execute(select(rule_checks).filter_by(rule=rule.number)).mappings().first() or {})

    def _change(self, rule: Rule, /, **values: object) -> None:
        empty: dict[str, object] = {"mode": None, "exceptions": [], "wording": "", "compiled": None, "failures": 0}
        latest = {"rule": rule.number, "revision": self._db.execute(_LAST_CHANGE).scalar_one() + 1}
        put(self._db, rule_checks, [empty | self._row(rule) | values | latest])


class CurrentRules:
    """Keeps the RuleSet in memory. Each use costs one query, so a change by any process counts at once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: tuple[tuple[object, ...], RuleSet] = ((), RuleSet())

    def get(self) -> RuleSet:
        with self._database.read() as db:
            return self.seen_from(db)

    def seen_from(self, db: Connection) -> RuleSet:
        known = self._known
        if (revisions := tuple(db.execute(_REVISIONS).one())) != known[0]:
            self._known = known = (revisions, CheckStore(db).watched())
        return known[1]


def key_of_violation(violation: Violation) -> str:
    """A length's excess, or else a digest: what was found can be a whole command, with a credential in it."""
    if violation.excess:
        return f"+{violation.excess}"
    return violation.key and hashlib.sha256(violation.key.encode(errors="replace")).hexdigest()[:20]


def _checked(rule: Rule, row: Mapping[str, Any]) -> CheckedRule:
    """A plain reading of the whole rule comes first, then the model's, then a plain reading of a part."""
    compiled, is_current = _compile_plainly(rule.text), bool(row) and row["wording"] == wording_key(rule)
    is_tried = is_current and (row["compiled"] is not None or row["failures"] >= MAX_COMPILE_FAILURES)
    checked = CheckedRule(
        rule,
        compiled.checks,
        compiled.complete,
        Mode(row.get("mode") or Mode.WATCH),
        tuple(AllowedCase(**one) for one in row.get("exceptions", ()) if one["wording"] == wording_key(rule)),
        awaits_model=not (compiled.complete or is_tried or rule.private),
    )
    if is_current and row["compiled"] and row["compiled"]["checks"] and not compiled.complete:
        by_model = _codec().validate_python(row["compiled"])
        return replace(checked, checks=by_model.checks, complete=by_model.complete)
    return checked


@lru_cache(maxsize=2 * MAX_ACTIVE_RULES)
def _compile_plainly(text: str) -> Compiled:
    from relay.rules.checks.plain.compiler import compile_plainly  # Most commands check nothing.

    return compile_plainly(text)


@cache
def _codec() -> TypeAdapter[Compiled]:
    return TypeAdapter(Compiled)
