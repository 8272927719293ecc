"""The chats in which colleagues may suggest rules."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "suggestion_chats",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("allowed", sa.Boolean, nullable=False),
    )
