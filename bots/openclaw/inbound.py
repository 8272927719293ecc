"""Turns what was said in an OpenClaw window into a Message."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pydantic import Field

from bots.openclaw.feishu import Originals, may_be_rendered, unrender
from bots.openclaw.outbound import PLUGIN_COMMANDS
from bots.openclaw.window import AFTER_TURN_PREFIX, TICKET_MARK, Window
from relay.base import WEB_CHAT, half_width, shortened
from relay.chat.message import Message, Turn

_ANY_COMMAND = re.compile(
    rf"(?<![\w/.<])/({'|'.join(PLUGIN_COMMANDS)}|sayonce)(?![\w/-])(?:@\w+)?[:：]?", re.IGNORECASE | re.ASCII
)
# As typed with a Chinese keyboard. OpenClaw takes none of these for a command.
_OVERLOOKED_COMMAND = re.compile(
    r"\s*(?:／remember|/remember(?![\x00-\x7f]|\s|$)|[/／](?:私下)?[记記]住)", re.IGNORECASE
)
# Only Telegram's names tell a bot from a person.
_BOTS_MENTION = re.compile(r"\s*@\w+bot\b[\s,，:：]*", re.IGNORECASE | re.ASCII)
_MENTION = re.compile(r"\s*(?:@|<@|<at )")
# A bare id is most likely the agent's bot and may be a person, so what follows it is proposed and never saved.
_OPAQUE_MENTION = re.compile(r"\s*(?:<@!?\w+>|<at [^>]*>[^<]*</at>)[\s,，:：]*")
_ORDER_TO_SOMEONE = re.compile(
    rf"{_OPAQUE_MENTION.pattern}(?:请|請|please\s+)?(?:remember|(?:私下)?[记記]住)\s*[:：]", re.IGNORECASE
)
_LAST_MENTION = re.compile(r"<@!?\w+>\s*$")
# An id in place of a name, and what releases before 2026.8 make of "System:" and "[System]".
_REWRITTEN = re.compile(r"<[@#][!&]?\w+[>|]|(?i:System \(untrusted\):|\((?:System(?: Message)?|Assistant|Internal)\))")
_SLACKS_MARKUP = re.compile(r"&(?:amp|lt|gt);|<(?:https?|mailto):")
_YEAR_9000_MILLISECONDS = 221_845_392_000_000


class PluginMessage(Window):
    id: str = Field(min_length=1)
    at: float = Field(ge=0, lt=_YEAR_9000_MILLISECONDS)
    text: str = ""
    command: str = ""
    """The plugin's command that `text` followed. Empty for words said to an agent."""
    typed: str = ""
    """A command's whole message, before OpenClaw cut `text` out of it. The first plugin did not send it."""
    sender_name: str = ""
    quoted: str = ""
    spoken: bool = False
    """`text` is OpenClaw's transcript of a voice note."""
    originals: Originals | None = None
    chat_name: str = ""
    turn: Turn | None = None
    ticket: str = ""
    """The plugin's name for a message that may answer an item. It goes back with the receipt."""


@dataclass(frozen=True)
class _Content:
    text: str
    command: str
    quoted: str
    may_be_altered: bool = False
    for_someone_else: bool = False


