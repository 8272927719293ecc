"""Which runtime an agent runs in, and what connected runtimes did, for the briefing."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("agents", sa.Column("runtime", sa.Text(), nullable=True))
    op.create_table(
        "runtime_turns",
        sa.Column("host", sa.Text(), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("tool_calls", sa.Integer(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
    )
