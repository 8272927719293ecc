"""The machines that share a database."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "hosts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("platforms", sa.JSON(), nullable=False),
        sa.Column("owners", sa.JSON(), nullable=False),
        sa.Column("reached", sa.Integer(), nullable=False),
    )
    op.create_table(
        "windows",
        sa.Column("chat", sa.Text(), primary_key=True),
        sa.Column("host", sa.Text(), nullable=False),
    )
    op.create_table(
        "host_days",
        sa.Column("host", sa.Text(), primary_key=True),
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("asked", sa.Boolean(), nullable=False),
        sa.Column("published_at", sa.DateTime(), nullable=True),
        sa.Column("content", sa.Text(), nullable=True),
    )
