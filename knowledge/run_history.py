"""The history of OpenClaw's job runs. OpenClaw forgets them after a week, so what we fetch is stored."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, Executable, select

from relay.agents.openclaw.runs import Run, RunOutcome, runs_since
from relay.base import Text, UserError
from relay.context import Context
from relay.store.database import put
from relay.store.tables.briefing import runs

_OPENCLAW_RETENTION = timedelta(days=8)
_FAILURES = (RunOutcome.FAILED, RunOutcome.TIMED_OUT)
_RUNS = select(*(runs.c[field.name] for field in fields(Run)))


@dataclass(frozen=True)
class RunHistory:
    runs: tuple[Run, ...] = ()
    """Oldest first."""
    missing: Text | None = None
    """Why OpenClaw could not be asked."""

    @classmethod
    def merged(cls, parts: Sequence["RunHistory"]) -> "RunHistory":
        """Several hosts' histories as one."""
        ordered = sorted((run for part in parts for run in part.runs), key=lambda run: run.started)
        return cls(tuple(ordered), next((part.missing for part in parts if part.missing), None))

    def renamed(self, labels: Mapping[str, str]) -> "RunHistory":
        """With agents going by these labels instead of their ids."""
        return replace(self, runs=tuple(replace(run, agent=labels.get(run.agent, run.agent)) for run in self.runs))

    def of_agents(self, is_wanted: Callable[[str], bool]) -> "RunHistory":
        return replace(self, runs=tuple(run for run in self.runs if is_wanted(run.agent)))


def has_failed(run: Run) -> bool:
    return run.outcome in _FAILURES


def run_history(context: Context, start: datetime, end: datetime) -> RunHistory:
    """This host's runs, after fetching any new ones from OpenClaw."""
    fetched = fetch_runs(context, start) if context.now() - end < _OPENCLAW_RETENTION else RunHistory()
    if rows := {run.id: {**vars(run), "host": context.options.host} for run in fetched.runs}:
        with context.database.write() as db:
            put(db, runs, list(rows.values()))
    return replace(stored_runs(context, start, end), missing=fetched.missing)


def fetch_runs(context: Context, start: datetime) -> RunHistory:
    """The runs that OpenClaw still has, without storing them."""
    has_openclaw = any(agent.in_openclaw for agent in context.team.agents)
    try:
        return RunHistory(tuple(runs_since(context.openclaw, start)) if has_openclaw else ())
    except UserError as error:
        return RunHistory(missing=error.text)


def stored_runs(context: Context, start: datetime, end: datetime) -> RunHistory:
    """This host's runs, without asking OpenClaw."""
    ours = _RUNS.where(runs.c.host == context.options.host).order_by(runs.c.started)
    with context.database.read() as db:
        return RunHistory(_load(db, ours.where(runs.c.started >= start, runs.c.started < end)))


def stored_failures(db: Connection, host: str, job_ids: Collection[str]) -> tuple[Run, ...]:
    return _load(db, _RUNS.where(runs.c.outcome.in_(_FAILURES), runs.c.host == host, runs.c.job_id.in_(job_ids)))


def _load(db: Connection, query: Executable) -> tuple[Run, ...]:
    return tuple(replace(Run(*row), outcome=RunOutcome(row.outcome)) for row in db.execute(query))
