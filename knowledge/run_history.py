"""OpenClaw's job runs. It forgets them after a week, so what we fetch is kept."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import select

from relay.agents.openclaw.runs import Run, RunOutcome, runs_since
from relay.base.errors import UserError
from relay.base.text import Text
from relay.context import Context
from relay.store.database import put
from relay.store.tables.briefing import runs

_OPENCLAW_REMEMBERS = timedelta(days=8)


@dataclass(frozen=True)
class RunHistory:
    runs: tuple[Run, ...] = ()
    """Oldest first."""
    missing: Text | None = None
    """Why OpenClaw could not be asked."""


def has_failed(run: Run) -> bool:
    return run.outcome in (RunOutcome.FAILED, RunOutcome.TIMED_OUT)


def run_history(context: Context, start: datetime, end: datetime) -> RunHistory:
    missing = None
    if context.now() - end < _OPENCLAW_REMEMBERS and any(agent.in_openclaw for agent in context.team.agents):
        try:
            fetched = {
                run.id: {**vars(run), "host": context.options.host} for run in runs_since(context.openclaw, start)
            }
        except UserError as problem:
            missing = problem.text
        else:
            with context.database.write() as db:
                put(db, runs, list(fetched.values()))
    return replace(stored_runs(context, start, end), missing=missing)


def stored_runs(context: Context, start: datetime, end: datetime) -> RunHistory:
    """This host's, without asking OpenClaw."""
    ours = select(runs).filter_by(host=context.options.host).order_by(runs.c.started)
    with context.database.read() as db:
        rows = db.execute(ours.where(runs.c.started >= start, runs.c.started < end))
        stored = tuple(
            Run(
                row.id,
                row.agent,
                row.job_id,
                row.job,
                row.started,
                row.seconds,
                RunOutcome(row.outcome),
                row.cause,
                row.delivery_failed,
            )
            for row in rows
        )
    return RunHistory(stored)
