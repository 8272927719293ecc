"""How much of recall a chat may see."""

from enum import Enum

from sqlalchemy import Connection, select

from relay.chat.message import OPENCLAW, Chat
from relay.options import Options
from relay.privacy import Audience
from relay.store.database import put
from relay.store.tables.chats import open_chats

# OpenClaw writes `discord:channel:42` and `telegram:-100:topic:7` where our bots leave the noun out.
_NOUNS = ("channel", "chat", "group", "topic")


class RecallAudience(Enum):
    OWNER = "owner"
    """Everything."""
    OPEN = "open"
    """A chat that the owner has allowed: notes too, but no private rule and no contact details."""
    CLOSED = "closed"
    """Shared rules alone."""

    def redacted(self, text: str) -> str:
        return Audience.of_chat(private=self is RecallAudience.OWNER).redacted(text)


def audience_for(db: Connection, options: Options, chat: Chat, *, owners_own: bool) -> RecallAudience:
    """What was said in the chat overrules the settings, and a topic follows its group until it is told otherwise."""
    if owners_own:
        return RecallAudience.OWNER
    allowed = {_address(one): True for one in options.recall.open_chats}
    allowed |= {row.chat: row.allowed for row in db.execute(select(open_chats))}
    address = _address(chat)
    is_open = allowed.get(address, allowed.get(":".join(address.split(":")[:2]), False))
    return RecallAudience.OPEN if is_open else RecallAudience.CLOSED


def set_open(db: Connection, chat: Chat, *, allowed: bool) -> None:
    put(db, open_chats, [{"chat": _address(chat), "allowed": allowed}])


def _address(chat: Chat) -> str:
    platform, *parts = str(chat).removeprefix(f"{OPENCLAW}:").partition(":account:")[0].split(":")
    return ":".join([platform, *(part for part in parts if part not in (platform, *_NOUNS))])
