"""Each agent's tokens and cost by day, and jobs that never ran."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "cost_days",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("read_at", sa.DateTime, nullable=False),
        sa.Column("agents", sa.JSON, nullable=False),
    )
    op.create_table(
        "cost_requests",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("answered", sa.Boolean, nullable=False),
        sa.Column("unshared", sa.JSON),
        sa.Column("missing", sa.JSON),
    )
    op.create_table(
        "job_schedules",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("signature", sa.Text, nullable=False),
        sa.Column("since", sa.DateTime, nullable=False),
        sa.Column("seen_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "missed_jobs",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("job", sa.Text, nullable=False),
        sa.Column("first_due", sa.DateTime, nullable=False),
        sa.Column("last_due", sa.DateTime, nullable=False),
        sa.Column("times", sa.Integer, nullable=False),
        sa.Column("silence", sa.Text, nullable=False),
        sa.Column("checked_at", sa.DateTime, nullable=False),
    )
