"""One prompt to a connected runtime and what follows it, pieced together from the hook's separate calls."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from uuid import uuid4

from knowledge.compliance.run import Run, RunKind
from relay.base import HOOK, Chat
from relay.chat.message import Message, Turn
from relay.rules.checks.output import Output

# A longer prompt is a task's specification or pasted code.
_MAX_CORRECTION_CHARS = 2_000
_MAX_KEPT_CHARS = 4_000
_MAX_PROMPTS_TO_AGREE = 3


@dataclass
class HookTurn:
    agent: str
    started: datetime
    is_typed: bool = True
    """By a person at this machine, and not by another agent, a job or someone in a chat."""
    prompt: str = ""
    before: str = ""
    """The previous turn's reply."""
    asked_about: dict[str, int] = field(default_factory=dict)
    """Each call that the agent was told to ask about, with how many prompts the user has typed since."""
    id: str = field(default_factory=lambda: uuid4().hex)
    tool_calls: int = 0
    draft: str = ""
    """The reply that we sent back. There is at most one."""
    reply: str | None = None

    def next(self, prompt: str, at: datetime, *, is_typed: bool) -> "HookTurn":
        before, typed = (self.reply or "")[-_MAX_KEPT_CHARS:], bool(prompt and is_typed)
        asked = {
            call: since + typed for call, since in self.asked_about.items() if since + typed <= _MAX_PROMPTS_TO_AGREE
        }
        return HookTurn(self.agent, at, is_typed, prompt[:_MAX_KEPT_CHARS], before, asked)

    def may_have_agreed(self, output: Output) -> bool:
        """Whether the user has typed something since this very call was blocked. It is true once."""
        whole = output.call.command_line or json.dumps([output.tool, output.arguments], sort_keys=True)
        call = hashlib.sha256(whole.encode(errors="replace")).hexdigest()
        if self.asked_about.pop(call, 0):
            return True
        self.asked_about[call] = 0
        return False

    @property
    def run(self) -> Run:
        kind = RunKind.PRIVATE if self.is_typed else RunKind.OTHER
        return Run(self.agent, self.id, kind, asked=self.prompt, before=self.before)

    def output(self, text: str = "", tool: str = "", arguments: Mapping[str, object] = {}) -> Output:
        places = frozenset({"private"} if self.is_typed else ())
        return Output(text, tool, arguments, places, frozenset({"published"}), is_for_an_agent=not self.is_typed)

    def as_message(self) -> Message | None:
        """The prompt, with the reply once there is one, if it may hold a correction."""
        if not (self.is_typed and 0 < len(self.prompt) <= _MAX_CORRECTION_CHARS):
            return None
        turn = None if self.reply is None else Turn(self.before, self.reply[-_MAX_KEPT_CHARS:], ended=True)
        said = Chat(HOOK, self.agent), self.id, "local", "", self.prompt, self.started
        return Message(*said, private=True, addressed=False, agent=self.agent, turn=turn, vouched=True)
