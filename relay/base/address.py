"""A chat's address, as settings, the database and adapters all write it."""

from dataclasses import dataclass

TERMINAL = "cli"
API = "api"
"""These two platforms are on this machine. Whoever can use them can also read our database, and so can agents."""
HOOK = "hook"
"""A prompt that a connected runtime's hook has reported. Nothing can be sent there."""
OPENCLAW = "openclaw"
"""OpenClaw's own chat windows, written `openclaw:channel:target`."""
WEB_CHAT = "webchat"
"""The channel of OpenClaw's web page and terminal. Its target is a session."""
# OpenClaw writes `discord:channel:42` and `telegram:-100:topic:7` where our bots leave the noun out.
_NOUNS = ("channel", "chat", "group", "topic")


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


def plain_address(chat: Chat) -> str:
    """One address for a chat, whether our bot or OpenClaw reports it."""
    platform, *parts = str(chat).removeprefix(f"{OPENCLAW}:").partition(":account:")[0].split(":")
    return ":".join([platform, *(part for part in parts if part not in (platform, *_NOUNS))])


def group_of(address: str) -> str:
    """A plain address without its topic."""
    return ":".join(address.split(":")[:2])
