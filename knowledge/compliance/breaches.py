"""The stored breaches and counts, and the rules that an agent keeps breaking."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta, tzinfo
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from knowledge.compliance.run import Observation, run_kind_of
from relay.base import encodable
from relay.rules.book import RuleBook
from relay.rules.marks import wording_key
from relay.rules.rule import Rule
from relay.store.database import put
from relay.store.tables.compliance import breaches, check_counts, raised_rules

KEPT_DAYS = 90
# A rule is raised after so many breaches in a week, and stays raised while four weeks hold as many.
RAISED_AFTER = 3
_RAISE_WITHIN, _STAY_RAISED_WITHIN = timedelta(days=7), timedelta(days=28)


class CheckVerdict(StrEnum):
    """The values are the columns of `check_counts`."""

    KEPT = "kept"
    UNSURE = "unsure"
    """The check failed, and no model has said whether the rule applied."""
    BROKEN = "broken"


class Outcome(StrEnum):
    """The values are stored, and are in the JSON."""

    SENT = "sent"
    RAN = "ran"
    REVISED = "revised"
    MENDED = "mended"
    BLOCKED = "blocked"

    @property
    def is_stopped(self) -> bool:
        return self not in (Outcome.SENT, Outcome.RAN)


@dataclass(frozen=True)
class Breach:
    host: str
    agent: str
    rule: int
    wording: str
    """The digest of the rule's words at the time."""
    output: str
    """Identifies the reply or the tool call, so that it counts once."""
    at: datetime
    day: date
    run: str
    evidence: str
    key: str
    """What calling it fine allows, as in `AllowedCase`."""
    outcome: Outcome
    private: bool
    by_model: bool = False
    fine: bool = False
    number: int = 0

    @classmethod
    def of(
        cls,
        host: str,
        seen: Observation,
        rule: Rule,
        at: datetime,
        *,
        evidence: str,
        key: str,
        outcome: Outcome,
        private: bool,
        by_model: bool,
    ) -> "Breach":
        whose = host, seen.run.agent, rule.number, wording_key(rule), seen.id
        return cls(*whose, at, at.date(), seen.run.label, evidence, key, outcome, private, by_model)

    @property
    def id(self) -> str:
        return f"B{self.number}"

    def as_json(self, zone: tzinfo) -> dict[str, Any]:
        return {
            "id": self.id,
            "rule": f"R{self.rule}",
            "agent": self.agent,
            "at": self.at.astimezone(zone).isoformat(timespec="seconds"),
            "evidence": self.evidence,
            "outcome": self.outcome,
            "run": run_kind_of(self.run),
            "judged_by": "model" if self.by_model else "check",
        }


@dataclass(frozen=True)
class Count:
    """How often one agent was checked against one rule on one day."""

    host: str
    agent: str
    day: date
    rule: int
    kept: int
    broken: int
    unsure: int


