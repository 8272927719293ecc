"""Who gets the briefing, and what it remembers from day to day."""

from sqlalchemy import JSON, Boolean, Column, Date, Float, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

subscriptions = Table(
    "subscriptions",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("wanted", Boolean, nullable=False),
    Column("private", Boolean, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("host", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("job_id", Text, nullable=False),
    Column("job", Text, nullable=False),
    Column("started", UtcDateTime, nullable=False, index=True),
    Column("seconds", Float, nullable=False),
    Column("outcome", Text, nullable=False, index=True),
    Column("cause", Text, nullable=False),
    Column("delivery_failed", Boolean, nullable=False),
)

# The briefing's action items.
needs = Table(
    "needs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("last_seen", Date, nullable=False),
    Column("hidden_until", UtcDateTime),
    # As of `last_seen`. They are null in a row from before items could be answered.
    Column("agents", JSON(none_as_null=True)),
    Column("words", JSON(none_as_null=True)),
    Column("private", Boolean),
    Column("version", Text),
    Column("answered", Boolean),
)

resting_agents = Table(
    "resting_agents",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("until", UtcDateTime, nullable=False),
)
