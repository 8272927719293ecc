"""Wiki pages' summaries and other names, and what the patrol has checked."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("wiki_pages", sa.Column("aliases", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("wiki_pages", sa.Column("summary", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("wiki_pages", sa.Column("written", sa.JSON(none_as_null=True), nullable=True))
    op.create_table(
        "wiki_checks",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("reported", sa.JSON, nullable=False),
    )
