"""Which of a host's agents do not share, so that the other hosts keep their facts apart too."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("hosts", sa.Column("unshared", sa.JSON(none_as_null=True), nullable=True))
