"""A rule that was found in an overheard message, with or without a model."""

from dataclasses import dataclass
from datetime import date

from relay.chat.message import Message


@dataclass(frozen=True)
class Candidate:
    """A would-be proposal."""

    text: str
    quote: str
    """The owner's words that it comes from."""
    for_team: bool = False
    """Otherwise it is for the agents that it was said to. One for a chat or a job names that in its text."""
    sure: bool = True
    """Only then is the owner interrupted."""
    same_as: str = ""
    """The id of a rule or proposal that says the same."""
    setting: str = ""
    last_day: date | None = None


def chat_label(message: Message) -> str:
    """How a rule can name the message's chat. An agent is told its chat's id, and not always its name."""
    chat = message.same_as or message.chat
    if message.private:
        return "private chat"
    return " ".join(filter(None, (chat.platform, chat.id, message.chat_name and f"({message.chat_name})")))
