"""Which agents an OpenClaw config names, and where each one's workspace is."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relay.agents.openclaw.config import Config, UnsetVariable, config_error
from relay.base import Text, UserError
from relay.base.nested import dig

_SHAPES: dict[type, str] = {dict: "{…}", list: "[…]", str: '"…"'}
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class RosterAgent:
    id: str
    name: str
    workspace: Path
    # How many characters of one file reach the prompt uncut.
    prompt_limit: int


@dataclass(frozen=True)
class Roster:
    agents: tuple[RosterAgent, ...]
    # False when the config says nothing about agents, as after a reset.
    declared: bool
    # One for each agent left out, because it is misplaced or its workspace cannot be worked out.
    problems: tuple[Text, ...] = ()


@dataclass(frozen=True)
class RosterPaths:
    user_home: Path
    home: Path
    config_path: Path
    default_workspace: Path


def read_roster(config: Config, paths: RosterPaths) -> Roster:
    declared = _entries(config, paths.config_path)
    entries = declared or {"main": {}}
    default_id = _default_agent(config, entries)
    agents, problems = [], list(_misplaced(config, paths.config_path))
    for agent_id, entry in entries.items():
        try:
            workspace = _workspace(config, paths, agent_id, entry, is_default=agent_id == default_id)
        except UserError as error:
            problems.append(error.text)
        else:
            agents.append(RosterAgent(agent_id, _name(config, entry), workspace, _prompt_limit(config, entry)))
    return Roster(tuple(agents), bool(declared or _shared_workspace(config)), tuple(problems))


def fallback_agent(config: Config) -> str | None:
    """The agent that answers where no binding matches. With none, OpenClaw refuses the message."""
    try:
        entries = _entries(config, Path()) or {"main": {}}
    except UserError:  # The roster reports it.
        return None
    system_agent = _clean_str(config.get("agents", "defaults", "systemAgent", "agentId"))
    return _default_agent(config, entries) or (normalize_id(system_agent) if system_agent else None)


def expand_home(path: str, user_home: Path) -> Path:
    """`~` is OpenClaw's idea of the user's home, which OPENCLAW_HOME can move."""
    return Path(os.path.normpath(f"{user_home}{path[1:]}" if path.partition("/")[0] == "~" else path))


def _entries(config: Config, path: Path) -> dict[str, dict[str, Any]]:
    def require(value: Any, kind: type, place: str) -> Any:
        if not isinstance(value, kind):
            shape = _SHAPES[kind]
            raise config_error(path, Text(f"needs {shape} at {place}", f"中的 {place} 应写成 {shape}"))
        return value

    agents = require(config.values.get("agents", {}), dict, "agents")
    if "entries" in agents:
        keyed = require(agents["entries"], dict, "agents.entries")
        named = [(key, require(entry, dict, f"agents.entries.{_clean_str(key)}")) for key, entry in keyed.items()]
    else:
        listed = require(agents.get("list", []), list, "agents.list")
        named = [(require(dig(entry, "id"), str, f"agents.list[{at}].id"), entry) for at, entry in enumerate(listed)]
    entries: dict[str, dict[str, Any]] = {}
    for written_id, entry in named:
        entries.setdefault(normalize_id(written_id), entry)
    return entries


def _misplaced(config: Config, path: Path) -> Iterator[Text]:
    """Some guides key agents directly under `agents`, where OpenClaw knows none."""
    for key, entry in config.values.get("agents", {}).items():
        if isinstance(entry, dict) and key not in ("defaults", "entries", "list"):
            name = _UNPRINTABLE.sub(" ", _clean_str(key))
            yield Text(
                f"{name}: OpenClaw knows no agent at agents.{name} in {path}. Move it to agents.entries.{name}, "
                "or before 2026.8 into agents.list.",
                f"{name}：OpenClaw 不认 {path} 中写在 agents.{name} 的 Agent。请移到 agents.entries.{name}"
                "（2026.8 之前的版本则放进 agents.list）。",
            )


def normalize_id(written: str) -> str:
    lowered = written.strip().lower()
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", lowered):
        return lowered
    return re.sub(r"[^a-z0-9_-]+", "-", lowered).strip("-")[:64] or "main"


def _default_agent(config: Config, entries: dict[str, dict[str, Any]]) -> str | None:
    """The agent that gets the default workspace itself, not a folder named after its id."""
    first = next(iter(entries))
    if len(entries) == 1:
        return first
    if config.get("agents", "ownership") == "explicit":
        return None
    marked = [agent_id for agent_id, entry in entries.items() if entry.get("default") is True]
    if len(marked) == 1:
        return marked[0]
    return first if not marked and config.get("agents", "entries") is None else None


def _workspace(config: Config, paths: RosterPaths, agent_id: str, entry: dict[str, Any], *, is_default: bool) -> Path:
    own = _clean_str(entry.get("workspace"))
    moved = _clean_str(config.variables.get("OPENCLAW_WORKSPACE_DIR")) if is_default else ""
    written = own or _shared_workspace(config) or moved
    if not written:
        return paths.default_workspace if is_default else paths.home / f"workspace-{agent_id}"
    try:
        folder = expand_home(config.expand(written).replace("\0", "").strip(), paths.user_home)
    except UnsetVariable as name:
        dotenv = paths.home / ".env"
        raise UserError(
            Text(
                f"{agent_id}: its workspace in {paths.config_path} uses ${{{name}}}, which is not set. "
                f"Set it in {dotenv}.",
                f"{agent_id}：{paths.config_path} 中的工作区用到了未设置的 ${{{name}}}。请在 {dotenv} 中设置。",
            )
        ) from None
    if not folder.is_absolute():
        # OpenClaw resolves it against the folder its gateway was started in, which we cannot know.
        raise UserError(
            Text(
                f"{agent_id}: its workspace {written} is a relative path. Give the full path in {paths.config_path}.",
                f"{agent_id}：工作区 {written} 是相对路径。请在 {paths.config_path} 中写完整路径。",
            )
        )
    return folder if own or is_default else folder / agent_id


def _name(config: Config, entry: dict[str, Any]) -> str:
    name = config.expand_or(_clean_str(dig(entry, "identity", "name")) or _clean_str(entry.get("name")), "")
    return " ".join(_UNPRINTABLE.sub(" ", name).split())


def _prompt_limit(config: Config, entry: dict[str, Any]) -> int:
    def setting(key: str, default: int) -> int:
        written = (entry.get(key), config.get("agents", "defaults", key))
        return next((int(value) for value in written if isinstance(value, int | float) and 1 <= value < 1e9), default)

    return min(setting("bootstrapMaxChars", 20_000), setting("bootstrapTotalMaxChars", 60_000))


def _shared_workspace(config: Config) -> str:
    return _clean_str(config.get("agents", "defaults", "workspace"))


def _clean_str(value: object) -> str:
    """Drops lone surrogates, which JavaScript leaves on cutting an emoji and no database or path can hold."""
    return value.encode(errors="ignore").decode().strip() if isinstance(value, str) else ""
