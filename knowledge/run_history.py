"""The history of OpenClaw's job runs, with what was missed and what it all cost. What we fetch is stored."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

from sqlalchemy import Connection, Executable, select
from tzlocal import get_localzone

from knowledge.costs import AgentCost, read_costs, stored_costs, unsettled_days, week_before
from knowledge.missed_jobs import MissedJob, count_unchecked_jobs, record_missed_jobs, stored_missed_jobs
from relay.agents.openclaw.runs import FAILURES, JobRun, RunOutcome, activity_since, runs_since
from relay.base import Language, Text, UserError
from relay.context import Context
from relay.store.database import put
from relay.store.tables.briefing import runs

_OPENCLAW_RETENTION = timedelta(days=8)
_GOOD_DAYS_SEARCHED = timedelta(days=30)
_RUNS = select(*(runs.c[one.name] for one in fields(JobRun)))


@dataclass(frozen=True)
class RunHistory:
    runs: tuple[JobRun, ...] = ()
    """Oldest first."""
    missing: Text | None = None
    """Why OpenClaw could not be asked."""
    missed: tuple[MissedJob, ...] = ()
    unchecked_jobs: int = 0
    """How many enabled jobs may not have run, because OpenClaw has not answered since before the last day ended."""
    costs: tuple[AgentCost, ...] = ()
    """Of the last day and the week before it."""
    costs_missing: Text | None = None
    """Why the last day's costs are unknown or incomplete."""
    last_good_days: Mapping[str, date] = field(default_factory=dict)
    """For a job in trouble on the last day, by its id: the latest earlier day on which nothing went wrong with it."""

    @classmethod
    def merged(cls, parts: Sequence["RunHistory"]) -> "RunHistory":
        """Several hosts' histories as one."""
        return cls(
            tuple(sorted((run for part in parts for run in part.runs), key=lambda run: run.started)),
            next((part.missing for part in parts if part.missing), None),
            tuple(sorted((one for part in parts for one in part.missed), key=lambda one: one.first_due)),
            sum(part.unchecked_jobs for part in parts),
            tuple(one for part in parts for one in part.costs),
            next((part.costs_missing for part in parts if part.costs_missing), None),
            {job_id: day for part in parts for job_id, day in part.last_good_days.items()},
        )

    def renamed(self, labels: Mapping[str, str]) -> "RunHistory":
        """With agents going by these labels instead of their ids."""
        return replace(
            self,
            runs=tuple(replace(one, agent=labels.get(one.agent, one.agent)) for one in self.runs),
            missed=tuple(replace(one, agent=labels.get(one.agent, one.agent)) for one in self.missed),
            costs=tuple(replace(one, agent=labels.get(one.agent, one.agent)) for one in self.costs),
        )

    def of_agents(self, is_wanted: Callable[[str], bool]) -> "RunHistory":
        return replace(
            self,
            runs=tuple(one for one in self.runs if is_wanted(one.agent)),
            missed=tuple(one for one in self.missed if is_wanted(one.agent)),
            costs=tuple(one for one in self.costs if is_wanted(one.agent)),
        )

    def without_names(self, job_ids: Collection[str]) -> "RunHistory":
        """Without the names of these missed jobs."""
        hidden = (replace(one, job="[private]") if one.job_id in job_ids else one for one in self.missed)
        return replace(self, missed=tuple(hidden))

    def missed_on(self, day: date) -> list[MissedJob]:
        return [one for one in self.missed if one.day == day]

    def costs_on(self, day: date) -> list[AgentCost]:
        return [one for one in self.costs if one.day == day]

    def as_json(self, day: date, language: Language) -> dict[str, Any]:
        """The day's missed jobs and costs. `dollars` is null where no call had a price."""
        return {
            "never_ran": [
                {"agent": one.agent, "job": one.job, "due": one.first_due.isoformat("T", "seconds"), "times": one.times}
                for one in self.missed_on(day)
            ],
            "costs": [
                {
                    "agent": one.agent,
                    "tokens": one.usage.tokens,
                    "dollars": round(one.usage.dollars, 6) or None,
                    "unpriced_calls": one.usage.unpriced_calls,
                }
                for one in self.costs_on(day)
            ],
            "costs_missing": self.costs_missing and self.costs_missing[language],
        }


