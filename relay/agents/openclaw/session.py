"""A session of our own with an agent: starts a turn there as the owner, and reads how it went."""

import json
import logging
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Any

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, RouteMissing
from relay.agents.openclaw.plugin_install import plugin_installed
from relay.agents.openclaw.program import Program, sanitized_line
from relay.base import Text, UserError, encodable
from relay.base.nested import dig, dig_list, dig_str

_MAX_MESSAGES = 200
_MAX_ANSWER_CHARS = 80_000
_HISTORY_TIMEOUT_SECONDS = 35
_TURN_TIMEOUT_SECONDS = 3600
_SILENCE = re.compile(r"(?:^|\s)[*_`]*(?:NO_REPLY|HEARTBEAT_OK)[*_`.]*$")
_DIRECTIVE = re.compile(r"\[\[\s*(?:reply_to[^\]]{0,80}|audio_as_voice)\s*\]\]")
_NEEDS_PLUGIN = Text(
    "this release of OpenClaw needs our current plugin for that; run `sayonce plugin install`",
    "这个版本的 OpenClaw 需要装上最新的插件才能转告，请运行 `sayonce plugin install`",
)
_UNKNOWN_FORMAT = Text(
    "OpenClaw's history is in an unknown format; run `openclaw update`",
    "无法识别 OpenClaw 对话记录的格式，请运行 `openclaw update`",
)

log = logging.getLogger(__name__)


class TurnState(Enum):
    ABSENT = auto()
    """The session is idle, and the message is not in it."""
    BUSY = auto()
    STALLED = auto()
    """The message is there, with no run and no answer. After a restart OpenClaw takes it up again within seconds."""
    ANSWERED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class TurnProgress:
    state: TurnState
    text: str = ""
    """The answer, which is empty if the agent kept silent, or the cause of a failure."""


class AgentSession:
    """One session. It goes by the history: the gateway forgets a run and its key in minutes, and on a restart."""

    def __init__(self, openclaw: OpenClaw, agent_id: str, name: str, *, in_group: bool) -> None:
        """OpenClaw loads no MEMORY.md in a session whose key is a group's."""
        self._openclaw = openclaw
        self._agent_id = agent_id
        self._key = f"agent:{agent_id}:sayonce:{'group:' if in_group else ''}{name}"

    def start(self, turn_id: str, message: str) -> bool:
        """Whether the gateway is known to have accepted the turn. After a UserError it may have, too."""
        message = f"{_marker(turn_id)}\n{message}"
        if self._through_plugin(message=message, idempotencyKey=f"sayonce-{turn_id}") is not None:
            return True
        # `gateway call agent` would not speak as the owner, and OpenClaw would distrust the memory that the turn wrote.
        program = Program(self._openclaw)
        threading.Thread(target=self._run_turn, args=(program, message), name="turn", daemon=True).start()
        return False

    def progress(self, turn_id: str, sent_at: datetime | None) -> TurnProgress:
        history = self._through_plugin() or self._history_from_program()
        if not isinstance(history.get("messages"), list) or not isinstance(history.get("sessionInfo"), dict):
            raise UserError(_UNKNOWN_FORMAT)
        if dig(history, "sessionInfo", "hasActiveRun"):
            return TurnProgress(TurnState.BUSY)
        spoken = [one for one in history["messages"] if dig(one, "role") in ("user", "assistant")]
        is_there = any(one["role"] == "user" and _marker(turn_id) in _text(one) for one in spoken)
        # A turn with many tool calls pushes its own opening off the page.
        oldest = dig(spoken[0], "timestamp") if spoken and history.get("hasMore") else None
        if not (is_there or (sent_at and isinstance(oldest, int) and oldest > sent_at.timestamp() * 1000)):
            return TurnProgress(TurnState.ABSENT)
        return _outcome(spoken[-1], history["sessionInfo"])

    def _through_plugin(self, **request: str) -> dict[str, Any] | None:
        """None if the program has to do it."""
        if plugin_installed(self._openclaw):
            with suppress(RouteMissing):
                return Plugin(self._openclaw).call_session({"sessionKey": self._key, **request})
        if self._openclaw.is_before_2026_8():  # There `openclaw agent` does not speak as the owner either.
            raise UserError(_NEEDS_PLUGIN)
        return None

    def _history_from_program(self) -> dict[str, Any]:
        page = {"limit": _MAX_MESSAGES, "maxChars": _MAX_ANSWER_CHARS}
        wanted = json.dumps({"agentId": self._agent_id, "sessionKey": self._key, **page})
        call = ("gateway", "call", "chat.history", "--timeout", "30000", "--params", wanted)
        return Program(self._openclaw).ask(*call, seconds=_HISTORY_TIMEOUT_SECONDS)

    def _run_turn(self, program: Program, message: str) -> None:
        """The program returns only when the turn is over, and outlives us."""
        options = (f"--agent={self._agent_id}", f"--session-key={self._key}", f"--message={message}")
        try:
            program.run("agent", *options, "--json", seconds=_TURN_TIMEOUT_SECONDS)
        except UserError as error:
            log.warning("A turn of %s did not end well: %s", self._agent_id, error.text.en)


def _marker(turn_id: str) -> str:
    return f"[sayonce {turn_id}]"


def _outcome(last: dict[str, Any], session: dict[str, Any]) -> TurnProgress:
    status, stop = session.get("status"), last.get("stopReason")
    if last["role"] == "assistant" and stop not in ("toolUse", "error", "aborted"):
        return TurnProgress(TurnState.ANSWERED, _SILENCE.sub("", _DIRECTIVE.sub("", _text(last))).strip())
    if status in ("failed", "timeout", "killed") or stop == "error":
        cause = dig_str(session, "lastRunError") or (_text(last) if stop == "error" else "") or str(status)
        return TurnProgress(TurnState.FAILED, sanitized_line(cause).rstrip("."))
    # The history leaves out an answer of NO_REPLY.
    return TurnProgress(TurnState.ANSWERED if status == "done" else TurnState.STALLED)


def _text(message: dict[str, Any]) -> str:
    parts = (dig_str(part, "text") for part in dig_list(message, "content"))
    return encodable(dig_str(message, "content") or "\n".join(filter(None, parts))).replace("\0", "")
