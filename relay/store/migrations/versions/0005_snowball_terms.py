"""Empties the rules' term index, whose stems have changed.

`Database` fills it again after the last step. A step imports none of our code, which changes under it.
"""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("DELETE FROM rule_terms")
