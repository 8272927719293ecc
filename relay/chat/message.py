"""An incoming message, in the form that all platforms share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from relay.base import Chat


@dataclass(frozen=True)
class Turn:
    """What an agent said and did around a message to it."""

    before: str = ""
    reply: str = ""
    noted: str = ""
    """The lines that it added to its own MEMORY.md and AGENTS.md."""
    ended: bool = False

    def reworded(self, change: Callable[[str], str]) -> "Turn":
        return Turn(change(self.before), change(self.reply), change(self.noted), self.ended)


@dataclass(frozen=True)
class VoiceNote:
    """A recording that is still with its platform. Its length and its size in bytes are 0 where unknown."""

    handle: str
    """What its adapter needs to download it. It is stored, so it holds no credential."""
    seconds: float = 0
    size: int = 0


@dataclass(frozen=True)
class Message:
    """Typed text, a native slash command or a button press; the last two arrive as the equivalent typed text."""

    chat: Chat
    id: str
    """Unique within the chat, and the same on every redelivery and every edit."""
    sender_id: str
    """Through OpenClaw it is `channel:id`."""
    sender_name: str
    text: str
    """Plain text without the mention that calls us. Other mentions read `@name`. Empty for a voice note or a file."""
    sent_at: datetime
    private: bool
    """Only the sender and the bot can read this chat."""
    addressed: bool
    """Said to the bot: in private, by mention, as a reply to it, or through its menus and buttons."""
    for_someone_else: bool = False
    """Not addressed to the bot, and opens with a mention of someone else or replies to a person (not a bot)."""
    quoted: str = ""
    """The text of the message this one replies to."""
    agent: str = ""
    """For a message from OpenClaw: the id of the agent in whose conversation it was said."""
    chat_name: str = ""
    turn: Turn | None = None
    """OpenClaw reports a message again with this, when the agent's turn begins and when it ends."""
    forwarded: bool = False
    edited_at: datetime | None = None
    vouched: bool = False
    """Its transport proves that the sender is an owner."""
    same_as: Chat | None = None
    """For a message from OpenClaw: this chat's address for our own bot, which may have received it too."""
    topic_is_channel: bool = False
    """The platform treats a thread as a channel of its own, so the thread's id alone identifies the chat."""
    may_be_altered: bool = False
    """OpenClaw may have changed the text on its way to us, and the original could not be had. The receipt says so."""
    awaited: bool = False
    """A caller or a placeholder waits for the reply to this very message, so it is never combined with others."""
    voice: VoiceNote | None = None
    spoken: bool = False
    """The text is a machine's transcript, so it is at most proposed."""
    reply_handle: str = field(default="", repr=False)
    """Whatever the adapter needs to answer this very message. The relay stores it and hands it back."""
