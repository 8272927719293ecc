"""The interface that a chat platform implements. Adapters report failures; only the relay retries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from relay.base import Chat, Language, Text, UserError
from relay.chat.history import Bookmarks
from relay.chat.message import Message
from relay.chat.reply import Reply


class TryAgain(UserError):
    """A temporary failure: the network, a 5xx, a rate limit. `after` is the wait that the platform asked for."""

    def __init__(self, text: Text, after: float | None = None) -> None:
        super().__init__(text)
        self.after = after


class Misconfigured(UserError):
    """Nothing works until the owner acts: a bad token, a missing scope, a second program on the token."""


class Undeliverable(UserError):
    """This message will never get through: the bot was removed, the chat is gone, the content was refused."""


VOICE_NOTE_GONE = Text("The platform no longer has the recording.", "平台上已经没有这段录音了。")


class ChatMoved(Exception):
    def __init__(self, new_id: str) -> None:
        super().__init__(new_id)
        self.new_id = new_id


@dataclass(frozen=True)
class Rate:
    """At most `sends` messages in any span of `seconds`."""

    sends: int
    seconds: float
    per_chat: bool = True
    """False when it counts the bot's messages to all chats together."""


@dataclass(frozen=True)
class MenuEntry:
    name: str
    summary: str
    argument: str
    """What may follow the command, such as `TEXT`; empty when nothing does."""


@dataclass(frozen=True)
class Outgoing:
    chat: Chat
    reply: Reply
    key: str
    """At most 25 characters, and the same on every attempt: for platforms that can drop a repeated send."""
    reply_handle: str = field(default="", repr=False)


class Inbox(Protocol):
    """The relay, as an adapter sees it. Call it on the event loop that `listen` runs on."""

    @property
    def language(self) -> Language: ...

    @property
    def menu(self) -> Sequence[MenuEntry]: ...

    @property
    def bookmarks(self) -> Bookmarks: ...

    async def accept(self, message: Message) -> bool:
        """Commit the message and say whether a reply will follow.

        It raises DatabaseUnavailable alone. Then do not acknowledge, and offer the same message again.
        """

    async def connected(self, caveat: Text | None = None) -> None:
        """Messages are arriving. A caveat names what the bot still cannot receive, and the fix."""

    async def disconnected(self, cause: Text) -> None:
        """The connection is down while the SDK restores it by itself."""

    async def chat_moved(self, old: Chat, new_id: str) -> None: ...


class Sender(Protocol):
    """The sending half of an adapter, which is all that a send-only platform implements."""

    @property
    def platform(self) -> str: ...

    def fits(self, reply: Reply) -> bool:
        """Whether the platform takes this as one message, measured as the platform measures it."""

    def rates(self, chat: Chat) -> Sequence[Rate]:
        """The platform's limits on sending to this chat."""

    async def send(self, outgoing: Outgoing) -> None:
        """Try once, with or without `listen`. Raises TryAgain, Misconfigured, Undeliverable or ChatMoved."""

    async def close(self) -> None: ...


@runtime_checkable
class Adapter(Sender, Protocol):
    """A bot on a chat platform, which receives messages as well as sending them."""

    async def check(self) -> str:
        """Try the credentials and return the bot's name. Raises Misconfigured or TryAgain."""

    async def listen(self, inbox: Inbox) -> None:
        """Receive until cancelled. Raises Misconfigured or TryAgain, and is then called again after a wait.

        Once cancelled it has disconnected, so another host can listen, and it can be called again.
        """


@runtime_checkable
class VoiceSource(Protocol):
    async def download_voice(self, handle: str) -> bytes:
        """A voice note's Ogg/Opus. Tries once, with or without `listen`, and raises as `send` does."""


@dataclass(frozen=True)
class SetupFault:
    """A mistake in a bot's set-up, with its fix."""

    code: str
    text: Text
    broken: bool = True
    """False when the bot does its work, only less well."""
    chat: Chat | None = None


@runtime_checkable
class Examinable(Protocol):
    async def examine(self, chats: Sequence[Chat]) -> list[SetupFault]:
        """Ask what keeps the bot from receiving, or from posting to these chats. Raises Misconfigured or TryAgain.

        It posts nothing and takes no update, so it is safe while another process listens.
        """
