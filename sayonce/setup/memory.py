"""Offers to mend two ways in which OpenClaw's agents lose what they were told."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from shlex import join

from relay.agents.openclaw.program import Program
from relay.agents.team import Agent
from relay.base import Text, UserError, listed
from relay.files.errors import MAX_FILE_BYTES
from sayonce.doctor.gateway import FLUSH_KEYS, is_flush_off
from sayonce.doctor.workspace import TOOLS_FILE
from sayonce.terminal.importing import has_new_rules, import_rules
from sayonce.terminal.prompts import can_ask, confirm
from sayonce.terminal.terminal import Terminal

_TIMEOUT_SECONDS = 120
_FLUSH_INTRO = Text(
    "\nOpenClaw shortens a long conversation, and its details are then lost. It can have the agent save notes first, "
    "which costs one more turn each time. That is switched off in your openclaw.json.",
    "\n对话太长时 OpenClaw 会把它压缩，细节就丢了。它可以让 Agent 在压缩前先记笔记，代价是每次多运行一轮。"
    "你的 openclaw.json 关掉了这项功能。",
)
_FLUSH_QUESTION = Text("Have agents save notes first?", "要让 Agent 在压缩前先记笔记吗？")
_IMPORT_QUESTION = Text("See them, and choose which to keep?", "要看一看，挑出想保留的吗？")


def offer_memory_flush(terminal: Terminal) -> None:
    """Only an answer changes the setting, never --yes. Otherwise the closing check gives the command."""
    context = terminal.context
    if not (can_ask() and context.team.in_openclaw and is_flush_off(context.openclaw)):
        return
    terminal.say(_FLUSH_INTRO)
    if not confirm(terminal, _FLUSH_QUESTION, default=True):
        return
    try:
        Program(context.openclaw).run("config", "set", ".".join(FLUSH_KEYS), "true", seconds=_TIMEOUT_SECONDS)
    except UserError as error:
        terminal.failure(Text(f"It is still off: {error.text.en}.", f"没能开启：{error.text.zh}。"))
    else:
        terminal.success(Text("Switched on in openclaw.json.", "已在 openclaw.json 中开启。"))


def offer_tools_import(terminal: Terminal) -> None:
    """The rules go to the agents whose file held them, and the file stays as it is."""
    for file, agents in _tools_files(terminal.context.team.agents):
        ids = [agent.id for agent in agents]
        if not has_new_rules(terminal, file, ids):
            continue
        who = listed(agent.name or agent.id for agent in agents)
        terminal.say(
            Text(
                f"\nThe {TOOLS_FILE} of {who.en} holds rules, but current releases of OpenClaw do not load that file.",
                f"\n{who.zh} 的 {TOOLS_FILE} 里写着规则，但新版 OpenClaw 已经不读这个文件了。",
            )
        )
        if not confirm(terminal, _IMPORT_QUESTION, default=True):
            command = join(["sayonce", "import", str(file), *(f"--agent={one}" for one in ids)])
            terminal.say(Text(f"To import them later: {command}", f"以后想导入，请运行：{command}"))
            continue
        try:
            import_rules(terminal, file, "", ids, None, yes=False)
        except UserError as error:
            terminal.failure(error.text)


def _tools_files(agents: Sequence[Agent]) -> list[tuple[Path, list[Agent]]]:
    """Each distinct file, with the agents that have a copy of it."""
    holders: dict[bytes, list[Agent]] = defaultdict(list)
    for agent in agents:
        file = agent.workspace / TOOLS_FILE
        with suppress(OSError):
            if agent.in_openclaw and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
                holders[file.read_bytes()].append(agent)
    return [(same[0].workspace / TOOLS_FILE, same) for same in holders.values()]
