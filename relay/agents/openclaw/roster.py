"""Which agents an OpenClaw config names, and where each one's workspace is."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relay.agents.openclaw.config import Config, UnsetVariable, broken, dig
from relay.base.errors import UserError
from relay.base.text import Text

_SHAPES: dict[type, str] = {dict: "{…}", list: "[…]", str: '"…"'}
_UNSHOWABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x1f\x7f-\x9f]")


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
    """The paths that a roster is resolved against."""

    user_home: Path
    home: Path
    config_path: Path
    default_workspace: Path


def read_roster(config: Config, places: RosterPaths) -> Roster:
    declared = _entries(config, places.config_path)
    entries = declared or {"main": {}}
    heir = _heir(config, entries)
    agents, problems = [], list(_misplaced(config, places.config_path))
    for agent_id, entry in entries.items():
        try:
            workspace = _workspace(config, places, agent_id, entry, is_heir=agent_id == heir)
        except UserError as problem:
            problems.append(problem.text)
        else:
            agents.append(RosterAgent(agent_id, _name(config, entry), workspace, _prompt_limit(config, entry)))
    return Roster(tuple(agents), bool(declared or _shared_workspace(config)), tuple(problems))


def fallback_agent(config: Config) -> str | None:
    """The agent that answers where no binding matches. With none, OpenClaw refuses the message."""
    try:
        entries = _entries(config, Path()) or {"main": {}}
    except UserError:  # The roster reports it.
        return None
    system_agent = _words(config.get("agents", "defaults", "systemAgent", "agentId"))
    return _heir(config, entries) or (normal_id(system_agent) if system_agent else None)


def expand_home(path: str, user_home: Path) -> Path:
    """`~` is OpenClaw's idea of the user's home, which OPENCLAW_HOME can move."""
    return Path(os.path.normpath(f"{user_home}{path[1:]}" if path.partition("/")[0] == "~" else path))


def _entries(config: Config, path: Path) -> dict[str, dict[str, Any]]:
    def require(value: Any, kind: type, place: str) -> Any:
        if not isinstance(value, kind):
            shape = _SHAPES[kind]
            raise broken(path, Text(f"needs {shape} at {place}", f"中的 {place} 应写成 {shape}"))
        return value

    agents = require(config.values.get("agents", {}), dict, "agents")
    if "entries" in agents:
        keyed = require(agents["entries"], dict, "agents.entries")
        named = [(key, require(entry, dict, f"agents.entries.{_words(key)}")) for key, entry in keyed.items()]
    else:
        listed = require(agents.get("list", []), list, "agents.list")
        named = [(require(dig(entry, "id"), str, f"agents.list[{at}].id"), entry) for at, entry in enumerate(listed)]
    entries: dict[str, dict[str, Any]] = {}
    for written_id, entry in named:
        entries.setdefault(normal_id(written_id), entry)
    return entries


def _misplaced(config: Config, path: Path) -> Iterator[Text]:
    """Some guides key agents directly under `agents`, where OpenClaw knows none."""
    for key, entry in config.values.get("agents", {}).items():
        if isinstance(entry, dict) and key not in ("defaults", "entries", "list"):
            name = _UNSHOWABLE.sub(" ", _words(key))
            yield Text(
                f"{name}: OpenClaw knows no agent at agents.{name} in {path}. Move it to agents.entries.{name}, "
                "or before 2026.8 into agents.list.",
                f"{name}：OpenClaw 不认 {path} 中写在 agents.{name} 的 Agent。请移到 agents.entries.{name}"
                "（2026.8 之前的版本则放进 agents.list）。",
            )


def normal_id(written: str) -> str:
    lowered = written.strip().lower()
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", lowered):
        return lowered
    return re.sub(r"[^a-z0-9_-]+", "-", lowered).strip("-")[:64] or "main"


def _heir(config: Config, entries: dict[str, dict[str, Any]]) -> str | None:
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


def _workspace(config: Config, places: RosterPaths, agent_id: str, entry: dict[str, Any], *, is_heir: bool) -> Path:
    if own := _words(entry.get("workspace")):
        return _folder(config, places, agent_id, own)
    if shared := _shared_workspace(config):
        folder = _folder(config, places, agent_id, shared)
        return folder if is_heir else folder / agent_id
    if not is_heir:
        return places.home / f"workspace-{agent_id}"
    moved = _words(config.variables.get("OPENCLAW_WORKSPACE_DIR"))
    return _folder(config, places, agent_id, moved) if moved else places.default_workspace


def _folder(config: Config, places: RosterPaths, agent_id: str, written: str) -> Path:
    try:
        folder = expand_home(config.expand(written).replace("\0", "").strip(), places.user_home)
    except UnsetVariable as name:
        dotenv = places.home / ".env"
        raise UserError(
            Text(
                f"{agent_id}: its workspace in {places.config_path} uses ${{{name}}}, which is not set. "
                f"Set it in {dotenv}.",
                f"{agent_id}：{places.config_path} 中的工作区用到了未设置的 ${{{name}}}。请在 {dotenv} 中设置。",
            )
        ) from None
    if not folder.is_absolute():
        # OpenClaw resolves it against the folder its gateway was started in, which we cannot know.
        raise UserError(
            Text(
                f"{agent_id}: its workspace {written} is a relative path. Give the full path in {places.config_path}.",
                f"{agent_id}：工作区 {written} 是相对路径。请在 {places.config_path} 中写完整路径。",
            )
        )
    return folder


def _name(config: Config, entry: dict[str, Any]) -> str:
    try:
        name = config.expand(_words(dig(entry, "identity", "name")) or _words(entry.get("name")))
    except UnsetVariable:
        return ""
    return " ".join(_UNSHOWABLE.sub(" ", name).split())


def _prompt_limit(config: Config, entry: dict[str, Any]) -> int:
    def setting(key: str, default: int) -> int:
        written = (entry.get(key), config.get("agents", "defaults", key))
        return next((int(value) for value in written if isinstance(value, int | float) and 1 <= value < 1e9), default)

    return min(setting("bootstrapMaxChars", 20_000), setting("bootstrapTotalMaxChars", 60_000))


def _shared_workspace(config: Config) -> str:
    return _words(config.get("agents", "defaults", "workspace"))


def _words(value: object) -> str:
    """JSON can hold half an emoji, as JavaScript leaves on cutting a string. No database or path can."""
    return value.encode(errors="ignore").decode().strip() if isinstance(value, str) else ""