class Breaches:
    """Reads and writes breaches. Those that the owner has called fine are listed nowhere."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, number: int) -> Breach | None:
        return next(iter(self._select(breaches.c.number == number)), None)

    def of_output(self, output: str, rule: int) -> Breach | None:
        return next(iter(self._select(breaches.c.output == output, breaches.c.rule == rule)), None)

    def listed(self, since: date = date.min, until: date = date.max, **wanted: object) -> list[Breach]:
        """Newest first."""
        equal = (breaches.c[name] == value for name, value in wanted.items())
        return self._select(~breaches.c.fine, breaches.c.day.between(since, until), *equal)

    def add(self, breach: Breach) -> None:
        self._db.execute(breaches.insert(), _row(breach))
        whose = {"host": breach.host, "agent": breach.agent, "rule": breach.rule}
        is_raised = self._db.execute(select(raised_rules).filter_by(**whose)).first()
        if is_raised or self._times_broken(whose, breach.day - _RAISE_WITHIN) >= RAISED_AFTER:
            put(self._db, raised_rules, [whose | {"remind": True}])

    def replace(self, known: Breach, breach: Breach) -> None:
        self._db.execute(breaches.update().filter_by(number=known.number).values(_row(breach)))

    def set_fine(self, breach: Breach, today: date, *, fine: bool) -> None:
        self._db.execute(breaches.update().filter_by(number=breach.number).values(fine=fine))
        change = 1 if fine else -1
        changes = {(breach.rule, CheckVerdict.BROKEN): -change, (breach.rule, CheckVerdict.KEPT): change}
        self.count(breach.host, breach.agent, breach.day, changes)
        self._unraise_kept_rules(today)

    def count(self, host: str, agent: str, day: date, changes: Mapping[tuple[int, CheckVerdict], int]) -> None:
        """Adds to the counts, by rule and verdict."""
        whose: dict[str, Any] = {"host": host, "agent": agent, "day": day}
        stored = {
            one["rule"]: dict(one) for one in self._db.execute(select(check_counts).filter_by(**whose)).mappings()
        }
        rows: dict[int, dict[str, Any]] = {}
        for (rule, verdict), change in changes.items():
            row = rows.setdefault(rule, stored.get(rule) or whose | {"rule": rule, "kept": 0, "broken": 0, "unsure": 0})
            row[verdict.value] = max(0, row[verdict.value] + change)
        put(self._db, check_counts, list(rows.values()))

    def counts(self, since: date = date.min, until: date = date.max, **wanted: object) -> list[Count]:
        rows = select(check_counts).filter_by(**wanted).where(check_counts.c.day.between(since, until))
        return [Count(**row) for row in self._db.execute(rows.order_by(check_counts.c.day)).mappings()]

    def raised(self, **wanted: object) -> list[tuple[str, int]]:
        """Each agent and rule that it has broken so often that the rule has moved up in its block."""
        rows = select(raised_rules.c.agent, raised_rules.c.rule).filter_by(**wanted)
        return [(agent, rule) for agent, rule in self._db.execute(rows.order_by(*raised_rules.primary_key))]

    def mark_reminded(self, host: str, agent: str, rule: int) -> None:
        self._db.execute(raised_rules.update().filter_by(host=host, agent=agent, rule=rule).values(remind=False))

    def _unraise_kept_rules(self, today: date) -> None:
        """A rule that is no longer being broken goes back to its usual place in the agent's block."""
        for whose in self._db.execute(select(*raised_rules.primary_key)).mappings().all():
            if self._times_broken(dict(whose), today - _STAY_RAISED_WITHIN) < RAISED_AFTER:
                self._db.execute(raised_rules.delete().filter_by(**whose))

    def forget_raised(self, rule: int) -> None:
        self._db.execute(raised_rules.delete().filter_by(rule=rule))

    def prune(self, today: date) -> None:
        """The counts stay. So does the last row, or SQLite would give its number out again."""
        is_old, last = breaches.c.day < today - timedelta(KEPT_DAYS), self._db.scalar(func.max(breaches.c.number))
        self._db.execute(breaches.delete().where(is_old, breaches.c.number != last))
        self._db.execute(breaches.update().where(is_old).values(evidence="", fine=True))
        self._unraise_kept_rules(today)

    def _times_broken(self, whose: Mapping[str, Any], after: date) -> int:
        """As the rule is worded now."""
        rule = RuleBook(self._db).get(whose["rule"])
        rows = (
            select(func.count())
            .select_from(breaches)
            .filter_by(**whose, fine=False, wording=rule and wording_key(rule))
        )
        return self._db.execute(rows.where(breaches.c.day > after)).scalar_one()

    def _select(self, *conditions: ColumnElement[bool]) -> list[Breach]:
        rows = self._db.execute(select(breaches).where(*conditions).order_by(breaches.c.number.desc())).mappings()
        return [Breach(**{**row, "outcome": Outcome(row["outcome"])}) for row in rows]


def _row(breach: Breach) -> dict[str, Any]:
    """PostgreSQL stores no NUL."""
    values = {name: value for name, value in asdict(breach).items() if name != "number"}
    return values | {"evidence": encodable(breach.evidence).replace("\0", ""), "outcome": breach.outcome.value}
