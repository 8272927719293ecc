"""The history of OpenClaw's job runs. OpenClaw forgets them after a week, so what we fetch is stored."""

from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta

from sqlalchemy import select

from relay.agents.openclaw.runs import Run, RunOutcome, runs_since
from relay.base import Text, UserError
from relay.context import Context
from relay.store.database import put
from relay.store.tables.briefing import runs

_OPENCLAW_RETENTION = timedelta(days=8)


@dataclass(frozen=True)
class RunHistory:
    runs: tuple[Run, ...] = ()
    """Oldest first."""
    missing: Text | None = None
    """Why OpenClaw could not be asked."""


def has_failed(run: Run) -> bool:
    return run.outcome in (RunOutcome.FAILED, RunOutcome.TIMED_OUT)


def run_history(context: Context, start: datetime, end: datetime) -> RunHistory:
    """This host's runs, after fetching any new ones from OpenClaw."""
    missing = None
    if context.now() - end < _OPENCLAW_RETENTION and any(agent.in_openclaw for agent in context.team.agents):
        try:
            fetched = {
                run.id: {**vars(run), "host": context.options.host} for run in runs_since(context.openclaw, start)
            }
        except UserError as error:
            missing = error.text
        else:
            with context.database.write() as db:
                put(db, runs, list(fetched.values()))
    return replace(stored_runs(context, start, end), missing=missing)


def stored_runs(context: Context, start: datetime, end: datetime) -> RunHistory:
    """This host's runs, without asking OpenClaw."""
    columns = (runs.c[field.name] for field in fields(Run))
    ours = select(*columns).where(runs.c.host == context.options.host).order_by(runs.c.started)
    with context.database.read() as db:
        rows = db.execute(ours.where(runs.c.started >= start, runs.c.started < end))
        return RunHistory(tuple(replace(Run(*row), outcome=RunOutcome(row.outcome)) for row in rows))
