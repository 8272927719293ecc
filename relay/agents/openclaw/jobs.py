"""The jobs in OpenClaw's list that should run by the clock."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from relay.agents.openclaw.schedules import Every, Once, Schedule, cron_in, in_gateway_zone
from relay.base.nested import dig, dig_str

_YEAR_9000_IN_MS = 221_845_392_000_000
_MAX_STAGGER = timedelta(days=366)
_RECORDING_DELAY = timedelta(seconds=5)


@dataclass(frozen=True)
class ScheduledJob:
    id: str
    agent: str
    name: str
    schedule: Schedule
    stagger: timedelta
    """How long after its time it may be meant to start."""
    signature: str
    """Changes when the job is given another schedule."""
    since: datetime
    """It has been enabled, with this schedule, at least since then."""
    last_run: datetime | None
    last_seconds: float
    running_since: datetime | None
    next_run: datetime | None

    def times_after(self, after: datetime, last_run: datetime | None) -> Iterator[datetime]:
        """When it is due if it does not run again."""
        due = last_run and next(self.schedule.times_after(last_run, last_run), None)
        # A job that was enabled after that time starts afresh.
        return self.schedule.times_after(after, last_run if due and due > self.since else None)


def seconds_in(record: object, *keys: str) -> float:
    """A field in milliseconds, or 0 if it is missing or senseless."""
    value = dig(record, *keys)
    return value / 1000 if isinstance(value, int | float) and 0 < value < _YEAR_9000_IN_MS else 0.0


def is_openclaws_own(job: object) -> bool:
    """Whether OpenClaw added the job by itself, so that nobody waits for its result."""
    is_review = dig_str(job, "declarationKey").startswith("skill-collection-review:")
    return is_review or dig(job, "payload", "kind") == "heartbeat"


def scheduled_job(job: object, agent: str, name: str, zones: Sequence[tzinfo]) -> ScheduledJob | None:
    """None if it is disabled, or nothing tells when it is due. `zones` are those that the gateway may be in."""
    created, next_run = _time(job, "createdAtMs"), _time(job, "state", "nextRunAtMs")
    if dig(job, "enabled") is not True or is_openclaws_own(job) or created is None:
        return None
    stagger = min(timedelta(seconds=seconds_in(job, "schedule", "staggerMs")), _MAX_STAGGER)
    since = _unchanged_since(job, created)
    # OpenClaw's own next time, once it has passed, is a missed run whatever the schedule.
    schedule = _schedule(job, created, stagger, zones) or (Once(next_run) if next_run else None)
    if schedule is None:
        return None
    version = json.dumps([dig(job, "schedule"), dig(job, "state", "scheduleActivatedAtMs")], sort_keys=True)
    return ScheduledJob(
        id=dig_str(job, "id"),
        agent=agent,
        name=name,
        schedule=schedule,
        stagger=stagger,
        signature=hashlib.sha256(version.encode()).hexdigest()[:16],
        since=min(since, next_run - timedelta(seconds=1)) if next_run else since,
        last_run=_time(job, "state", "lastRunAtMs"),
        last_seconds=seconds_in(job, "state", "lastDurationMs"),
        running_since=_time(job, "state", "runningAtMs"),
        next_run=next_run,
    )


def _schedule(job: object, created: datetime, stagger: timedelta, zones: Sequence[tzinfo]) -> Schedule | None:
    # A condition that is not met leaves no run, and a paced job chooses its own next time.
    if dig(job, "trigger") or dig(job, "pacing"):
        return None
    kind = dig_str(job, "schedule", "kind")
    if kind == "every" and (seconds := seconds_in(job, "schedule", "everyMs")) >= 1:
        return Every(timedelta(seconds=seconds), _time(job, "schedule", "anchorMs") or created)
    if kind == "at":
        with suppress(ValueError, OverflowError):
            at = datetime.fromisoformat(dig_str(job, "schedule", "at"))
            return Once(at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC))
    zone = dig_str(job, "schedule", "tz").strip()
    cron = cron_in(dig_str(job, "schedule", "expr"), zone or "UTC") if kind == "cron" else None
    if cron is None or zone:
        return cron
    starts = [start for key in ("nextRunAtMs", "lastRunAtMs") if (start := _time(job, "state", key))]
    return in_gateway_zone(cron, zones, starts, stagger)


def _unchanged_since(job: object, created: datetime) -> datetime:
    if activated := _time(job, "state", "scheduleActivatedAtMs"):
        return activated
    # Any edit moves `updatedAtMs`, and so does the end of each run.
    updated = _time(job, "updatedAtMs") or created
    last_end = seconds_in(job, "state", "lastRunAtMs") + seconds_in(job, "state", "lastDurationMs")
    is_from_a_run = updated.timestamp() <= last_end + _RECORDING_DELAY.total_seconds()
    # Releases that give a revision also say when a schedule was changed, so they have no edit hidden behind that run.
    return created if is_from_a_run and dig(job, "configRevision") else max(created, updated)


def _time(record: object, *keys: str) -> datetime | None:
    seconds = seconds_in(record, *keys)
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
