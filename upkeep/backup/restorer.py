"""Writes restored files without costing an agent its memory.

OpenClaw records a hash of MEMORY.md, USER.md and each note whenever the agent writes one, and distrusts the file for
good if it differs at the next write. So a file that matches its record must not be overwritten from outside, while one
that is missing or differs already has nothing to lose, and is whole again if the backup has the recorded bytes.
"""

from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from relay.agents.openclaw.plugin import Plugin, Trust
from relay.agents.runtime import MEMORY_FILE
from relay.agents.team import Agent
from relay.base import Text, UserError, locked
from relay.context import Context
from relay.files import safe_write
from relay.files.errors import FileChanged
from relay.files.own_files import write_atomically
from upkeep.backup.emptiness import is_our_journal
from upkeep.backup.manifest import SETTINGS, holds_settings, is_tracked
from upkeep.backup.plan import RestoredFile
from upkeep.backup.sources import load_file

_WARNINGS = {
    Trust.AT_RISK: Text(
        "it is back and loaded, but OpenClaw last recorded another version, and will stop loading it once the agent "
        "edits it. OpenClaw has no way to reset that; move what matters into AGENTS.md",
        "已恢复，目前也会加载，但和 OpenClaw 最后记录的版本不同，Agent 下次编辑后就不再加载。"
        "OpenClaw 无法重置这条记录；请把重要内容移到 AGENTS.md",
    ),
    Trust.UNTRUSTED: Text(
        "it is back, but OpenClaw distrusts it and does not load it. OpenClaw has no way to reset that; check it, "
        "and move what matters into AGENTS.md",
        "已恢复，但 OpenClaw 不信任它，不会加载。OpenClaw 无法重置这条记录；请检查后把重要内容移到 AGENTS.md",
    ),
    None: Text(
        "it is back, but OpenClaw's record of it could not be read. If the agent changed it after the backup, "
        "OpenClaw will distrust it from the agent's next edit",
        "已恢复，但读不到 OpenClaw 对它的记录。如果 Agent 在备份之后改过它，下次编辑后 OpenClaw 就不再信任它",
    ),
}


class Restorer:
    """Writes files back one at a time, and keeps a copy of whatever it replaces."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._plugin = Plugin(context.openclaw)
        self.kept: Path | None = None
        """The folder with whatever was replaced."""

    def restore(self, one: RestoredFile) -> None:
        try:
            one.root.mkdir(mode=0o700 if one.name.startswith(SETTINGS) else 0o777, parents=True, exist_ok=True)
            with locked(one.root):
                for folder in reversed(one.path.relative_to(one.root).parents[:-1]):
                    safe_write.make_own_folder(one.root / folder)
                if (before := one.before) is None:
                    _create(one)
                else:
                    self._replace(one, before)
        except FileChanged:
            raise UserError(Text("it changed meanwhile; restore again", "它刚刚被改动了；请再恢复一次")) from None
        except OSError as error:
            raise UserError(safe_write.format_write_error(error, one.path.name)) from None

    def warning(self, one: RestoredFile) -> Text | None:
        """A warning if OpenClaw may distrust a restored file. Call after a sync, as our blocks count too."""
        agent = self._tracking_agent(one)
        return _WARNINGS.get(self._trust(agent, one)) if agent else None

    def _replace(self, one: RestoredFile, before: bytes) -> None:
        if safe_write.read_file(one.path).content != before:
            raise FileChanged
        # No record can match a journal that the agent has never written in.
        agent = None if is_our_journal(before) else self._tracking_agent(one)
        trust = self._trust(agent, one) if agent else None
        if agent and trust is None:
            raise _write_sidecar_and_explain(one, can_retry=one.path == one.root / MEMORY_FILE)
        self._save_replaced(one, before)
        safe_write.replace_file(one.path, before, one.after.content)
        # "Trusted" is said both of a file with no record and of one that matches it. Only a change tells them apart.
        if agent and trust is Trust.TRUSTED and self._trust(agent, one) is not Trust.TRUSTED:
            safe_write.replace_file(one.path, one.after.content, before)
            raise _write_sidecar_and_explain(one, can_retry=False)
        _sidecar_path(one).unlink(missing_ok=True)

    def _tracking_agent(self, one: RestoredFile) -> Agent | None:
        """The agent for whom OpenClaw may keep a record of this file."""
        if not (is_tracked(one.name) and self._context.openclaw.tracks_provenance()):
            return None
        team = self._context.team.refresh()
        if here := [agent for agent in team if agent.workspace == one.root]:
            return next((agent for agent in here if agent.in_openclaw), None)
        return Agent(self._context.options.host, "", one.root)  # Records outlive a place in the roster.

    def _trust(self, agent: Agent, one: RestoredFile) -> Trust | None:
        """OpenClaw's trust in the file. The plugin reports it only for MEMORY.md, in answer to a no-op write."""
        if one.path == one.root / MEMORY_FILE and (file := load_file(one.path)):
            with suppress(UserError, FileChanged):
                return self._plugin.replace(agent.id, agent.workspace, file.content, file.content)
        return None

    def _save_replaced(self, one: RestoredFile, content: bytes) -> None:
        if self.kept is None:
            folder = self._context.options.home / "replaced"
            folder.mkdir(mode=0o700, exist_ok=True)
            self.kept = Path(mkdtemp(prefix=f"{self._context.now():%F}-", dir=folder))
        write_atomically(self.kept / one.name, content)


def _create(one: RestoredFile) -> None:
    def mode(usual: int) -> int:
        allowed = usual & (0o600 if holds_settings(one.name) else 0o666)
        return allowed | (allowed & 0o444) >> 2 if one.executable else allowed

    try:
        safe_write.create_file(one.path, one.after.content, mode)
    except FileChanged:
        safe_write.read_file(one.path)  # Names the cause, if a link or an overlong file is in the way.
        raise


def _sidecar_path(one: RestoredFile) -> Path:
    """Not a .md file, so OpenClaw neither loads nor searches it."""
    return one.path.with_name(f"{one.path.name}.restored")


def _write_sidecar_and_explain(one: RestoredFile, *, can_retry: bool) -> UserError:
    copy = _sidecar_path(one)
    safe_write.replace_file(copy, safe_write.read_file(copy).content, one.after.content)
    advice = Text(
        "left as it is, because writing it from outside could make OpenClaw distrust it for good. The saved version "
        "is beside it, ending in .restored: ask the agent to copy that over with its own `write` tool",
        "未作改动，因为从外部写入可能让 OpenClaw 永远不再信任它。备份的版本就在旁边，以 .restored 结尾："
        "请让 Agent 用它自己的 `write` 工具把内容写回去",
    )
    retry = Text(", or restore again once the gateway and our plugin are running", "，或等网关和插件运行后再恢复一次")
    return UserError(advice.then(retry) if can_retry else advice)
