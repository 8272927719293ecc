"""What the wiki's pages are built from, and what the patrol has checked."""

from sqlalchemy import JSON, Boolean, Column, Date, Index, Integer, Table, Text

from relay.store.tables.base import metadata

wiki_days = Table(
    "wiki_days",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("model_answered", Boolean, nullable=False),
)

wiki_facts = Table(
    "wiki_facts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("host", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("source", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("words", Text, nullable=False),
    Column("links", JSON, nullable=False),
    Index("wiki_facts_by_day", "host", "agent", "day"),
)

wiki_mentions = Table(
    "wiki_mentions",
    metadata,
    Column("host", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("fact", Integer, primary_key=True, index=True),
)

wiki_pages = Table(
    "wiki_pages",
    metadata,
    Column("host", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("stamp", Text),
    Column("keys", JSON, nullable=False),
    Column("links", JSON, nullable=False),
    Column("neighbours", JSON, nullable=False),
    Column("related", JSON, nullable=False),
    Column("latest", Date),
    Column("aliases", JSON(none_as_null=True)),
    Column("summary", JSON(none_as_null=True)),
    Column("written", JSON(none_as_null=True)),
)

wiki_checks = Table(
    "wiki_checks",
    metadata,
    Column("host", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("reported", JSON, nullable=False),
)
