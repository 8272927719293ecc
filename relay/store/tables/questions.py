"""Questions that the owner has put to agents."""

from sqlalchemy import JSON, Boolean, Column, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

questions = Table(
    "questions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("host", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("sender", Text, nullable=False),
    Column("in_group", Boolean, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("item_id", Text, nullable=False),
    Column("item_digest", Text, nullable=False),
    Column("words", Text, nullable=False),
    Column("prompt", Text, nullable=False),
    Column("asked_at", UtcDateTime, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
    Column("sent_at", UtcDateTime),
    Column("answer", Text, nullable=False),
    Column("failure", JSON(none_as_null=True)),
)
