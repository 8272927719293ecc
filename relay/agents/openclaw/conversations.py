"""Reads OpenClaw's conversations, and detects input from anyone but the owner and the agent."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from hashlib import sha256
from typing import Any

from relay.agents.openclaw.program import Program
from relay.base import Text, UserError, encodable
from relay.base.nested import dig, dig_str

PAGE_MESSAGES = 1_000  # The most that the gateway allows, as is the next.
_MAX_MESSAGE_CHARS = 500_000
_TIMEOUT_SECONDS = 60

# Lists of what is safe, so that a tool we have never heard of counts as reading the outside world.
_LOCAL_TOOLS = re.compile(
    "read|ls|write|edit|apply_patch|memory_search|memory_get|session_status|agents_list|tool_search|tool_describe"
    "|(get|create|update)_goal|progress_card|heartbeat_respond"
)
_LOCAL_ACTIONS = re.compile("message (send|react)|(automations|cron) (add|update|remove|list|status)")
_LOCAL_COMMAND = re.compile(
    r"\s*(cat|cd|cp|date|df|du|echo|grep|head|ls|mkdir|mv|printf|pwd|rm|tail|touch|wc|git (add|commit|diff|status))"
    r"( [^`$<(]*)?"
)
_OUTSIDE_TRACE = re.compile(r"EXTERNAL_UNTRUSTED_CONTENT|media[/:]+inbound|\[chat\.history omitted")
_UNKNOWN_FORMAT = Text("OpenClaw's conversations are in an unknown format", "无法识别 OpenClaw 对话记录的格式")

_Record = dict[str, Any]


class Doubt(StrEnum):
    """Why a conversation is not trusted."""

    STRANGER = "stranger"
    GROUP = "group"
    """What others said in a group is put before the agent, but is not in the history."""
    OUTSIDE = "outside"


@dataclass(frozen=True)
class Session:
    key: str
    agent: str
    kind: str
    updated: datetime

    @property
    def is_job(self) -> bool:
        return self.kind == "cron"


@dataclass(frozen=True)
class Utterance:
    id: str
    by_owner: bool
    """Otherwise by the agent."""
    text: str


@dataclass(frozen=True)
class Conversation:
    turns: tuple[Utterance, ...]
    """Without strangers' words, slash commands, thinking and tools."""
    addressed: tuple[datetime, ...]
    """Each time that someone spoke to the agent."""
    doubt: Doubt | None
    is_cut: bool
    """A reset, as by /new, has hidden what came before it."""


def sessions_since(program: Program, since: datetime) -> list[Session]:
    command = ("sessions", "--all-agents")
    listed = _ask_with_fallback(program, (*command, "--limit", "all"), command).get("sessions")
    if not isinstance(listed, list) or not all(dig_str(row, "key") and dig_str(row, "agentId") for row in listed):
        raise UserError(_UNKNOWN_FORMAT)
    found = (
        Session(row["key"], row["agentId"], dig_str(row, "kind"), _time(row, "updatedAt") or since) for row in listed
    )
    return sorted((session for session in found if session.updated >= since), key=lambda session: session.key)


def history_since(program: Program, session: Session, since: datetime, check: Callable[[], None]) -> list[_Record]:
    """Oldest first, reaching back to the start of the turn that was under way at `since`. `check` may end it early."""
    messages: list[_Record] = []
    offset = 0
    while True:
        check()
        newest = {"sessionKey": session.key, "limit": PAGE_MESSAGES}
        paged = newest | {"agentId": session.agent, "offset": offset, "maxChars": _MAX_MESSAGE_CHARS}
        call = ("gateway", "call", "chat.history", "--timeout", "30000", "--params")
        page = _ask_with_fallback(program, (*call, json.dumps(paged)), (*call, json.dumps(newest)))
        older, next_offset = page.get("messages"), page.get("nextOffset")
        if not isinstance(older, list) or not all(dig_str(message, "role") for message in older):
            raise UserError(_UNKNOWN_FORMAT)
        messages = older + messages
        if not page.get("hasMore") or any(_opens_turn(one) and (_sent_at(one) or since) < since for one in older):
            return messages
        if not isinstance(next_offset, int) or next_offset <= offset:
            raise UserError(_UNKNOWN_FORMAT)
        offset = next_offset


def conversation_in(
    history: Sequence[_Record], session: Session, start: datetime, end: datetime, owners: Collection[str]
) -> Conversation:
    """The part of a history from `start` to `end`. `owners` are those known to us, each as `channel:id`."""
    if any(message["role"] in ("user", "assistant") and not _sent_at(message) for message in history):
        raise UserError(_UNKNOWN_FORMAT)
    inside = [at for at, message in enumerate(history) if start <= (_sent_at(message) or end) < end]
    is_cut = any(dig(one, "__openclaw", "kind") == "reset" and (_sent_at(one) or start) >= start for one in history)
    if not inside:
        return Conversation((), (), None, is_cut)
    opening = next((at for at in range(inside[0], -1, -1) if _opens_turn(history[at])), 0)
    doubts = (_doubt(message, session, owners) for message in history[opening : inside[-1] + 1])
    # A message that arrives between two pages makes us see another twice.
    messages = {(_id(history[at]), _text(history[at])): history[at] for at in inside}.values()
    incoming = [message for message in messages if message["role"] == "user" and not _is_scheduled(message)]
    return Conversation(
        tuple(turn for message in messages if (turn := _turn(message, owners))),
        tuple(filter(None, map(_sent_at, incoming))),
        next(filter(None, doubts), None),
        is_cut,
    )


