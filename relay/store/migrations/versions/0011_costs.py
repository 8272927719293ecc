"""Each agent's tokens and cost by day, and jobs that never ran."""

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    pass
