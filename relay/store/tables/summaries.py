"""What a model made of each agent's day, and what earlier briefings have said."""

from sqlalchemy import Boolean, Column, Date, Table, Text

from relay.store.tables.base import metadata

day_summaries = Table(
    "day_summaries",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("private", Boolean, primary_key=True),
    Column("digest", Text, nullable=False),  # Of the lines that were read.
    Column("content", Text, nullable=False),
)

# The action items and proposals that a day's briefing gave in full.
raised = Table(
    "raised",
    metadata,
    Column("key", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("posted", Boolean, primary_key=True),
)
