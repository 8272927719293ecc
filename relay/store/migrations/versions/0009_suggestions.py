"""The chats in which colleagues may suggest rules."""

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    pass
