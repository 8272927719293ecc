"""Finds the times at which a job was due and never ran. OpenClaw keeps no record of them, so they are stored."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime, time, timedelta
from itertools import groupby, pairwise, takewhile

from sqlalchemy import Connection, Executable, func, select

from relay.agents.openclaw.jobs import ScheduledJob
from relay.agents.openclaw.runs import Activity, JobRun, has_failed
from relay.agents.openclaw.schedules import START_DELAY
from relay.context import Context
from relay.store.database import put
from relay.store.tables.costs import job_schedules, missed_jobs

# OpenClaw keeps runs for seven days, and at most 2,000 of one job. These leave a margin.
_KEPT_FOR = timedelta(days=6, hours=20)
_MAX_KEPT_RUNS = 1900
_MAX_BACKOFF = timedelta(hours=1)
# A frequent job that is back within this time has done the work of the runs that it missed.
_SHORT_GAP = timedelta(hours=3)
_CLOCK_ERROR = timedelta(seconds=5)


@dataclass(frozen=True)
class MissedJob:
    """One job's missed runs on one of the owner's days."""

    day: date
    agent: str
    job_id: str
    job: str
    first_due: datetime
    last_due: datetime
    times: int
    silence: str
    """The same for jobs that were first due with no run of any job between them, as when the gateway is down."""


def stored_missed_jobs(db: Connection, host: str, start: datetime, end: datetime) -> tuple[MissedJob, ...]:
    rows = db.execute(_stored_between(host, start, end))
    return tuple(MissedJob(*(getattr(row, field.name) for field in fields(MissedJob))) for row in rows)


def _stored_between(host: str, start: datetime, end: datetime) -> Executable:
    due = missed_jobs.c.first_due
    return select(missed_jobs).filter_by(host=host).where(due >= start, due < end).order_by(due, missed_jobs.c.job_id)


def count_unchecked_jobs(db: Connection, host: str, end: datetime) -> int:
    """How many jobs were enabled when OpenClaw last answered, if that was before `end`."""
    ours = select(func.count()).where(job_schedules.c.host == host, job_schedules.c.seen_at < end)
    return db.execute(ours).scalar_one()


def record_missed_jobs(context: Context, activity: Activity, start: datetime, end: datetime, now: datetime) -> None:
    """Stores what was missed on the whole days from `start` to `end`. `now` is from before OpenClaw was asked."""
    if activity.jobs is None:
        return
    host, zone = context.options.host, context.options.timezone
    with context.database.write() as db:
        jobs = _remember_schedules(db, host, activity.jobs, now)
    runs_of = defaultdict[str, list[JobRun]](list)
    for run in activity.runs:
        runs_of[run.job_id].append(run)
    starts, found, judged_from = [run.started for run in activity.runs], [], {}
    for job in jobs:
        runs = runs_of[job.id]
        pruned_before = runs[0].started if len(runs) >= _MAX_KEPT_RUNS else now - _KEPT_FOR
        judged_from[job.id] = after = max(job.since, start - timedelta.resolution, pruned_before)
        missed = takewhile(lambda due: due < end, _missed_times(job, runs, after, now))
        for day, times in groupby(missed, lambda due: due.astimezone(zone).date()):
            dues = list(times)
            run_before = starts[: bisect_left(starts, dues[0])][-1:]
            silence = f"{host} {run_before[0].isoformat() if run_before else ''}"
            found.append(MissedJob(day, job.agent, job.id, job.name, dues[0], dues[-1], len(dues), silence))
    yesterday = now.astimezone(zone).date() - timedelta(1)
    with context.database.write() as db:
        rows = {(one.day, one.job_id): {**vars(one), "host": host, "checked_at": now} for one in found}
        for old in db.execute(_stored_between(host, start, end)).all():
            day_end = datetime.combine(old.day + timedelta(1), time(), zone)
            if old.job_id in judged_from and old.first_due > judged_from[old.job_id]:
                stands = False
            else:  # Its job has been edited, disabled or deleted, as a one-off job is once it has run.
                stands = old.times > 1 or not any(run.started >= old.first_due for run in runs_of[old.job_id])
            if stands or (old.day < yesterday and old.checked_at >= day_end):
                rows.pop((old.day, old.job_id), None)
            else:
                db.execute(missed_jobs.delete().filter_by(host=host, day=old.day, job_id=old.job_id))
        put(db, missed_jobs, list(rows.values()))


def _remember_schedules(db: Connection, host: str, jobs: Sequence[ScheduledJob], now: datetime) -> list[ScheduledJob]:
    """The jobs, each since the earliest time that it is known to have had its schedule."""
    known = {(row.job_id, row.signature): row.since for row in db.execute(select(job_schedules).filter_by(host=host))}
    dated = [replace(job, since=min(job.since, known.get((job.id, job.signature), job.since))) for job in jobs]
    db.execute(job_schedules.delete().filter_by(host=host))
    seen = {"host": host, "seen_at": now}
    put(db, job_schedules, [{"job_id": job.id, "signature": job.signature, "since": job.since} | seen for job in dated])
    return dated


def _missed_times(job: ScheduledJob, runs: Sequence[JobRun], after: datetime, now: datetime) -> Iterator[datetime]:
    """The due times that fall between one run and the next, or after the last."""
    busy = {run.started: run.seconds + has_failed(run) * _MAX_BACKOFF.total_seconds() for run in runs}
    # The list and the history are read at different moments, and the list outlasts the history.
    if job.last_run and not any(abs(started - job.last_run) < _CLOCK_ERROR for started in busy):
        busy[job.last_run] = job.last_seconds
    if job.running_since:
        busy[job.running_since] = (now - job.running_since).total_seconds()
    for previous, following in pairwise([None, *sorted(busy), None]):
        free = after
        if previous:
            seconds = min(busy[previous], (now - previous).total_seconds())
            free = max(after, previous + timedelta(seconds=seconds) + _CLOCK_ERROR)
        if following and following - free < _SHORT_GAP:
            continue
        limit = following + _CLOCK_ERROR if following else now
        dues = list(takewhile(limit.__ge__, job.times_after(free, previous)))
        if following:  # That run was for the last of them, on time or caught up.
            yield from (due for due in dues[:-1] if following - due >= _SHORT_GAP + job.stagger)
        else:
            yield from (due for due in dues if not _may_still_start(job, due, now))


def _may_still_start(job: ScheduledJob, due: datetime, now: datetime) -> bool:
    latest = due + job.stagger + START_DELAY
    return now <= latest and (job.next_run is None or job.next_run <= latest)