def run_history(context: Context, start: datetime, end: datetime) -> RunHistory:
    """This host's history on the whole days from `start` to `end`, after fetching what is new from OpenClaw."""
    if not context.team.in_openclaw or context.now() - end >= _OPENCLAW_RETENTION:
        return stored_runs(context, start, end)
    day = _last_day(context, end)
    try:
        _store_activity(context, start, end)
    except UserError as error:
        with context.database.read() as db:
            unchecked = count_unchecked_jobs(db, context.options.host, end)
        costs_missing = error.text if unsettled_days(context, [day]) else None
        stored = stored_runs(context, start, end)
        return replace(stored, missing=error.text, unchecked_jobs=unchecked, costs_missing=costs_missing)
    costs_missing = read_costs(context, [day], week_before(day))
    return replace(stored_runs(context, start, end), costs_missing=costs_missing)


def _store_activity(context: Context, start: datetime, end: datetime) -> None:
    now = context.now()
    activity = activity_since(context.openclaw, start, _gateway_zones(context))
    if rows := {run.id: {**vars(run), "host": context.options.host} for run in activity.reported_since(start)}:
        with context.database.write() as db:
            put(db, runs, list(rows.values()))
    record_missed_jobs(context, activity, start, end, now)


def _gateway_zones(context: Context) -> list[tzinfo]:
    """The gateway runs on this machine, but in a container or a service it may have another zone."""
    try:
        return [get_localzone(), context.options.timezone, UTC]
    except (ZoneInfoNotFoundError, ValueError):
        return [context.options.timezone, UTC]


def fetch_runs(context: Context, start: datetime) -> RunHistory:
    """The runs that OpenClaw still has, without storing them."""
    try:
        return RunHistory(tuple(runs_since(context.openclaw, start)) if context.team.in_openclaw else ())
    except UserError as error:
        return RunHistory(missing=error.text)


def stored_runs(context: Context, start: datetime, end: datetime) -> RunHistory:
    """This host's history, without asking OpenClaw."""
    host, day = context.options.host, _last_day(context, end)
    ours = _RUNS.where(runs.c.host == host).order_by(runs.c.started)
    with context.database.read() as db:
        found = _load(db, ours.where(runs.c.started >= start, runs.c.started < end))
        missed = stored_missed_jobs(db, host, start, end)
        troubled = {run.job_id for run in found if _went_wrong(run)} | {one.job_id for one in missed}
        return RunHistory(
            found,
            missed=missed,
            costs=stored_costs(db, host, [*week_before(day), day]),
            last_good_days=_last_good_days(context, db, troubled, end),
        )


def _went_wrong(run: JobRun) -> bool:
    return run.outcome is not RunOutcome.OK or run.delivery_failed


def _last_good_days(context: Context, db: Connection, job_ids: Collection[str], end: datetime) -> dict[str, date]:
    host, zone, start = context.options.host, context.options.timezone, end - _GOOD_DAYS_SEARCHED
    theirs = _RUNS.where(runs.c.host == host, runs.c.job_id.in_(job_ids), runs.c.started.between(start, end))
    days = [((run.job_id, run.started.astimezone(zone).date()), run) for run in _load(db, theirs)]
    bad = {key for key, run in days if _went_wrong(run)}
    bad |= {(one.job_id, one.day) for one in stored_missed_jobs(db, host, start, end)}
    return dict(sorted(key for key, _ in days if key not in bad and key[1] < _last_day(context, end)))


def stored_failures(db: Connection, host: str, job_ids: Collection[str]) -> tuple[JobRun, ...]:
    return _load(db, _RUNS.where(runs.c.outcome.in_(FAILURES), runs.c.host == host, runs.c.job_id.in_(job_ids)))


def _last_day(context: Context, end: datetime) -> date:
    return end.astimezone(context.options.timezone).date() - timedelta(1)


def _load(db: Connection, query: Executable) -> tuple[JobRun, ...]:
    return tuple(replace(JobRun(*row), outcome=RunOutcome(row.outcome)) for row in db.execute(query))
