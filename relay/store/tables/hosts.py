"""The machines that share this database."""

from sqlalchemy import JSON, Boolean, Column, Date, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

# What each host's `serve` was last started with. See `relay.store.hosts.Host`.
hosts = Table(
    "hosts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("platforms", JSON, nullable=False),
    Column("owners", JSON, nullable=False),
    Column("reached", Integer, nullable=False),
    Column("unshared", JSON(none_as_null=True)),  # The ids of its agents with `share = false`.
)

# Each host has its own OpenClaw, and only the one that a window belongs to can speak in it.
windows = Table(
    "windows",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("host", Text, nullable=False),
)

# A host's part of a day's briefing. See `briefing.host_days`.
host_days = Table(
    "host_days",
    metadata,
    Column("host", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("asked", Boolean, nullable=False),
    Column("published_at", UtcDateTime),
    Column("content", Text),
)
