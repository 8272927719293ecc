"""The stored marks for what has been compared, asked and answered about rules, and the keys that they go by."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, select

from relay.rules.rule import Rule, fingerprint
from relay.store.database import put
from relay.store.tables.review import rule_marks


class Mark(StrEnum):
    """The values are stored."""

    COMPARED = "compared"
    """The model has compared the rule with its shortlist."""
    TRIED = "tried"
    """The model was asked about the new rule, usefully or not."""
    ASKED = "asked"
    """A receipt has asked about the pair."""
    SKIPPED = "skipped"
    KEPT = "kept"
    """The owner keeps both rules of the pair."""
    KEPT_WITHOUT_AGENT = "kept without agent"
    KEPT_PAST_DATE = "kept past date"
    KEPT_WITHOUT_ROOM = "kept without room"
    KEPT_OLD = "kept old"
    LAST_ACTION = "last action"
    """An owner's last action that changed no rule."""


OWNERS_ANSWERS = (Mark.KEPT, Mark.KEPT_WITHOUT_AGENT, Mark.KEPT_PAST_DATE, Mark.KEPT_WITHOUT_ROOM, Mark.KEPT_OLD)
"""The marks that last, and that only the owner can give again."""


class Marked(NamedTuple):
    times: int
    at: datetime


def wording_key(*rules: Rule) -> str:
    """Names a rule or a pair by its wording, in either order."""
    return " ".join(sorted(hashlib.sha256(fingerprint(rule.text).encode()).hexdigest()[:20] for rule in rules))


def scoped_key(rule: Rule) -> str:
    """Names one rule with its wording and its agents. When either changes, it is compared again."""
    return f"{rule.id} {wording_key(rule)} {','.join(rule.scope)}"


class Marks:
    """Reads and writes marks. Each kind is read once."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._read: dict[Mark, dict[str, Marked]] = {}

    def of(self, kind: Mark) -> Mapping[str, Marked]:
        if kind not in self._read:
            rows = self._db.execute(select(rule_marks).filter_by(kind=kind.value))
            self._read[kind] = {row.subject: Marked(row.times, row.at) for row in rows}
        return self._read[kind]

    def add(self, kind: Mark, keys: Iterable[str], now: datetime) -> None:
        earlier = self.of(kind)
        times = {key: earlier[key].times + 1 if key in earlier else 1 for key in keys}
        rows = [{"kind": kind.value, "subject": key, "times": count, "at": now} for key, count in times.items()]
        put(self._db, rule_marks, rows)
        del self._read[kind]

    def remove(self, kind: Mark, keys: Sequence[str]) -> None:
        self._db.execute(rule_marks.delete().filter_by(kind=kind.value).where(rule_marks.c.subject.in_(keys)))
        self._read.pop(kind, None)

    def clear(self, kind: Mark) -> None:
        self._db.execute(rule_marks.delete().filter_by(kind=kind.value))
        self._read.pop(kind, None)
