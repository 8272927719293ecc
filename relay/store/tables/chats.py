"""Messages in and out, and who may send them."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

# Keys only: a message's effects are committed with its key, so its text need not be kept.
messages = Table(
    "messages",
    metadata,
    Column("key", Text, primary_key=True),
    Column("received_at", UtcDateTime, nullable=False),
)

# Owners' messages to agents and in groups, until they have been read for corrections.
overheard = Table(
    "overheard",
    metadata,
    Column("key", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("body", JSON, nullable=False),
    Column("said_at", UtcDateTime, nullable=False),
    Column("due_at", UtcDateTime, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("chat", Text, nullable=False),
    Column("reply_handle", Text, nullable=False),
    Column("body", JSON(none_as_null=True)),
    Column("state", Text, nullable=False),
    Column("parts_sent", Integer, nullable=False),
    Column("leased_by", Text),
    Column("beats", Integer, nullable=False),
    Column("problem", JSON(none_as_null=True)),
    Column("posted_at", UtcDateTime, nullable=False),
    Index("ix_outbox_waiting", "state", "chat", "id"),
)

chat_moves = Table(
    "chat_moves",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("old_id", Text, primary_key=True),
    Column("new_id", Text, nullable=False),
)

# The chats in which an owner has spoken. The name is a group's own, or that of the person in a private chat.
chat_names = Table(
    "chat_names",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("private", Boolean, nullable=False),
    Column("name", Text, nullable=False),
)

owners = Table(
    "owners",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("sender_id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("paired_at", UtcDateTime, nullable=False),
)

# Owners' private chats with OpenClaw's bots. Being listed here makes nobody an owner.
contacts = Table(
    "contacts",
    metadata,
    Column("sender", Text, primary_key=True),
    Column("chat", Text, nullable=False),
    Column("seen_at", UtcDateTime, nullable=False),
)

# Chats in which an owner has allowed, or again forbidden, recall from notes and memory.
open_chats = Table(
    "open_chats",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("allowed", Boolean, nullable=False),
)

# Chats in which an owner has allowed, or again forbidden, others to suggest rules.
suggestion_chats = Table(
    "suggestion_chats",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("allowed", Boolean, nullable=False),
)

pairing_codes = Table(
    "pairing_codes",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", UtcDateTime, nullable=False),
)

# Recent attempts by strangers, for rate limiting.
knocks = Table(
    "knocks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sender", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("at", UtcDateTime, nullable=False),
)

connections = Table(
    "connections",
    metadata,
    Column("host", Text, primary_key=True),
    Column("platform", Text, primary_key=True),
    Column("up", Boolean, nullable=False),
    Column("remark", JSON(none_as_null=True)),
)

# How far each chat's history has been stored. Not by host, because another may take the bots over.
bookmarks = Table(
    "bookmarks",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("channel", Text, primary_key=True),  # Empty for every chat that has no row of its own.
    Column("chat", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("read_until", UtcDateTime, nullable=False),
    Column("used_at", UtcDateTime),
)
