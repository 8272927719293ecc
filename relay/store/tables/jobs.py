"""When each job ran, and how it went."""

from sqlalchemy import JSON, Column, Float, Table
from sqlalchemy import Text as String

from relay.store.tables.base import Moment, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("job", String, primary_key=True),
    Column("host", String, primary_key=True),
    Column("known_since", Moment, nullable=False),
)

job_runs = Table(
    "job_runs",
    metadata,
    Column("job", String, primary_key=True),
    Column("host", String, primary_key=True),
    Column("slot", Moment, primary_key=True),
    Column("finished_at", Moment, nullable=False),
)

job_results = Table(
    "job_results",
    metadata,
    Column("job", String, primary_key=True),
    Column("host", String, primary_key=True),
    Column("finished_at", Moment, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("failures", JSON, nullable=False),
    Column("findings", JSON, nullable=False),
)
