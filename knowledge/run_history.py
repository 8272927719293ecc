"""OpenClaw's job runs. It forgets them after a week, so what we fetch is kept."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import select

from relay.agents.openclaw.runs import Outcome, Run, runs_since
from relay.base.errors import Problem
from relay.base.text import Text
from relay.context import Relay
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
    return run.outcome in (Outcome.FAILED, Outcome.TIMED_OUT)


def run_history(relay: Relay, start: datetime, end: datetime) -> RunHistory:
    missing = None
    if relay.now() - end < _OPENCLAW_REMEMBERS and any(agent.in_openclaw for agent in relay.team.agents):
        try:
            fetched = {run.id: {**vars(run), "host": relay.options.host} for run in runs_since(relay.openclaw, start)}
        except Problem as problem:
            missing = problem.text
        else:
            with relay.database.write() as db:
                put(db, runs, list(fetched.values()))
    return replace(stored_runs(relay, start, end), missing=missing)


def stored_runs(relay: Relay, start: datetime, end: datetime) -> RunHistory:
    """This host's, without asking OpenClaw."""
    ours = select(runs).filter_by(host=relay.options.host).order_by(runs.c.started)
    with relay.database.read() as db:
        rows = db.execute(ours.where(runs.c.started >= start, runs.c.started < end))
        stored = tuple(
            Run(
                row.id,
                row.agent,
                row.job_id,
                row.job,
                row.started,
                row.seconds,
                Outcome(row.outcome),
                row.cause,
                row.delivery_failed,
            )
            for row in rows
        )
    return RunHistory(stored)
