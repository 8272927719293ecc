"""Brings one file's block up to date by the safe route, and reports what was read back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay.openclaw.installation import OpenClaw
from relay.openclaw.plugin import FileChanged, Plugin, PluginUnreachable, Trust
from relay.rules.rule import Rule
from relay.text import Problem, Text
from relay.workspace import files
from relay.workspace.block import block_lines
from relay.workspace.deliveries import Delivery, State
from relay.workspace.document import Document
from relay.workspace.identity import Identity
from relay.workspace.plan import MEMORY_FILE
from relay.workspace.team import Agent

_ATTEMPTS = 5

_TRUST_WARNINGS = {
    Trust.AT_RISK: Text(
        "MEMORY.md was changed outside OpenClaw, which will stop loading it once the agent next edits it; "
        "AGENTS.md is not affected",
        "MEMORY.md 曾在 OpenClaw 之外被改动，Agent 下次编辑后 OpenClaw 将不再加载它；AGENTS.md 不受影响",
    ),
    Trust.UNTRUSTED: Text(
        "OpenClaw distrusts MEMORY.md and does not load it; AGENTS.md is not affected",
        "OpenClaw 不信任 MEMORY.md，不会加载它；AGENTS.md 不受影响",
    ),
}


@dataclass(frozen=True)
class Task:
    agent: Agent
    path: Path
    rules: Sequence[Rule]
    revision: int
    identity: Identity
    last: Delivery


@dataclass(frozen=True)
class Outcome:
    delivery: Delivery
    signature: files.Signature


def failed(task: Task, cause: Text, state: State = State.FAILED) -> Outcome:
    return Outcome(replace(task.last, state=state, remark=cause), files.signature(task.path))


class BlockWriter:
    def __init__(self, openclaw: OpenClaw) -> None:
        self._openclaw = openclaw
        self._plugin = Plugin(openclaw)

    def write(self, task: Task) -> Outcome:
        name = task.path.name
        try:
            return self._write_until_read_back(task)
        except (PluginUnreachable, _NotSetUp) as problem:
            waiting = Text(f"{name} is pending: {problem.text.en}", f"{name} 待写入：{problem.text.zh}")
            return failed(task, waiting, State.PENDING)
        except Problem as problem:
            return failed(task, problem.text)
        except OSError as error:
            return failed(task, files.explained(error, name))

    def _write_until_read_back(self, task: Task) -> Outcome:
        block = block_lines(task.identity.own, task.rules)
        created, written = task.last.created, None
        warning = task.last.remark if task.last.state is State.DELIVERED else None
        for _ in range(_ATTEMPTS):
            signature = files.signature(task.path)
            before = files.read_file(task.path)
            after = written if before and before == written else _rewritten(before or b"", block, task)
            if after == (before or b""):
                numbers = tuple(rule.number for rule in task.rules)
                return Outcome(Delivery(State.DELIVERED, task.revision, numbers, created, warning), signature)
            try:
                warning = self._replace(task, before, after)
            except FileChanged:
                continue
            created, written = bool(after) and (created or before is None), after
        name = task.path.name
        return failed(task, Text(f"{name} is pending: it keeps changing", f"{name} 待写入：它一直在变"), State.PENDING)

    def _replace(self, task: Task, before: bytes | None, after: bytes) -> Text | None:
        path = task.path
        files.require_writable(path)
        if len(after) > files.MAX_FILE_BYTES:
            raise files.too_large(path.name)
        tracked = task.agent.in_openclaw and self._openclaw.tracks_provenance()
        if before is None and tracked and self._openclaw.sets_up_workspaces():
            _require_set_up(path)
        if tracked and path.name == MEMORY_FILE:
            return _TRUST_WARNINGS.get(self._plugin.replace(task.agent.id, task.agent.workspace, before, after))
        files.replace_file(path, before, after)
        # OpenClaw refuses to run an agent whose files have all vanished, so there an empty one stays.
        if not (after or tracked or path.stat().st_size) and task.last.created:
            path.unlink()
        return None


class _NotSetUp(Problem):
    pass


def _require_set_up(missing: Path) -> None:
    """A file of ours in a new workspace would cost the agent OpenClaw's template AGENTS.md or its first-run talk."""
    folder = missing.parent
    is_new = not (any(folder.glob("*.md")) or (folder / "memory").exists())
    if is_new or (missing.name == MEMORY_FILE and (folder / "BOOTSTRAP.md").exists()):
        raise _NotSetUp(
            Text(
                "the agent has not finished its first run; talk to it once, and delete any BOOTSTRAP.md it leaves",
                "这个 Agent 还没完成首次运行；请先和它聊一次，如果留下了 BOOTSTRAP.md 就删掉",
            )
        )


def _rewritten(content: bytes, block: Sequence[str], task: Task) -> bytes:
    document = Document.parse(content)
    if document.identities - task.identity.known:
        name = task.path.name
        raise Problem(
            Text(
                f"{name} holds rules from another sayonce database and was left alone; restore that database, "
                "or import them with `sayonce sync --adopt`",
                f"{name} 里的规则来自另一个 sayonce 数据库，未作改动；请恢复那个数据库，"
                "或用 `sayonce sync --adopt` 导入",
            )
        )
    return document.with_block(block)
