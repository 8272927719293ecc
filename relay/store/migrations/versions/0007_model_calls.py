"""Counts and cached answers of model calls, and the offer of the borrowed model to a home that already exists."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "model_days",
        sa.Column("day", sa.Text(), primary_key=True),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.Column("tokens_estimated", sa.Boolean(), nullable=False),
        sa.Column("capped", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "model_answers",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("answered_at", sa.DateTime(), nullable=False),
    )
    op.create_table("due_offers", sa.Column("name", sa.Text(), primary_key=True))
    # A database gets its identity when it is first opened, so a new one has none yet.
    op.execute("INSERT INTO due_offers (name) SELECT 'borrowed_model' WHERE EXISTS (SELECT 1 FROM identities)")
