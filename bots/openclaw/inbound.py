"""Turns what was said in an OpenClaw window into a Message."""

import re
from collections.abc import Collection
from datetime import UTC, datetime

from pydantic import Field

from bots.openclaw.window import Window
from relay.chat.message import WEB_CHAT, Message
from relay.text import half_width

# Only Telegram's names tell a bot from a person.
_BOTS_MENTION = re.compile(r"\s*@\w+bot\b[\s,，:：]*", re.IGNORECASE | re.ASCII)
_MENTION = re.compile(r"\s*(?:@|<@|<at )")
# A bare id is most likely the agent's bot and may be a person, so what follows it is proposed and never saved.
_OPAQUE_MENTION = re.compile(r"\s*(?:<@!?\w+>|<at [^>]*>[^<]*</at>)[\s,，:：]*")
_ORDER_TO_SOMEONE = re.compile(
    rf"{_OPAQUE_MENTION.pattern}(?:请|請|please\s+)?(?:remember|(?:私下)?[记記]住)\s*[:：]", re.IGNORECASE
)
_YEAR_9000_IN_MS = 221_845_392_000_000


class Said(Window):
    id: str = Field(min_length=1)
    at: float = Field(ge=0, lt=_YEAR_9000_IN_MS)
    text: str = ""
    command: str = ""
    """The plugin's command that `text` followed. Empty for words said to an agent."""
    sender_name: str = ""
    quoted: str = ""


def message_from(said: Said, command_names: Collection[str]) -> Message | None:
    text = _as_command(said, command_names) if said.command else _without_bots_mention(said)
    # Our own commands arrive by themselves, and /status or /help typed to an agent is OpenClaw's.
    if not said.command and half_width(text).lstrip().startswith("/"):
        return None
    if not (said.sender_id or said.channel == WEB_CHAT):
        return None
    return Message(
        said.chat,
        f"{said.chat.topic}/{said.id}",
        said.sender,
        said.sender_name,
        text,
        datetime.fromtimestamp(said.at / 1000, UTC),
        private=said.private,
        addressed=bool(said.command),
        for_someone_else=not said.command and bool(_MENTION.match(text) or _ORDER_TO_SOMEONE.match(said.text)),
        quoted=said.quoted,
        vouched=said.vouched,
        same_as=said.same_as,
    )


def _as_command(said: Said, command_names: Collection[str]) -> str:
    if said.command != "sayonce":
        return f"/{said.command} {said.text}"
    text = said.text.strip() or "help"
    return f"/{text}" if text.split()[0].lower() in command_names else text


def _without_bots_mention(said: Said) -> str:
    mention = _OPAQUE_MENTION.match(said.text) or (said.channel == "telegram" and _BOTS_MENTION.match(said.text))
    return said.text[mention.end() :] if mention else said.text