def _ask_with_fallback(program: Program, new: Sequence[str], old: Sequence[str]) -> _Record:
    """`old` is the same question for a release, such as 2026.3, that has no paging and refuses its arguments."""
    try:
        return program.ask(*new, seconds=_TIMEOUT_SECONDS)
    except UserError as error:
        if not re.search("unknown option|unexpected property", error.text.en):
            raise
    return program.ask(*old, seconds=_TIMEOUT_SECONDS)


def _turn(message: _Record, owners: Collection[str]) -> Utterance | None:
    text = _text(message)
    if message["role"] == "user":
        is_said = _is_from_owner(message, owners) and not text.startswith("/")
    else:
        # The gateway files a job's prompt, its own notices and copies of what it delivered under the agent's role.
        is_said = message["role"] == "assistant" and not (_opens_turn(message) or message.get("provider") == "openclaw")
    return Utterance(_id(message), message["role"] == "user", text) if text and is_said else None


def _doubt(message: _Record, session: Session, owners: Collection[str]) -> Doubt | None:
    if _opens_turn(message) and not _is_scheduled(message):
        if not _is_from_owner(message, owners):
            return Doubt.STRANGER
        if _channel(message) not in ("", "webchat") and session.kind != "direct":
            return Doubt.GROUP
        if dig(message, "__openclaw", "media") or any(dig(part, "type") != "text" for part in _parts(message)):
            return Doubt.OUTSIDE
    if dig(message, "__openclaw", "turnTainted") or dig(message, "__openclaw", "resultContentSource"):
        return Doubt.OUTSIDE
    is_local = all(_is_local(name, arguments) for name, arguments in _tools(message))
    return None if is_local and not _OUTSIDE_TRACE.search(json.dumps(message.get("content"))) else Doubt.OUTSIDE


def _tools(message: _Record) -> Iterator[tuple[str, object]]:
    """A result has no arguments, and is judged by its name in case its call is not shown."""
    if message["role"] == "toolResult":
        name = dig_str(message, "toolName")
        yield from [] if name in ("tool_call", "exec", "message", "automations", "cron") else [(name, None)]
    elif message["role"] == "assistant":
        calls = (part for part in _parts(message) if "tool" in dig_str(part, "type").lower())
        yield from ((dig_str(call, "name"), dig(call, "arguments")) for call in calls)


def _is_local(tool: str, arguments: object) -> bool:
    if tool == "tool_call":  # Most tools are reached through this one.
        return _is_local(dig_str(arguments, "id"), dig(arguments, "args"))
    if tool == "exec":
        return all(map(_LOCAL_COMMAND.fullmatch, re.split(r"[;&|\n]+", dig_str(arguments, "command"))))
    return bool(_LOCAL_TOOLS.fullmatch(tool) or _LOCAL_ACTIONS.fullmatch(f"{tool} {dig_str(arguments, 'action')}"))


def _opens_turn(message: _Record) -> bool:
    return message["role"] == "user" or bool(message.get("provenance"))


def _is_scheduled(message: _Record) -> bool:
    origin = message.get("provenance")
    return dig(origin, "kind") == "internal_system" and dig(origin, "sourceTool") in ("cron", "heartbeat")


def _is_from_owner(message: _Record, owners: Collection[str]) -> bool:
    if message["role"] != "user" or dig(message, "provenance", "kind") not in (None, "external_user"):
        return False
    about = message.get("__openclaw")
    return dig(about, "senderIsOwner") is True or f"{_channel(message)}:{dig_str(about, 'senderId')}" in owners


def _channel(message: _Record) -> str:
    return dig_str(message, "__openclaw", "transport", "channel")


def _id(message: _Record) -> str:
    key = (dig(message, "__openclaw", "id"), _sent_at(message), _text(message))
    return sha256(ascii(key).encode()).hexdigest()[:12]


def _parts(message: _Record) -> list[object]:
    content = message.get("content")
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _text(message: _Record) -> str:
    text = "\n".join(dig_str(part, "text") for part in _parts(message) if dig(part, "type") == "text")
    return encodable(text.strip())


def _sent_at(message: _Record) -> datetime | None:
    return _time(message, "timestamp") or _time(message.get("__openclaw"), "recordTimestampMs")


def _time(record: object, key: str) -> datetime | None:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(dig(record, key) / 1000, UTC)
    return None
