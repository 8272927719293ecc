"""Rules, their history, and proposals."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, fingerprint_index, metadata

changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("message_id", Text, nullable=False, index=True),
    Column("sender", Text, nullable=False),
    Column("sender_name", Text, nullable=False),
    Column("said_at", UtcDateTime, nullable=False, index=True),
    Column("undoes", Integer, ForeignKey("changes.id"), index=True),
)

rules = Table(
    "rules",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("count", Integer, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("expires_at", UtcDateTime, index=True),
    Column("active", Boolean, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("last_change", Integer, ForeignKey("changes.id"), nullable=False, index=True),
    fingerprint_index("rules"),
)

rule_versions = Table(
    "rule_versions",
    metadata,
    Column("number", Integer, ForeignKey("rules.number"), primary_key=True),
    Column("change", Integer, ForeignKey("changes.id"), primary_key=True, index=True),
    Column("text", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("count", Integer, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("expires_at", UtcDateTime),
    Column("active", Boolean, nullable=False),
)

# A shortlist of rules on the same subject, so that looking for a conflict need not read them all.
rule_terms = Table(
    "rule_terms",
    metadata,
    Column("term", Text, primary_key=True),
    Column("number", Integer, ForeignKey("rules.number"), primary_key=True, index=True),
)

proposals = Table(
    "proposals",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("where", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("made_at", UtcDateTime, nullable=False),
    Column("answer", Text),
    Column("became", Integer, ForeignKey("rules.number")),
    Column("revision", Integer, nullable=False, server_default="0"),
    Column("details", JSON(none_as_null=True)),
    fingerprint_index("proposals"),
)
