"""What the model and the owner have said of rules. Rows name a wording by its digest, so rewording starts afresh."""

from sqlalchemy import Column, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

rule_pairs = Table(
    "rule_pairs",
    metadata,
    Column("first", Text, primary_key=True),
    Column("second", Text, primary_key=True),
    Column("verdict", Text, nullable=False),
)

rule_marks = Table(
    "rule_marks",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("times", Integer, nullable=False),
    Column("at", UtcDateTime, nullable=False),
)
