"""Which agents others can talk to in private."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("agents", sa.Column("open_to_others", sa.JSON(none_as_null=True), nullable=True))
