"""What the agents cost, and the jobs that never ran."""

from sqlalchemy import JSON, Boolean, Column, Date, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

# `agents` maps an agent's id to the fields of `Usage`.
cost_days = Table(
    "cost_days",
    metadata,
    Column("host", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("read_at", UtcDateTime, nullable=False),
    Column("agents", JSON, nullable=False),
)

# Days whose costs another host wants read now, and what this one answered. See `briefing.costs.hosts`.
cost_requests = Table(
    "cost_requests",
    metadata,
    Column("host", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("answered", Boolean, nullable=False),
    Column("unshared", JSON),
    Column("missing", JSON),
)

# The enabled jobs when OpenClaw was last asked. It does not always say how long a job has had its schedule.
job_schedules = Table(
    "job_schedules",
    metadata,
    Column("host", Text, primary_key=True),
    Column("job_id", Text, primary_key=True),
    Column("signature", Text, nullable=False),
    Column("since", UtcDateTime, nullable=False),
    Column("seen_at", UtcDateTime, nullable=False),
)

# See `knowledge.missed_jobs.MissedJob`.
missed_jobs = Table(
    "missed_jobs",
    metadata,
    Column("host", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("job_id", Text, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("job", Text, nullable=False),
    Column("first_due", UtcDateTime, nullable=False),
    Column("last_due", UtcDateTime, nullable=False),
    Column("times", Integer, nullable=False),
    Column("silence", Text, nullable=False),
    Column("checked_at", UtcDateTime, nullable=False),
)
