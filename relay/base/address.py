"""A chat's address, as settings, the database and adapters all write it."""

from dataclasses import dataclass

TERMINAL = "cli"
API = "api"
"""These two platforms are on this machine. Whoever can use them can also read our database, and so can agents."""
OPENCLAW = "openclaw"
"""OpenClaw's own chat windows, written `openclaw:channel:target`."""
WEB_CHAT = "webchat"
"""The channel of OpenClaw's web page and terminal. Its target is a session."""


@dataclass(frozen=True)
class Chat:
    """A place to talk, written `platform:id` or `platform:id:topic`."""

    platform: str
    id: str
    topic: str = ""

    @classmethod
    def parse(cls, address: str) -> "Chat":
        return cls(*address.split(":", 2))

    @classmethod
    def with_user(cls, platform: str, user_id: str) -> "Chat":
        """The private chat with a user, for when we speak first and do not know its id."""
        return cls(platform, f"@{user_id}")

    @property
    def user_id(self) -> str | None:
        return self.id[1:] if self.id.startswith("@") else None

    def __str__(self) -> str:
        return ":".join(filter(None, (self.platform, self.id, self.topic)))