def message_from(event: PluginMessage, command_names: Collection[str]) -> Message | None:
    content = _from_feishu(event) or _from_openclaw(event)
    # Our own commands arrive by themselves, and /status or /help typed to an agent is OpenClaw's.
    is_slashed = half_width(content.text).lstrip().startswith("/")
    if is_slashed and not (content.command or _OVERLOOKED_COMMAND.match(content.text)):
        return None
    if not (event.sender_id or event.channel == WEB_CHAT):
        return None
    if event.originals and event.originals.thread:
        event = event.model_copy(update={"thread_id": event.originals.thread})
    return Message(
        event.chat,
        f"{event.chat.topic}/{event.id}",
        event.sender,
        event.sender_name,
        _as_command(content, command_names) if content.command else content.text,
        datetime.fromtimestamp(event.at / 1000, UTC),
        private=event.private,
        addressed=bool(content.command),
        for_someone_else=not content.command and (content.for_someone_else or bool(_MENTION.match(content.text))),
        quoted=content.quoted,
        agent=event.agent,
        chat_name=shortened(event.chat_name, 60),
        turn=event.turn,
        vouched=event.vouched,
        same_as=event.same_as,
        may_be_altered=content.may_be_altered,
        spoken=event.spoken,
        reply_handle=f"{AFTER_TURN_PREFIX}{event.session_key}{event.ticket and TICKET_MARK}{event.ticket}",
    )


def _from_feishu(event: PluginMessage) -> _Content | None:
    if not event.originals:
        return None
    text, altered = event.originals.text(event.agent)
    # OpenClaw can join quick messages into one, under the id of the last.
    is_joined = event.originals.has_fewer_lines_than(event.typed or event.text)
    # Rich text keeps the bot's mention, so OpenClaw may see no command there, and hand it to the agent.
    found = _command_in(text, event.command) if event.command else _ANY_COMMAND.match(text)
    if not text or is_joined or (event.command and not found):
        return None
    command, text = (found[1].lower(), text[found.end() :].strip()) if found else ("", text)
    quoted = event.originals.quoted
    altered = altered or (_uses_quote(text) and not quoted and may_be_rendered(event.quoted))
    return _Content(text, command, quoted or unrender(event.quoted), altered)


def _from_openclaw(event: PluginMessage) -> _Content:
    content = _command_of(event) if event.command else _plain_text_of(event)
    used = f"{content.text}\n{content.quoted}" if _uses_quote(content.text) else content.text
    altered = bool(content.may_be_altered or _REWRITTEN.search(used))
    if event.channel == "feishu":  # In a group, a mention of the bot leaves no trace.
        altered = altered or may_be_rendered(used) or not event.private
        return replace(content, text=unrender(content.text), quoted=unrender(content.quoted), may_be_altered=altered)
    return replace(content, may_be_altered=altered or bool(event.channel == "slack" and _SLACKS_MARKUP.search(used)))


def _command_of(event: PluginMessage) -> _Content:
    if not (found := _command_in(event.typed, event.command)):
        # In a private chat on Telegram, a command comes through the menu, which cuts only a very long one.
        is_whole = event.channel == "telegram" and event.private and len(event.text) < 2048
        return _Content(event.text, event.command, event.quoted, may_be_altered=not is_whole)
    text = event.typed[found.end() :].strip()
    if (last := _LAST_MENTION.search(text)) and last[0] not in event.text:  # OpenClaw took it for the bot's.
        return _Content(text[: last.start()].strip(), event.command, event.quoted, may_be_altered=True)
    return _Content(text, event.command, event.quoted)


def _plain_text_of(event: PluginMessage) -> _Content:
    mention = _OPAQUE_MENTION.match(event.text) or (event.channel == "telegram" and _BOTS_MENTION.match(event.text))
    text = event.text[mention.end() :] if mention else event.text
    return _Content(text, "", event.quoted, for_someone_else=bool(_ORDER_TO_SOMEONE.match(event.text)))


def _command_in(text: str, command: str) -> re.Match[str] | None:
    return next((found for found in _ANY_COMMAND.finditer(text) if found[1].lower() == command), None)


def _uses_quote(text: str) -> bool:
    return bool(re.fullmatch(r"\s*(?:/?(?:remember|private|(?:私下)?[记記]住)[\s:：]*)?", text, re.IGNORECASE))


def _as_command(content: _Content, command_names: Collection[str]) -> str:
    if content.command != "sayonce":
        return f"/{content.command} {content.text}"
    text = content.text.strip() or "help"
    return f"/{text}" if text.split()[0].lower() in command_names else text
