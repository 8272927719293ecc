"""The append-only record of who changed which rules, where and when."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, exists, func, select

from relay.base import Chat
from relay.chat.message import Message
from relay.rules.rule import Rule
from relay.store.tables.rules import changes, rule_versions, rules

CLOCK = "sayonce:clock"
"""The chat and the sender of a change that an end date made."""


class Provenance(IntEnum):
    """How a rule came here. When a file is full, the lower stays."""

    TYPED = 0
    EXPORT = 1
    MARKDOWN = 2


# The plain kind "import" is for rules that come back from a backup or from our own blocks.
IMPORT_KINDS = {Provenance.EXPORT: "import-json", Provenance.MARKDOWN: "import-markdown"}
_CLAIMING_KINDS = ("remember", "edit", "pin", "same")


@dataclass(frozen=True)
class Origin:
    """The message that caused a change."""

    chat: str
    message_id: str
    sender: str
    """`platform:id`."""
    sender_name: str
    said_at: datetime

    @classmethod
    def of(cls, message: Message) -> "Origin":
        sender = f"{message.chat.platform}:{message.sender_id}"
        return cls(str(message.chat), message.id, sender, message.sender_name, message.sent_at)

    @property
    def platform(self) -> str:
        return Chat.parse(self.chat).platform


@dataclass(frozen=True)
class Change:
    id: int
    kind: str
    origin: Origin
    rules: tuple[Rule, ...]
    """Each rule that it touched, as it left them."""


def rule_from(row: Row[Any]) -> Rule:
    scope = tuple(filter(None, row.scope.split(",")))
    count = row._mapping["count"]  # `row.count` is the tuple's method.
    return Rule(row.number, row.text, scope, row.private, count, row.pinned, row.expires_at, row.active)


def _origin_from(row: Row[Any]) -> Origin:
    return Origin(row.chat, row.message_id, row.sender, row.sender_name, row.said_at)


_FIRST_CHANGE = select(changes).where(
    changes.c.id
    == select(func.min(rule_versions.c.change)).where(rule_versions.c.number == bindparam("wanted")).scalar_subquery()
)
_CHANGES_OF_RULE = (
    select(changes, rule_versions)
    .join_from(rule_versions, changes, rule_versions.c.change == changes.c.id)
    .where(rule_versions.c.number == bindparam("wanted"))
    .order_by(changes.c.id)
)
_undoing = changes.alias()
_CAN_UNDO = ~exists().where(_undoing.c.undoes == changes.c.id) & changes.c.undoes.is_(None)
_KINDS_BY_RULE = (
    select(rules.c.number, changes.c.kind)
    .join_from(rules, rule_versions, rule_versions.c.number == rules.c.number)
    .join(changes, rule_versions.c.change == changes.c.id)
    .where(rules.c.last_change > bindparam("wanted"), _CAN_UNDO)
)
_REVISION = select(func.coalesce(func.max(changes.c.id), 0))


class RuleHistory:
    """Read-only queries on the rules' changes and versions."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def revision(self) -> int:
        """Grows with every change to any rule."""
        return int(self._db.execute(_REVISION).scalar_one())

    def imported(self, since: int = -1) -> dict[int, Provenance]:
        """Of the rules changed after that revision: the imported ones that no owner has repeated, pinned or edited."""
        rows = self._db.execute(_KINDS_BY_RULE, {"wanted": since}).all()
        claimed = {row.number for row in rows if row.kind in _CLAIMING_KINDS}
        sources = {kind: source for source, kind in IMPORT_KINDS.items()}
        return {row.number: sources[row.kind] for row in rows if row.kind in sources and row.number not in claimed}

    def change(self, change_id: int) -> Change | None:
        return self._latest(changes.c.id == change_id)

    def rules_changed_by(self, change_ids: Sequence[int]) -> list[tuple[int, Rule]]:
        """Each rule as a change left it, with that change's id. Oldest first."""
        versions = select(rule_versions).where(rule_versions.c.change.in_(change_ids))
        rows = self._db.execute(versions.order_by(rule_versions.c.change, rule_versions.c.number))
        return [(row.change, rule_from(row)) for row in rows]

    def can_undo(self, change_id: int) -> bool:
        return self._latest((changes.c.id == change_id) & _CAN_UNDO) is not None

    def last_for(self, origin: Origin) -> Change | None:
        """The last change that this sender can undo. Ids differ by platform, so only others on this one are skipped."""
        colleagues = changes.c.sender.startswith(f"{origin.platform}:") & (changes.c.sender != origin.sender)
        return self._latest(_CAN_UNDO & ~colleagues & (changes.c.kind != "expire"))

    def between(self, start: datetime, end: datetime) -> list[Change]:
        return self._all((changes.c.said_at >= start) & (changes.c.said_at < end) & _CAN_UNDO)

    def of_rule(self, number: int) -> list[Change]:
        """The changes to a rule, oldest first, each listing only that rule."""
        rows = self._db.execute(_CHANGES_OF_RULE, {"wanted": number})
        return [Change(row.id, row.kind, _origin_from(row), (rule_from(row),)) for row in rows]

    def versions(self, number: int) -> list[Rule]:
        return [change.rules[0] for change in self.of_rule(number)]

    def made_by(self, origin: Origin) -> list[Change]:
        """What this very message has changed, its edits included."""
        return self._all((changes.c.message_id == origin.message_id) & (changes.c.chat == origin.chat))

    def first_origin(self, number: int) -> Origin:
        return _origin_from(self._db.execute(_FIRST_CHANGE, {"wanted": number}).one())

    def version_before(self, number: int, change_id: int) -> Rule | None:
        earlier = select(rule_versions).where(rule_versions.c.number == number, rule_versions.c.change < change_id)
        row = self._db.execute(earlier.order_by(rule_versions.c.change.desc()).limit(1)).first()
        return rule_from(row) if row else None

    def _all(self, condition: ColumnElement[bool]) -> list[Change]:
        rows = self._db.execute(select(changes).where(condition).order_by(changes.c.id)).all()
        return [self._change_from(row) for row in rows]

    def _latest(self, condition: ColumnElement[bool]) -> Change | None:
        row = self._db.execute(select(changes).where(condition).order_by(changes.c.id.desc()).limit(1)).first()
        return self._change_from(row) if row else None

    def _change_from(self, row: Row[Any]) -> Change:
        return Change(row.id, row.kind, _origin_from(row), tuple(rule for _, rule in self.rules_changed_by([row.id])))
