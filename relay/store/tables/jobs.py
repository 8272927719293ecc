"""When each job ran, and how it went."""

from sqlalchemy import JSON, Column, Float, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("job", Text, primary_key=True),
    Column("host", Text, primary_key=True),
    Column("known_since", UtcDateTime, nullable=False),
)

job_runs = Table(
    "job_runs",
    metadata,
    Column("job", Text, primary_key=True),
    Column("host", Text, primary_key=True),
    Column("slot", UtcDateTime, primary_key=True),
    Column("finished_at", UtcDateTime, nullable=False),
)

job_results = Table(
    "job_results",
    metadata,
    Column("job", Text, primary_key=True),
    Column("host", Text, primary_key=True),
    Column("finished_at", UtcDateTime, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("failures", JSON, nullable=False),
    Column("findings", JSON, nullable=False),
)
