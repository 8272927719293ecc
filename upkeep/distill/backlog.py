"""The days that are yet to be distilled, and the lines that a model has read."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, select

from knowledge.notes.lines import DayLine
from relay.agents.team import Agent
from relay.store.database import put
from relay.store.tables.workspaces import distilled_lines, undistilled_days

_MAX_FAILURES = 3
_LONG_WAIT = timedelta(days=2)
_DIGESTS_PER_QUERY = 500


class Backlog:
    """One agent's undistilled days. A day is entered before work on it begins, so that one cut short is made up too."""

    def __init__(self, db: Connection, agent: Agent) -> None:
        self._db = db
        self._key = {"host": agent.host, "agent": agent.id}

    def days(self) -> list[date]:
        """Oldest first."""
        return sorted(self._db.scalars(select(undistilled_days.c.day).filter_by(**self._key)))

    def enter(self, days: Iterable[date], now: datetime) -> None:
        new = set(days).difference(self.days())
        put(self._db, undistilled_days, [{**self._key, "day": day, "since": now, "failures": 0} for day in new])

    def finish(self, day: date) -> None:
        self._db.execute(undistilled_days.delete().filter_by(**self._key, day=day))

    def count_failure(self, day: date) -> bool:
        """Returns whether the day has now failed too often, and was given up."""
        counted = undistilled_days.update().filter_by(**self._key, day=day)
        counted = counted.values(failures=undistilled_days.c.failures + 1)
        if is_hopeless := (self._db.scalar(counted.returning(undistilled_days.c.failures)) or 0) >= _MAX_FAILURES:
            self.finish(day)
        return is_hopeless

    def is_overdue(self, now: datetime) -> bool:
        old = select(undistilled_days.c.day).filter_by(**self._key).where(undistilled_days.c.since <= now - _LONG_WAIT)
        return self._db.execute(old.limit(1)).first() is not None

    def unread(self, day: date, lines: Sequence[DayLine], *, trusted: bool) -> set[str]:
        """The texts that no model has been asked about. It would answer differently a second time."""
        texts = {self._digest(day, line, trusted): line.text for line in lines if not line.text.startswith("#")}
        digests = list(texts)
        for first in range(0, len(digests), _DIGESTS_PER_QUERY):
            is_asked = distilled_lines.c.digest.in_(digests[first : first + _DIGESTS_PER_QUERY])
            for digest in self._db.scalars(select(distilled_lines.c.digest).where(is_asked)):
                del texts[digest]
        return set(texts.values())

    def mark_read(self, day: date, lines: Sequence[DayLine], *, trusted: bool) -> None:
        digests = {self._digest(day, line, trusted) for line in lines}
        put(self._db, distilled_lines, [{"digest": digest} for digest in digests])

    def _digest(self, day: date, line: DayLine, trusted: bool) -> str:
        words = f"{self._key['host']} {self._key['agent']} {day} {trusted} {line.text}"
        return hashlib.sha256(words.encode()).hexdigest()[:20]
