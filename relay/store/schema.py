"""The tables as they are today. Every change here needs a step in `migrations/versions`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
)
from sqlalchemy import Text as String
from sqlalchemy.types import TypeDecorator

REVISION = "0001"


class Moment(TypeDecorator[datetime]):
    """An aware time, stored as UTC because SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()

# The ids that may stand in our start markers: this database's own, and those of blocks it has adopted.
identities = Table(
    "identities",
    metadata,
    Column("id", String, primary_key=True),
    Column("adopted", Boolean, nullable=False),
)

# Keys only: a message's effects are committed with its key, so its text need not be kept.
messages = Table(
    "messages",
    metadata,
    Column("key", String, primary_key=True),
    Column("received_at", Moment, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("chat", String, nullable=False),
    Column("message_id", String, nullable=False, index=True),
    Column("sender", String, nullable=False),
    Column("sender_name", String, nullable=False),
    Column("said_at", Moment, nullable=False, index=True),
    Column("undoes", Integer, ForeignKey("changes.id"), index=True),
)

rules = Table(
    "rules",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("text", String, nullable=False),
    Column("scope", String, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("count", Integer, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("expires_at", Moment, index=True),
    Column("active", Boolean, nullable=False),
    Column("fingerprint", String, nullable=False, index=True),
    Column("last_change", Integer, ForeignKey("changes.id"), nullable=False, index=True),
)

rule_versions = Table(
    "rule_versions",
    metadata,
    Column("number", Integer, ForeignKey("rules.number"), primary_key=True),
    Column("change", Integer, ForeignKey("changes.id"), primary_key=True, index=True),
    Column("text", String, nullable=False),
    Column("scope", String, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("count", Integer, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("expires_at", Moment),
    Column("active", Boolean, nullable=False),
)

# A shortlist of rules on the same subject, so that looking for a conflict need not read them all.
rule_terms = Table(
    "rule_terms",
    metadata,
    Column("term", String, primary_key=True),
    Column("number", Integer, ForeignKey("rules.number"), primary_key=True, index=True),
)

proposals = Table(
    "proposals",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("text", String, nullable=False),
    Column("source", String, nullable=False),
    Column("where", String, nullable=False),
    Column("scope", String, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("fingerprint", String, nullable=False, index=True),
    Column("made_at", Moment, nullable=False),
    Column("answer", String),
    Column("became", Integer, ForeignKey("rules.number")),
    Column("revision", Integer, nullable=False, server_default="0"),
)

# The entries of each agent's distilled block, past and present. See `relay.workspace.distilled.entry`.
distilled = Table(
    "distilled",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("host", String, nullable=False),
    Column("agent", String, nullable=False),
    Column("topic", String, nullable=False),
    Column("text", String, nullable=False),
    Column("day", Date, nullable=False),
    Column("source", String, nullable=False),
    Column("state", String, nullable=False),
    Column("finished_on", Date),
    Column("proposal", Integer, ForeignKey("proposals.number"), index=True),
    Column("fingerprint", String, nullable=False, index=True),
    Column("revision", Integer, nullable=False, index=True),
    Index("ix_distilled_shelf", "host", "agent", "state", "day"),
)

# The lines of notes that the model has been asked about, since it would answer differently a second time.
distilled_lines = Table(
    "distilled_lines",
    metadata,
    Column("digest", String, primary_key=True),
)

# Each agent's own text in MEMORY.md as we last saw it.
memory_copies = Table(
    "memory_copies",
    metadata,
    Column("host", String, primary_key=True),
    Column("agent", String, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# What we remember of each agent's .learnings. The columns are described in `relay.learnings.ledger`.
learnings_read = Table(
    "learnings_read",
    metadata,
    Column("host", String, primary_key=True),
    Column("agent", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("settled", JSON, nullable=False),
    Column("made_file", Boolean, nullable=False),
    Column("made_folder", Boolean, nullable=False),
)

agents = Table(
    "agents",
    metadata,
    Column("host", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("name", String, nullable=False),
    Column("aliases", JSON, nullable=False),
    Column("workspace", String, nullable=False),
    Column("in_openclaw", Boolean, nullable=False),
    Column("prompt_limit", Integer, nullable=False),
)

# The last roster that OpenClaw's config declared, for the day that file is emptied or broken.
rosters = Table(
    "rosters",
    metadata,
    Column("host", String, primary_key=True),
    Column("config_path", String, primary_key=True),
    Column("agents", JSON, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("host", String, primary_key=True),
    Column("agent", String, primary_key=True),
    Column("file", String, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("state", String, nullable=False),
    Column("numbers", JSON, nullable=False),
    Column("created", Boolean, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("dropped", JSON, nullable=False),
    Column("remark", JSON(none_as_null=True)),
)

owners = Table(
    "owners",
    metadata,
    Column("platform", String, primary_key=True),
    Column("sender_id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("paired_at", Moment, nullable=False),
)

# Owners' private chats with OpenClaw's bots. Being listed here makes nobody an owner.
contacts = Table(
    "contacts",
    metadata,
    Column("sender", String, primary_key=True),
    Column("chat", String, nullable=False),
    Column("seen_at", Moment, nullable=False),
)

# Chats in which an owner has allowed, or again forbidden, recall from notes and memory.
open_chats = Table(
    "open_chats",
    metadata,
    Column("chat", String, primary_key=True),
    Column("allowed", Boolean, nullable=False),
)

pairing_codes = Table(
    "pairing_codes",
    metadata,
    Column("digest", String, primary_key=True),
    Column("expires_at", Moment, nullable=False),
)

knocks = Table(
    "knocks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sender", String, nullable=False, index=True),
    Column("kind", String, nullable=False),
    Column("at", Moment, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", String, nullable=False, unique=True),
    Column("chat", String, nullable=False),
    Column("reply_handle", String, nullable=False),
    Column("body", JSON(none_as_null=True)),
    Column("state", String, nullable=False),
    Column("parts_sent", Integer, nullable=False),
    Column("leased_by", String),
    Column("leased_until", Moment),
    Column("problem", JSON(none_as_null=True)),
    Column("posted_at", Moment, nullable=False),
    Index("ix_outbox_waiting", "state", "chat", "id"),
)

chat_moves = Table(
    "chat_moves",
    metadata,
    Column("platform", String, primary_key=True),
    Column("old_id", String, primary_key=True),
    Column("new_id", String, nullable=False),
)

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
    Column("started", Moment, nullable=False, index=True),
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
    Column("hidden_until", Moment),
)

resting_agents = Table(
    "resting_agents",
    metadata,
    Column("agent", String, primary_key=True),
    Column("until", Moment, nullable=False),
)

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

connections = Table(
    "connections",
    metadata,
    Column("host", String, primary_key=True),
    Column("platform", String, primary_key=True),
    Column("up", Boolean, nullable=False),
    Column("remark", JSON(none_as_null=True)),
)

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
    Column("key", String, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("fact", Integer, primary_key=True, index=True),
)

wiki_pages = Table(
    "wiki_pages",
    metadata,
    Column("path", String, primary_key=True),
    Column("stamp", String),
    Column("keys", JSON, nullable=False),
    Column("links", JSON, nullable=False),
    Column("neighbours", JSON, nullable=False),
    Column("related", JSON, nullable=False),
    Column("latest", Date),
)
