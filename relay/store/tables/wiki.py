"""What the wiki's pages are built from."""

from sqlalchemy import JSON, Boolean, Column, Date, Index, Integer, Table
from sqlalchemy import Text as String

from relay.store.tables.base import metadata

wiki_days = Table(
    "wiki_days",
    metadata,
    Column("host", String, primary_key=True),
    Column("agent", String, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("stamp", String, nullable=False),
    Column("model_answered", Boolean, nullable=False),
)

wiki_facts = Table(
    "wiki_facts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("host", String, nullable=False),
    Column("agent", String, nullable=False),
    Column("day", Date, nullable=False),
    Column("source", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("text", String, nullable=False),
    Column("words", String, nullable=False),
    Column("links", JSON, nullable=False),
    Index("wiki_facts_by_day", "host", "agent", "day"),
)

wiki_mentions = Table(
    "wiki_mentions",
    metadata,
    Column("host", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("fact", Integer, primary_key=True, index=True),
)

wiki_pages = Table(
    "wiki_pages",
    metadata,
    Column("host", String, primary_key=True),
    Column("path", String, primary_key=True),
    Column("stamp", String),
    Column("keys", JSON, nullable=False),
    Column("links", JSON, nullable=False),
    Column("neighbours", JSON, nullable=False),
    Column("related", JSON, nullable=False),
    Column("latest", Date),
)
