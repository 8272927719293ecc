"""The rules' checks, and how the agents have kept to them. See `knowledge.compliance`."""

from sqlalchemy import JSON, Boolean, Column, Date, ForeignKey, Index, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

# What the owner has chosen for a rule, and what the model compiled from the wording with this digest.
rule_checks = Table(
    "rule_checks",
    metadata,
    Column("rule", Integer, ForeignKey("rules.number"), primary_key=True),
    Column("revision", Integer, nullable=False, index=True),
    Column("mode", Text),
    Column("exceptions", JSON, nullable=False),
    Column("wording", Text, nullable=False),
    Column("compiled", JSON(none_as_null=True)),
    Column("failures", Integer, nullable=False),
)

check_counts = Table(
    "check_counts",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("rule", Integer, ForeignKey("rules.number"), primary_key=True, index=True),
    Column("kept", Integer, nullable=False),
    Column("broken", Integer, nullable=False),
    Column("unsure", Integer, nullable=False),
)

breaches = Table(
    "breaches",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("host", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("rule", Integer, ForeignKey("rules.number"), nullable=False),
    Column("wording", Text, nullable=False),
    Column("output", Text, nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Column("day", Date, nullable=False, index=True),
    Column("run", Text, nullable=False),
    Column("evidence", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("by_model", Boolean, nullable=False),
    Column("fine", Boolean, nullable=False),
    Index("ix_breaches_output", "output", "rule", unique=True),
)

# The rules that an agent keeps breaking. They come first in its block.
raised_rules = Table(
    "raised_rules",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("rule", Integer, ForeignKey("rules.number"), primary_key=True),
    Column("remind", Boolean, nullable=False),
)
