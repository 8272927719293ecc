"""Finds the files that a backup holds."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import json5

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.runtime import ConnectedRuntime
from relay.base.priority import priority
from relay.files.document import Document
from relay.files.errors import MAX_FILE_BYTES
from relay.files.signature import signature_of
from upkeep.backup.manifest import CONFIG, DOTENV, SETTINGS
from upkeep.backup.repository import File

_WORKSPACE_FOLDERS = ("memory", "users", "skills", ".agents", ".learnings")
# With a BOOTSTRAP.md back in place, an agent would start its first run again.
_LEFT_OUT = frozenset((".git", "node_modules", "__pycache__", ".venv", "venv", ".DS_Store", ".trash", "BOOTSTRAP.md"))


def walk(folder: str, prefix: str = "", *, is_workspace: bool = False) -> Iterator[tuple[str, int]]:
    """Yields each file's path within the folder, and a mark that differs whenever the file does."""
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:
        return
    for entry in entries:
        priority.give_way()
        name = entry.name
        if name in _LEFT_OUT or (is_workspace and not (name.endswith(".md") or name in _WORKSPACE_FOLDERS)):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path, f"{prefix}{name}/")
            continue
        try:
            inode, size, _, changed = signature_of(entry.stat(follow_symlinks=False))
        except FileNotFoundError:
            continue
        yield prefix + name, hash((inode, size, changed))


def runtime_files(runtime: ConnectedRuntime) -> Iterator[tuple[str, File]]:
    """Its Markdown, without our block: a restore must not bring that back to a runtime that has been disconnected."""
    patterns = ("*.md", *(f"{folder}/**/*.md" for folder in runtime.memory_folders))
    for path in sorted(path for pattern in patterns for path in runtime.folder.glob(pattern)):
        if file := load_file(path):
            yield str(path.relative_to(runtime.folder)), File(Document.parse(file.content).theirs, file.executable)


def load_file(path: Path) -> File | None:
    """None for what is not backed up: a link, a special file, or one that is unreadable or over the limit."""
    priority.give_way()
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if path.is_file() and status.st_size <= MAX_FILE_BYTES:
            return File(file.read(), bool(status.st_mode & 0o100))
    return None


def settings_files(openclaw: OpenClaw) -> dict[str, Path]:
    """openclaw.json, whatever it includes, and OpenClaw's .env, by their names in the backup."""
    paths = [openclaw.config_path]
    for path in paths:
        file = load_file(path.resolve())
        names = _includes(file and parse_json5(file.content))
        included = (Path(os.path.normpath(path.parent / name)) for name in names)
        paths += [one for one in dict.fromkeys(included) if one not in paths]
    within = {path: os.path.relpath(path, paths[0].parent).replace("../", "up/") for path in paths[1:]}
    includes = {f"{SETTINGS}included/{name}": path for path, name in within.items()}
    return {CONFIG: paths[0], DOTENV: openclaw.home / ".env", **includes}


def parse_json5(content: bytes) -> Any:
    """The value of a JSON5 file, or None if it is broken."""
    text = content.decode("utf-8-sig", errors="replace")
    for loads in (json.loads, json5.loads):
        with suppress(ValueError, RecursionError):
            return loads(text)
    return None


def as_json(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode(errors="backslashreplace")


def _includes(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        names = value.get("$include")
        listed = names if isinstance(names, list) else [names]
        yield from (name for name in listed if isinstance(name, str) and "\0" not in name)
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _includes(item)
