"""One agent's files as OpenClaw finds them, and the files that it overlooks."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE
from relay.base import Text
from relay.files.errors import MAX_FILE_BYTES
from relay.files.safe_write import too_large
from sayonce.doctor import file_causes
from sayonce.doctor.causes import Cause
from sayonce.doctor.prompt import LOADED, PromptKind

TOOLS_FILE = "TOOLS.md"
# Where guides say to put an agent's files, and where a change of roster leaves them behind.
_AGENT_FOLDERS = ("agents/*", "agents/*/agent", "agents/*/workspace")
_FORMER_WORKSPACES = ("workspace", "workspace-*")


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.contents: dict[str, bytes] = {}
        self.refused: dict[str, tuple[str, Text]] = {}
        """The files that are there but do not load, each with a cause's code and text."""
        for file in LOADED[PromptKind.PRIVATE]:
            try:
                if refusal := _refusal(file, (folder / file).lstat()):
                    self.refused[file] = refusal
                elif file != MEMORY_FILE or file in _names_in(folder):  # On macOS, memory.md opens by this name too.
                    self.contents[file] = (folder / file).read_bytes()
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                self.refused[file] = "unreadable", file_causes.unreadable(file)


def _refusal(file: str, status: os.stat_result) -> tuple[str, Text] | None:
    if stat.S_ISLNK(status.st_mode):
        return "symlink", file_causes.linked(file, Text("symlink", "符号链接"))
    if not stat.S_ISREG(status.st_mode):
        return "unreadable", file_causes.unreadable(file)
    if status.st_nlink > 1:
        return "hard_link", file_causes.linked(file, Text("hard link", "硬链接"))
    return ("too_large", too_large(file).text) if status.st_size > MAX_FILE_BYTES else None


def overlooked_files(openclaw: OpenClaw, workspaces: dict[str, Path], hosted: Collection[str]) -> Iterator[Cause]:
    """`workspaces` are all agents', and `hosted` the ids of those that OpenClaw runs."""
    strays = []
    for agent_id in hosted:
        folder = workspaces[agent_id]
        if _has_text(folder / TOOLS_FILE):
            yield Cause("tools_retired", file_causes.RETIRED_TOOLS, agent_id, broken=False)
        strays += [folder / name for name in _names_in(folder) if name.lower() == "memory.md" and name != MEMORY_FILE]
        strays.append(folder / "memory" / MEMORY_FILE)
    in_use = {os.path.realpath(folder) for folder in workspaces.values()}
    guides = [folder for place in _AGENT_FOLDERS for folder in sorted(openclaw.home.glob(place))]
    guides += _configured_agent_folders(openclaw, hosted)
    former = [folder for place in _FORMER_WORKSPACES for folder in sorted(openclaw.home.glob(place))]
    for folders, files in ((guides, LOADED[PromptKind.PRIVATE]), (former, (MEMORY_FILE, AGENTS_FILE))):
        strays += [folder / file for folder in folders if os.path.realpath(folder) not in in_use for file in files]
    yield from (Cause("stray", file_causes.STRAY, str(path), broken=False) for path in strays if _has_text(path))


def _configured_agent_folders(openclaw: OpenClaw, agent_ids: Collection[str]) -> Iterator[Path]:
    """An `agentDir` holds credentials and sessions, and is often taken for the workspace."""
    for agent_id in agent_ids:
        if isinstance(written := openclaw.agent_setting(agent_id, "agentDir"), str) and written.isprintable():
            folder = openclaw.expand_home(openclaw.config().expand_or(written, "").strip())
            if folder.is_absolute():
                yield folder


def _names_in(folder: Path) -> Collection[str]:
    with suppress(OSError):
        return [path.name for path in folder.iterdir()]
    return ()


def _has_text(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_size > 0
    return False
