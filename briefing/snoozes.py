"""Gives each need a number that lasts, and remembers which the owner has put off."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection, func, select

from briefing.report import QUIET, ActionItem
from relay.agents.team import id_in
from relay.store.database import put
from relay.store.tables.briefing import needs, resting_agents

FOR_GOOD = datetime(9000, 1, 1, tzinfo=UTC)

# A weekly job's failure is absent for six days. One that was absent for longer has come back, and is news.
_GONE_AFTER = timedelta(days=8)


class Snoozes:
    def __init__(self, db: Connection, now: datetime) -> None:
        self._db = db
        self._now = now

    def sort(self, found: Sequence[ActionItem], day: date) -> tuple[list[ActionItem], list[ActionItem]]:
        """The needs, numbered: those to show, and those that have been put off."""
        by_digest = {hashlib.sha256(need.key.encode()).hexdigest()[:24]: need for need in found if need.weight > 0}
        known = {row.digest: row for row in self._db.execute(select(needs).where(needs.c.digest.in_(by_digest)))}
        last = self._db.execute(select(func.coalesce(func.max(needs.c.number), 0))).scalar_one()
        resting = set(self._db.scalars(select(resting_agents.c.agent).where(resting_agents.c.until > self._now)))
        shown, put_off, rows = list[ActionItem](), [one for one in found if _rests(one, resting)], []
        for digest, need in by_digest.items():
            row = known.get(digest)
            number = row.number if row else (last := last + 1)
            has_come_back = row and row.hidden_until == FOR_GOOD and day - row.last_seen > _GONE_AFTER
            until = row.hidden_until if row and not has_come_back else None
            if row is None or day > row.last_seen:
                rows.append({"number": number, "digest": digest, "last_seen": day, "hidden_until": until})
            hidden = _rests(need, resting) or (until and until > self._now)
            (put_off if hidden else shown).append(replace(need, number=number))
        put(self._db, needs, rows)
        return shown, put_off

    def knows(self, number: int) -> bool:
        return self._db.execute(select(needs.c.number).filter_by(number=number)).first() is not None

    def hide(self, numbers: Sequence[int], until: datetime | None) -> None:
        self._db.execute(needs.update().where(needs.c.number.in_(numbers)).values(hidden_until=until))

    def rest(self, agent_ids: Sequence[str], until: datetime | None) -> None:
        put(self._db, resting_agents, [{"agent": agent_id, "until": until or self._now} for agent_id in agent_ids])


def _rests(need: ActionItem, resting: set[str]) -> bool:
    return need.kind == QUIET and id_in(need.agents[0]) in resting
