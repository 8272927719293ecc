"""Messages that wait to be read for corrections, and what a proposal knows of its origin."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("proposals", sa.Column("details", sa.JSON(none_as_null=True), nullable=True))
