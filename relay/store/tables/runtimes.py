"""What connected runtimes did."""

from sqlalchemy import Column, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

# Only of the runtimes that the owner wants in the briefing.
runtime_turns = Table(
    "runtime_turns",
    metadata,
    Column("host", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Column("project", Text, nullable=False),  # The name of the working folder.
    Column("tool_calls", Integer, nullable=False),
    Column("reply", Text, nullable=False),  # How the final reply begins.
)
