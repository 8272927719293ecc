"""Numbers the action items, and stores which of them the owner has snoozed or dismissed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection, func, select

from briefing.report import QUIET, ActionItem
from relay.agents.team import agent_id_of
from relay.base import Text, UserError
from relay.store.database import put
from relay.store.tables.briefing import needs, resting_agents

FOREVER = datetime(9000, 1, 1, tzinfo=UTC)

# A weekly job's failure is absent for six days. One that was absent for longer has come back, and is news.
_MAX_ABSENCE = timedelta(days=8)


@dataclass(frozen=True)
class Snoozes:
    """The stored numbers and snoozes of action items. An item keeps its number from day to day."""

    db: Connection
    now: datetime

    def partition(self, found: Sequence[ActionItem], day: date) -> tuple[list[ActionItem], list[ActionItem]]:
        """Numbers the items, and returns those to show and those that are snoozed."""
        by_digest = {action.digest: action for action in found if action.weight > 0}
        known = {row.digest: row for row in self.db.execute(select(needs).where(needs.c.digest.in_(by_digest)))}
        last = self.db.execute(select(func.coalesce(func.max(needs.c.number), 0))).scalar_one()
        idle_ids = set(self.db.scalars(select(resting_agents.c.agent).where(resting_agents.c.until > self.now)))
        shown, snoozed, rows = list[ActionItem](), [one for one in found if _is_snoozed_silence(one, idle_ids)], []
        for digest, action in by_digest.items():
            row = known.get(digest)
            number = row.number if row else (last := last + 1)
            has_come_back = row and row.hidden_until == FOREVER and day - row.last_seen > _MAX_ABSENCE
            until = row.hidden_until if row and not has_come_back else None
            if row is None or day > row.last_seen:
                rows.append({"number": number, "digest": digest, "last_seen": day, "hidden_until": until})
            hidden = _is_snoozed_silence(action, idle_ids) or (until and until > self.now)
            (snoozed if hidden else shown).append(replace(action, number=number))
        put(self.db, needs, rows)
        return shown, snoozed

    def snooze_items(self, numbers: Sequence[int], until: datetime | None) -> None:
        for number in numbers:
            if self.db.execute(select(needs.c.number).filter_by(number=number)).first() is None:
                raise UserError(Text(f"There is no item N{number}.", f"没有 N{number} 这一项。"))
        self.db.execute(needs.update().where(needs.c.number.in_(numbers)).values(hidden_until=until))

    def snooze_agents(self, agent_ids: Sequence[str], until: datetime | None) -> None:
        put(self.db, resting_agents, [{"agent": agent_id, "until": until or self.now} for agent_id in agent_ids])


def _is_snoozed_silence(action: ActionItem, idle_ids: set[str]) -> bool:
    return action.kind == QUIET and agent_id_of(action.agents[0]) in idle_ids
