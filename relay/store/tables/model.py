"""Each day's model calls, cached answers, and offers still to be made. No backup holds them."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, Table, Text

from relay.store.tables.base import UtcDateTime, metadata

model_days = Table(
    "model_days",
    metadata,
    Column("day", Text, primary_key=True),
    Column("calls", Integer, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("tokens_estimated", Boolean, nullable=False),
    Column("capped", Boolean, nullable=False),
)

model_answers = Table(
    "model_answers",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("answer", Text, nullable=False),
    Column("answered_at", UtcDateTime, nullable=False),
)

# A migration adds a row for something new that an existing home is to be told of once.
due_offers = Table("due_offers", metadata, Column("name", Text, primary_key=True))
