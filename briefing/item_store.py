"""Numbers the action items, and stores which of them the owner has answered, snoozed or dismissed."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, func, select

from briefing.report import QUIET, ActionItem
from relay.agents.team import agent_id_of
from relay.base import Text, UserError
from relay.store.database import put
from relay.store.tables.briefing import needs, resting_agents

FOREVER = datetime(9000, 1, 1, tzinfo=UTC)

# A weekly job's failure is absent for six days. One that was absent for longer has come back, and is news.
MAX_ABSENCE = timedelta(days=8)


@dataclass(frozen=True)
class StoredItem:
    """An action item as it was last raised."""

    number: int
    digest: str
    day: date
    agents: tuple[str, ...]
    words: Text | None
    """None if it was stored before items kept their words and agents."""
    private: bool

    @property
    def id(self) -> str:
        return f"N{self.number}"


@dataclass(frozen=True)
class ItemStore:
    """The stored action items, with their snoozes and answers. An item keeps its number from day to day."""

    db: Connection
    now: datetime

    def partition(self, found: Sequence[ActionItem], day: date) -> tuple[list[ActionItem], list[ActionItem]]:
        """Numbers the items, and returns those to show and those that are snoozed."""
        by_digest = {action.digest: action for action in found if action.weight > 0}
        known = {row.digest: row for row in self.db.execute(select(needs).where(needs.c.digest.in_(by_digest)))}
        last = self.last_number()
        idle_ids = set(self.db.scalars(select(resting_agents.c.agent).where(resting_agents.c.until > self.now)))
        shown, snoozed, rows = list[ActionItem](), [one for one in found if _is_snoozed_silence(one, idle_ids)], []
        for digest, action in by_digest.items():
            row = known.get(digest)
            number = row.number if row else (last := last + 1)
            has_come_back = row and row.hidden_until == FOREVER and day - row.last_seen > MAX_ABSENCE
            until = row.hidden_until if row and not has_come_back else None
            answered = bool(row and row.answered and not _is_news(action, day, row))
            if row is None or day >= row.last_seen:
                said = {"agents": action.agents, "words": asdict(action.full_words), "private": action.private}
                standing = {"last_seen": day, "hidden_until": until, "version": action.version, "answered": answered}
                rows.append({"number": number, "digest": digest, **said, **standing})
            hidden = answered or _is_snoozed_silence(action, idle_ids) or (until and until > self.now)
            (snoozed if hidden else shown).append(replace(action, number=number))
        put(self.db, needs, rows)
        return shown, snoozed

    def last_number(self) -> int:
        return self.db.scalar(select(func.max(needs.c.number))) or 0

    def find(self, number: int) -> StoredItem | None:
        if (row := self.db.execute(select(needs).filter_by(number=number)).first()) is None:
            return None
        words = row.words and Text(**row.words)
        return StoredItem(number, row.digest, row.last_seen, tuple(row.agents or ()), words, bool(row.private))

    def item(self, number: int) -> StoredItem:
        if item := self.find(number):
            return item
        raise UserError(
            Text(f"There is no item N{number}. /brief lists them.", f"没有 N{number} 这一项。发「简报」可查看。")
        )

    def set_answered(self, digest: str, *, answered: bool) -> None:
        self.db.execute(needs.update().filter_by(digest=digest).values(answered=answered))

    def snooze_items(self, numbers: Sequence[int], until: datetime | None) -> None:
        """Takes the place of an answer, so that the item is raised again when the time is up."""
        digests = [self.item(number).digest for number in numbers]
        self.db.execute(needs.update().where(needs.c.digest.in_(digests)).values(hidden_until=until, answered=False))

    def snooze_agents(self, agent_ids: Sequence[str], until: datetime | None) -> None:
        put(self.db, resting_agents, [{"agent": agent_id, "until": until or self.now} for agent_id in agent_ids])


def _is_news(action: ActionItem, day: date, row: Row[Any]) -> bool:
    """Whether an answered item has come back, or has changed on a later day. One day can be worded in many ways."""
    has_changed = day > row.last_seen and row.version not in (None, action.version)
    return bool(has_changed or day - row.last_seen > MAX_ABSENCE)


def _is_snoozed_silence(action: ActionItem, idle_ids: set[str]) -> bool:
    return action.kind == QUIET and agent_id_of(action.agents[0]) in idle_ids
