"""The JSON that a runtime's command hooks read and answer. This is Claude Code's, which the others vary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar

from relay.base import encodable
from relay.base.nested import dig, dig_str

TIMEOUT_SECONDS = 30
"""How long a runtime waits for our hook command, which gives up by itself sooner."""

Json = dict[str, Any]


class Moment(StrEnum):
    PROMPT = "prompt"
    TOOL = "tool"
    REPLY = "reply"


@dataclass(frozen=True)
class HookEvent:
    """One call of the hook, whichever runtime made it."""

    moment: Moment
    session: str
    folder: str
    text: str = ""
    """The prompt or the final reply."""
    tool: str = ""
    arguments: Mapping[str, object] = field(default_factory=dict)
    is_second_pass: bool = False
    """Some hook has sent this turn's reply back already."""
    is_typed: bool = True
    """As far as the runtime tells, the prompt is from the person at this machine."""
    is_internal: bool = False
    """The runtime wrote the prompt itself, as for a sub-agent or a finished background task."""


class HookFormat:
    """Reads a runtime's hook calls and words its answers. An answer is None where the runtime has no such thing."""

    file: ClassVar[str] = "settings.json"
    events: ClassVar[Mapping[Moment, str]] = {
        Moment.PROMPT: "UserPromptSubmit",
        Moment.TOOL: "PreToolUse",
        Moment.REPLY: "Stop",
    }
    prompt_keys: ClassVar[tuple[str, ...]] = ("prompt",)
    reply_keys: ClassVar[tuple[str, ...]] = ("last_assistant_message",)
    own_openings: ClassVar[tuple[str, ...]] = ("<task-notification>",)
    """How the prompts begin that the runtime sends itself."""
    repeats_draft: ClassVar[bool] = False
    """A second pass's reply begins with the first."""
    trusts_by_position: ClassVar[bool] = False
    """A hook that moves up in its list is skipped until the user has trusted it again."""

    def entry(self, command: str) -> Json:
        """What goes into each event's list in the settings."""
        return {"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]}

    def read(self, payload: object) -> HookEvent | None:
        moment = next((one for one, name in self.events.items() if name == dig(payload, "hook_event_name")), None)
        if moment is None:
            return None
        arguments = dig(payload, "tool_input")
        text = dig_str(payload, *(self.prompt_keys if moment is Moment.PROMPT else self.reply_keys))
        return HookEvent(
            moment,
            dig_str(payload, "session_id"),
            encodable(dig_str(payload, "cwd")),
            encodable(text),
            encodable(dig_str(payload, "tool_name")),
            {
                name: encodable(value) if isinstance(value, str) else value
                for name, value in (arguments.items() if isinstance(arguments, dict) else ())
            },
            dig(payload, "stop_hook_active") is True,
            self.is_typed(payload),
            bool(dig(payload, "agent_id")) or text.startswith(self.own_openings),
        )

    def is_typed(self, payload: object) -> bool:
        return True

    def add_context(self, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self.events[Moment.PROMPT], "additionalContext": text}}

    def block_tool(self, reason: str) -> Json:
        return self._permission("deny", reason)

    def ask_user(self, question: str) -> Json | None:
        return self._permission("ask", question)

    def revise(self, reason: str) -> Json | None:
        return {"decision": "block", "reason": reason}

    def _permission(self, decision: str, reason: str) -> Json:
        answer = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.events[Moment.TOOL], **answer}}
