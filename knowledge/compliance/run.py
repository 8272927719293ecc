"""The run in which an output was made, and an output as the runtime reports it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from relay.base import Text
from relay.rules.checks.output import Output

_SENDING_ACTIONS = (None, "send", "reply", "thread-reply", "broadcast", "edit")
_TEXT_ARGUMENTS = ("message", "text", "content", "caption")
# What OpenClaw takes out before anyone reads a reply.
_NOT_SHOWN = re.compile(r"\[\[\s*(?:reply_to|audio_as_voice)[^\[\]\n]{0,80}\]\]|</?final>|^MEDIA:.*", re.MULTILINE)
_SILENT = re.compile(r"\W*(?:NO_REPLY|HEARTBEAT_OK|ANNOUNCE_SKIP|REPLY_SKIP)\W*")


class RunKind(StrEnum):
    """The values are stored."""

    PRIVATE = "private"
    GROUP = "group"
    CRON = "cron"
    HEARTBEAT = "heartbeat"
    SUBAGENT = "subagent"
    OTHER = "other"


RUN_NAMES = {
    RunKind.PRIVATE: Text("a private chat", "私聊"),
    RunKind.GROUP: Text("a group", "群聊"),
    RunKind.CRON: Text("a scheduled job", "定时任务"),
    RunKind.HEARTBEAT: Text("a heartbeat", "心跳"),
    RunKind.SUBAGENT: Text("a sub-agent", "子 Agent"),
    RunKind.OTHER: Text("another kind of run", "其他运行"),
}


@dataclass(frozen=True)
class Run:
    agent: str
    id: str = ""
    kind: RunKind = RunKind.OTHER
    source: str = ""
    """Identifies its job or its chat."""
    has_private_rules: bool = False
    """They were in its prompt."""
    asked: str = ""
    """The message that started it."""
    before: str = ""
    """The agent's previous answer."""

    @property
    def label(self) -> str:
        """The same for every run of one job, or in one chat."""
        return f"{self.kind}:{self.source}" if self.source else self.kind

    @property
    def is_unattended(self) -> bool:
        return self.kind in (RunKind.CRON, RunKind.HEARTBEAT)


@dataclass(frozen=True)
class Observation:
    """A run's reply or one of its tool calls. A message is reported again once it has been delivered."""

    run: Run
    output: Output
    call_id: str = ""
    is_delivery: bool = False
    drafts: tuple[Output, ...] = ()
    """The replies that were sent back for revision."""
    mended: Output | None = None
    """What was delivered in its place."""
    blocked: bool = False
    approved: bool = False
    """The owner was asked about the call, and agreed."""

    @property
    def id(self) -> str:
        return f"{self.run.id}/{self.call_id}"

    @property
    def is_public(self) -> bool:
        """Whether a group has seen it. All else is the owner's alone."""
        return "group" in self.output.places and not self.output.tool


def run_kind_of(label: str) -> RunKind:
    return RunKind(label.partition(":")[0])


def as_shown(reply: str) -> str:
    """What a reader gets of a reply. Empty if the agent chose to say nothing."""
    text = _NOT_SHOWN.sub("", reply.rpartition("</think>")[2] if reply.lstrip().startswith("<think>") else reply)
    return "" if _SILENT.fullmatch(text) else text.strip()


def text_sent_by(tool: str, arguments: Mapping[str, object]) -> str:
    """The message that a tool call sends, if it sends one."""
    if tool != "message" or arguments.get("action") not in _SENDING_ACTIONS:
        return ""
    return as_shown(next((text for name in _TEXT_ARGUMENTS if isinstance(text := arguments.get(name), str)), ""))
