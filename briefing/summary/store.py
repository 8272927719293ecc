"""The stored summaries, so that each is made once, and the next day's knows what was raised."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from briefing.day_summary import DaySummary
from briefing.item_store import MAX_ABSENCE
from relay.agents.team import Agent
from relay.store.database import put
from relay.store.tables.summaries import day_summaries

_RETENTION = timedelta(days=30)


@dataclass(frozen=True)
class Summaries:
    """One agent's summaries: of what any audience may see, or with `private`, of its conversations too."""

    db: Connection
    agent: Agent
    private: bool

    def get(self, day: date, digest: str) -> DaySummary | None:
        """The summary, if it was made from these very lines."""
        content = self.db.scalar(select(day_summaries.c.content).filter_by(**self._key, day=day, digest=digest))
        return _codec().validate_json(content) if content else None

    def until(self, day: date) -> list[DaySummary]:
        """Those that this audience may see, newest first, as far back as a dismissal outlasts an item's absence."""
        rows = select(day_summaries.c.content).filter_by(host=self.agent.host, agent=self.agent.id)
        rows = rows.where(day_summaries.c.day.between(day - MAX_ABSENCE, day))
        rows = rows if self.private else rows.filter_by(private=False)
        ordered = rows.order_by(day_summaries.c.day.desc(), day_summaries.c.private.desc())
        return [_codec().validate_json(content) for content in self.db.scalars(ordered)]

    def put(self, day: date, digest: str, summary: DaySummary) -> None:
        self.db.execute(day_summaries.delete().where(day_summaries.c.day < day - _RETENTION))
        content = _codec().dump_json(summary).decode()
        put(self.db, day_summaries, [{**self._key, "day": day, "digest": digest, "content": content}])

    @property
    def _key(self) -> dict[str, object]:
        return {"host": self.agent.host, "agent": self.agent.id, "private": self.private}


@cache
def _codec() -> TypeAdapter[DaySummary]:
    return TypeAdapter(DaySummary)
