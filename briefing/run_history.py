"""OpenClaw's job runs. It forgets them after a week, so what we fetch is kept."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from relay.openclaw.runs import Outcome, Run, runs_since
from relay.parts import Relay
from relay.store.database import put
from relay.store.tables.briefing import runs
from relay.text import Problem, Text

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
    with relay.database.read() as db:
        rows = db.execute(select(runs).where(runs.c.started >= start, runs.c.started < end).order_by(runs.c.started))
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
    return RunHistory(stored, missing)
