"""Turns what was said in an OpenClaw window into a Message."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pydantic import Field

from bots.openclaw.feishu import Originals, may_be_rendered, worked_back
from bots.openclaw.outbound import REGISTERED
from bots.openclaw.window import AFTER_THE_TURN, Window
from relay.base.address import WEB_CHAT
from relay.base.text import half_width
from relay.chat.message import Message

_ANY_COMMAND = re.compile(
    rf"(?<![\w/.<])/({'|'.join(REGISTERED)}|sayonce)(?![\w/-])(?:@\w+)?[:：]?", re.IGNORECASE | re.ASCII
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
_YEAR_9000_IN_MS = 221_845_392_000_000


class PluginMessage(Window):
    id: str = Field(min_length=1)
    at: float = Field(ge=0, lt=_YEAR_9000_IN_MS)
    text: str = ""
    command: str = ""
    """The plugin's command that `text` followed. Empty for words said to an agent."""
    typed: str = ""
    """A command's whole message, before OpenClaw cut `text` out of it. The first plugin did not send it."""
    sender_name: str = ""
    quoted: str = ""
    originals: Originals | None = None


@dataclass(frozen=True)
class _Words:
    text: str
    command: str
    quoted: str
    may_be_altered: bool = False
    for_someone_else: bool = False


def message_from(said: PluginMessage, command_names: Collection[str]) -> Message | None:
    words = _from_feishu(said) or _from_openclaw(said)
    # Our own commands arrive by themselves, and /status or /help typed to an agent is OpenClaw's.
    is_slashed = half_width(words.text).lstrip().startswith("/")
    if is_slashed and not (words.command or _OVERLOOKED_COMMAND.match(words.text)):
        return None
    if not (said.sender_id or said.channel == WEB_CHAT):
        return None
    if said.originals and said.originals.thread:
        said = said.model_copy(update={"thread_id": said.originals.thread})
    return Message(
        said.chat,
        f"{said.chat.topic}/{said.id}",
        said.sender,
        said.sender_name,
        _as_command(words, command_names) if words.command else words.text,
        datetime.fromtimestamp(said.at / 1000, UTC),
        private=said.private,
        addressed=bool(words.command),
        for_someone_else=not words.command and (words.for_someone_else or bool(_MENTION.match(words.text))),
        quoted=words.quoted,
        vouched=said.vouched,
        same_as=said.same_as,
        may_be_altered=words.may_be_altered,
        reply_handle=f"{AFTER_THE_TURN}{said.session_key}",
    )


def _from_feishu(said: PluginMessage) -> _Words | None:
    if not said.originals:
        return None
    text, in_doubt = said.originals.text(said.agent)
    # OpenClaw can join quick messages into one, under the id of the last.
    is_joined = said.originals.has_fewer_lines_than(said.typed or said.text)
    # Rich text keeps the bot's mention, so OpenClaw may see no command there, and hand it to the agent.
    found = _command_in(text, said.command) if said.command else _ANY_COMMAND.match(text)
    if not text or is_joined or (said.command and not found):
        return None
    command, text = (found[1].lower(), text[found.end() :].strip()) if found else ("", text)
    quoted = said.originals.quoted
    in_doubt = in_doubt or (_leans_on_quote(text) and not quoted and may_be_rendered(said.quoted))
    return _Words(text, command, quoted or worked_back(said.quoted), in_doubt)


def _from_openclaw(said: PluginMessage) -> _Words:
    words = _command_of(said) if said.command else _plain_words_of(said)
    used = f"{words.text}\n{words.quoted}" if _leans_on_quote(words.text) else words.text
    in_doubt = bool(words.may_be_altered or _REWRITTEN.search(used))
    if said.channel == "feishu":  # In a group, a mention of the bot leaves no trace.
        in_doubt = in_doubt or may_be_rendered(used) or not said.private
        return replace(words, text=worked_back(words.text), quoted=worked_back(words.quoted), may_be_altered=in_doubt)
    return replace(words, may_be_altered=in_doubt or bool(said.channel == "slack" and _SLACKS_MARKUP.search(used)))


def _command_of(said: PluginMessage) -> _Words:
    if not (found := _command_in(said.typed, said.command)):
        # In a private chat on Telegram, a command comes through the menu, which cuts only a very long one.
        is_whole = said.channel == "telegram" and said.private and len(said.text) < 2048
        return _Words(said.text, said.command, said.quoted, may_be_altered=not is_whole)
    text = said.typed[found.end() :].strip()
    if (last := _LAST_MENTION.search(text)) and last[0] not in said.text:  # OpenClaw took it for the bot's.
        return _Words(text[: last.start()].strip(), said.command, said.quoted, may_be_altered=True)
    return _Words(text, said.command, said.quoted)


def _plain_words_of(said: PluginMessage) -> _Words:
    mention = _OPAQUE_MENTION.match(said.text) or (said.channel == "telegram" and _BOTS_MENTION.match(said.text))
    text = said.text[mention.end() :] if mention else said.text
    return _Words(text, "", said.quoted, for_someone_else=bool(_ORDER_TO_SOMEONE.match(said.text)))


def _command_in(text: str, command: str) -> re.Match[str] | None:
    return next((found for found in _ANY_COMMAND.finditer(text) if found[1].lower() == command), None)


def _leans_on_quote(text: str) -> bool:
    return bool(re.fullmatch(r"\s*(?:/?(?:remember|private|(?:私下)?[记記]住)[\s:：]*)?", text, re.IGNORECASE))


def _as_command(words: _Words, command_names: Collection[str]) -> str:
    if words.command != "sayonce":
        return f"/{words.command} {words.text}"
    text = words.text.strip() or "help"
    return f"/{text}" if text.split()[0].lower() in command_names else text
