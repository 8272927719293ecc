"""Questions that the owner has put to agents, and what the briefing's items said."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("needs", sa.Column("agents", sa.JSON))
    op.add_column("needs", sa.Column("words", sa.JSON))
    op.add_column("needs", sa.Column("private", sa.Boolean))
    op.add_column("needs", sa.Column("version", sa.Text))
    op.add_column("needs", sa.Column("answered", sa.Boolean))
    op.create_table(
        "questions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("chat", sa.Text, nullable=False),
        sa.Column("sender", sa.Text, nullable=False),
        sa.Column("in_group", sa.Boolean, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("item_id", sa.Text, nullable=False),
        sa.Column("item_digest", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("prompt", sa.Text, nullable=False),
        sa.Column("asked_at", sa.DateTime, nullable=False),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("sent_at", sa.DateTime),
        sa.Column("answer", sa.Text, nullable=False),
        sa.Column("failure", sa.JSON),
    )
