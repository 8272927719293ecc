"""Lasting facts that an owner has told an agent."""

from sqlalchemy import Boolean, Column, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

# A row's text never changes. A newer fact is a new row, and the older one becomes inactive.
facts = Table(
    "facts",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("host", Text, nullable=False),
    Column("agent", Text, nullable=False),  # Who was told. Empty in a group where no agent was addressed.
    Column("text", Text, nullable=False),
    Column("stated_at", UtcDateTime, nullable=False),
    Column("private", Boolean, nullable=False),  # Only an owner's private chat may see it.
    Column("active", Boolean, nullable=False),
    Column("source", Text, nullable=False, server_default=""),  # The message, so that an edit of it can be followed.
    Column("replaced_by", Integer),
)
