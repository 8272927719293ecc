"""Runs jobs by the clock: each time slot once, through restarts, sleep and clock changes."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim
from sqlalchemy import select

from relay.parts import Relay
from relay.store.database import put
from relay.store.tables.jobs import job_runs, jobs

CATCH_UP = timedelta(hours=12)
_ON_TIME = timedelta(minutes=5)


@dataclass(frozen=True)
class Slot:
    due: datetime
    """In the configured zone."""
    late: bool


@dataclass(frozen=True)
class Job:
    name: str
    schedule: str
    run: Callable[[Slot], None]
    """Runs again if the process dies before the run is recorded, so it must be safe to repeat."""


def next_slot(schedule: str, now: datetime, zone: tzinfo) -> datetime | None:
    return next(CronSim(schedule, now.astimezone(zone)), None)


def _latest_slot(schedule: str, now: datetime, zone: tzinfo) -> datetime | None:
    earlier = CronSim(schedule, (now + timedelta(seconds=1)).astimezone(zone), reverse=True)
    return next((slot for slot in earlier if slot.astimezone(UTC) <= now), None)


class Timer:
    """Looks at the wall clock on every tick, because a sleeping machine's timers stand still."""

    def __init__(self, relay: Relay, job: Job) -> None:
        self._relay = relay
        self._job = job
        self._key = {"job": job.name, "host": relay.options.host}
        self._quiet: tuple[datetime, datetime] | None = None

    def is_quiet(self) -> bool:
        """No slot can be due. This only reads the clock."""
        return bool(self._quiet and self._quiet[0] <= self._relay.now() < self._quiet[1])

    def tick(self) -> bool:
        """Run the job if a slot is due, and say whether it ran."""
        now, zone = self._relay.now(), self._relay.options.timezone
        if self.is_quiet():
            return False
        slot = self._due(now)
        if slot:
            self._job.run(slot)
            with self._relay.database.write() as db:
                put(db, job_runs, [{**self._key, "slot": slot.due, "finished_at": self._relay.now()}])
        upcoming = next_slot(self._job.schedule, now, zone)
        self._quiet = (now, upcoming.astimezone(UTC)) if upcoming else None
        return slot is not None

    def _due(self, now: datetime) -> Slot | None:
        due = _latest_slot(self._job.schedule, now, self._relay.options.timezone)
        with self._relay.database.write() as db:
            since = db.execute(select(jobs.c.known_since).filter_by(**self._key)).scalar()
            if since is None or since > now:  # The second happens when a wrong clock has been set back.
                put(db, jobs, [{**self._key, "known_since": now}])
                since = now
            if due is None or due < since or now - due > CATCH_UP:
                return None
            done = db.execute(select(job_runs).filter_by(**self._key, slot=due)).first()
        return None if done else Slot(due, late=now - due > _ON_TIME)
