"""The names of the chats in which owners have spoken."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "chat_names",
        sa.Column("chat", sa.Text(), primary_key=True),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
    )
