"""Who gets the briefing, and what it remembers from day to day."""

from sqlalchemy import Boolean, Column, Date, Float, Integer, Table
from sqlalchemy import Text as String

from relay.store.tables.base import UtcDateTime, metadata

subscriptions = Table(
    "subscriptions",
    metadata,
    Column("chat", String, primary_key=True),
    Column("wanted", Boolean, nullable=False),
    Column("private", Boolean, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("host", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("agent", String, nullable=False),
    Column("job_id", String, nullable=False),
    Column("job", String, nullable=False),
    Column("started", UtcDateTime, nullable=False, index=True),
    Column("seconds", Float, nullable=False),
    Column("outcome", String, nullable=False, index=True),
    Column("cause", String, nullable=False),
    Column("delivery_failed", Boolean, nullable=False),
)

needs = Table(
    "needs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    Column("last_seen", Date, nullable=False),
    Column("hidden_until", UtcDateTime),
)

resting_agents = Table(
    "resting_agents",
    metadata,
    Column("agent", String, primary_key=True),
    Column("until", UtcDateTime, nullable=False),
)
