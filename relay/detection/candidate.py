"""A rule that was found in an overheard message, with or without a model."""

from dataclasses import dataclass
from datetime import date

from relay.chat.message import Message
from relay.nlp.script import has_chinese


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
    """How a rule names the message's chat, in its language. An agent is told its chat's id, not always its name."""
    chat = message.same_as or message.chat
    if message.private:
        return "私聊" if has_chinese(message.text) else "private chat"
    return " ".join(filter(None, (chat.platform, chat.id, message.chat_name and f"({message.chat_name})")))
