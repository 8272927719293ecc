"""The rules' checks, their counts and their breaches."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "rule_checks",
        sa.Column("rule", sa.Integer, sa.ForeignKey("rules.number"), primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False, index=True),
        sa.Column("mode", sa.Text),
        sa.Column("exceptions", sa.JSON, nullable=False),
        sa.Column("wording", sa.Text, nullable=False),
        sa.Column("compiled", sa.JSON),
        sa.Column("failures", sa.Integer, nullable=False),
    )
    op.create_table(
        "check_counts",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("agent", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("rule", sa.Integer, sa.ForeignKey("rules.number"), primary_key=True, index=True),
        sa.Column("kept", sa.Integer, nullable=False),
        sa.Column("broken", sa.Integer, nullable=False),
        sa.Column("unsure", sa.Integer, nullable=False),
    )
    op.create_table(
        "breaches",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("rule", sa.Integer, sa.ForeignKey("rules.number"), nullable=False),
        sa.Column("wording", sa.Text, nullable=False),
        sa.Column("output", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("day", sa.Date, nullable=False, index=True),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("evidence", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("by_model", sa.Boolean, nullable=False),
        sa.Column("fine", sa.Boolean, nullable=False),
    )
    op.create_index("ix_breaches_output", "breaches", ["output", "rule"], unique=True)
    op.create_table(
        "raised_rules",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("agent", sa.Text, primary_key=True),
        sa.Column("rule", sa.Integer, sa.ForeignKey("rules.number"), primary_key=True),
        sa.Column("remind", sa.Boolean, nullable=False),
    )
