"""What is known of pairs of rules."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
