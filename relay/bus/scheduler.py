"""Runs jobs by the clock: each time slot once, through restarts, sleep and clock changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from cronsim import CronSim
from sqlalchemy import Connection, func, select

from relay.context import Context
from relay.store.database import put
from relay.store.tables.jobs import job_runs, jobs

_ON_TIME = timedelta(minutes=5)
_INSTANT = timedelta(seconds=1)
_FIRST_RELEASE = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Slot:
    due: datetime
    """In the configured zone."""
    late: bool


@dataclass(frozen=True)
class Job:
    """Work that runs on a cron schedule."""

    name: str
    schedule: str
    run: Callable[[Slot], None]
    """Runs again if the process dies before the run is recorded, so it must be safe to repeat."""
    catch_up: timedelta = timedelta(hours=12)
    """How late a slot may still be run."""
    by_day: bool = False
    """A run covers certain days, so each day's first slot is made up. Otherwise the latest slot stands for all."""
    on_clock_set_back: Callable[[Connection, Sequence[datetime]], None] = lambda _db, _slots: None
    """Is given the slots that ran while the clock was ahead. They will run again."""


def next_slot(schedule: str, now: datetime, zone: tzinfo) -> datetime | None:
    return next(CronSim(schedule, now.astimezone(zone)), None)


def _latest_slot(schedule: str, now: datetime, zone: tzinfo) -> datetime | None:
    earlier = CronSim(schedule, (now + _INSTANT).astimezone(zone), reverse=True)
    return next((slot for slot in earlier if slot.astimezone(UTC) <= now), None)


class Timer:
    """Runs one job's slots. It reads the wall clock on every tick, because a sleeping machine's timers stand still."""

    def __init__(self, context: Context, job: Job) -> None:
        self._context = context
        self._job = job
        self._key = {"job": job.name, "host": context.options.host}
        self._quiet: tuple[datetime, datetime] | None = None

    def is_quiet(self) -> bool:
        """No slot can be due. This only reads the clock."""
        return bool(self._quiet and self._quiet[0] <= self._context.now() < self._quiet[1])

    def tick(self) -> bool:
        """Run the job for the oldest slot that is due, and say whether there was one."""
        if slot := self.due():
            self._job.run(slot)
            with self._context.database.write() as db:
                put(db, job_runs, [{**self._key, "slot": slot.due, "finished_at": self._context.now()}])
        return slot is not None

    def due(self) -> Slot | None:
        """The oldest slot that has yet to run."""
        if self.is_quiet():
            return None
        now = self._context.now().astimezone(UTC)
        with self._context.database.write() as db:
            self._forget_runs_after(db, now)
            since = max(self._known_since(db, now), now - self._job.catch_up)
            last = db.scalar(select(func.max(job_runs.c.slot)).filter_by(**self._key))
        for slot in filter(None, self._candidates(since, last, now)):
            if since <= (due := slot.astimezone(UTC)) <= now and (last is None or last < due):
                return Slot(slot, late=now - due > _ON_TIME)
        upcoming = next_slot(self._job.schedule, now, self._context.options.timezone)
        self._quiet = (now, upcoming.astimezone(UTC)) if upcoming else None
        return None

    def _candidates(self, since: datetime, last: datetime | None, now: datetime) -> Iterator[datetime | None]:
        schedule, zone = self._job.schedule, self._context.options.timezone
        day = max(since, last or since).astimezone(zone).date()
        for first_of in (day, day + timedelta(1)) if self._job.by_day else ():
            yield next_slot(schedule, datetime.combine(first_of, time(), zone) - _INSTANT, zone)
        yield _latest_slot(schedule, now, zone)

    def _known_since(self, db: Connection, now: datetime) -> datetime:
        since: datetime | None = db.scalar(select(jobs.c.known_since).filter_by(**self._key))
        if since is None or since > now:  # The second happens when a wrong clock has been set back.
            put(db, jobs, [{**self._key, "known_since": now}])
            return now
        return since

    def _forget_runs_after(self, db: Connection, now: datetime) -> None:
        if now < _FIRST_RELEASE:  # The machine has started with its clock reset, and the runs were real.
            return
        ahead = job_runs.delete().filter_by(**self._key).where(job_runs.c.slot > now)
        if slots := db.scalars(ahead.returning(job_runs.c.slot)).all():
            self._job.on_clock_set_back(db, [slot.astimezone(self._context.options.timezone) for slot in slots])


def first_due(timers: Sequence[Timer]) -> Timer | None:
    slots = {timer: slot.due.astimezone(UTC) for timer in timers if (slot := timer.due())}
    return min(slots, key=slots.__getitem__, default=None)
