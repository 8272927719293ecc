"""Detects a git operation in progress on a file, from what it leaves in `.git`."""

import os
import re
import subprocess
import time
from functools import lru_cache
from pathlib import Path

from relay.base import Text

# A lock or an operation that is older was abandoned, and must not keep rules from an agent for good.
_MAX_LOCK_SECONDS = 60.0
_MAX_OPERATION_SECONDS = 1800.0
_QUICK_COMMAND_SECONDS = 1.0
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}
_STASH = re.compile(rb"^[0-9a-f]+ (?P<commit>[0-9a-f]+) [^>]*> (?P<time>[0-9]+) ", re.MULTILINE)
_CONFLICT = re.compile(rb"^<{7} .*\n(?:(?![<>]{7} ).*\n)*+>{7} ", re.MULTILINE)
CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


def git_busy_reason(path: Path) -> Text | None:
    """Why a change to the file would get in git's way, if it would. A quick command is waited out."""
    try:
        found = next((git for git in _places_for_git(path) if os.access(git, os.F_OK)), None)
        return _busy_reason(Path(found).parent, path) if found else None
    except (OSError, subprocess.TimeoutExpired):  # A repository that we cannot read.
        return None


def conflicts_in(content: bytes) -> list[bytes]:
    return _CONFLICT.findall(content) if b"<<<<<<< " in content else []


@lru_cache(maxsize=4096)
def _places_for_git(path: Path) -> tuple[str, ...]:
    """Nearest first. Making the paths takes longer than looking at them."""
    return tuple(str(folder / ".git") for folder in path.parents)


def _busy_reason(root: Path, path: Path) -> Text | None:
    git = root / ".git"
    if not git.is_dir():  # In a linked worktree or a submodule, it is a file that names the folder.
        git = root / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
    while (age := _age(git / "index.lock")) < _QUICK_COMMAND_SECONDS:
        time.sleep(0.01)
    if age < _MAX_LOCK_SECONDS:
        return Text("git is at work in its folder", "git 正在它所在的目录里工作")
    for name, command in _OPERATIONS.items():
        if _age(git / name) < _MAX_OPERATION_SECONDS:
            return Text(f"a git {command} is unfinished; finish or abort it", f"git {command} 还没完成；请完成或中止它")
    if any(_awaits_pop(root, path, stash) for stash in _recent_stashes(git)):
        return Text(
            "it is in a git stash; pop or drop that, or wait half an hour",
            "它在 git stash 里；请 pop 或 drop，或等半小时",
        )
    return None


def _recent_stashes(git: Path) -> list[str]:
    shared = git / "commondir"
    log = (git / os.fsdecode(shared.read_bytes().strip()) if shared.exists() else git) / "logs/refs/stash"
    stashes = _STASH.finditer(log.read_bytes() if _age(log) < _MAX_OPERATION_SECONDS else b"")
    return [one["commit"].decode() for one in stashes if abs(time.time() - int(one["time"])) < _MAX_OPERATION_SECONDS]


def _awaits_pop(root: Path, path: Path, stash: str) -> bool:
    """Whether the stash holds a change to the file, which git could still put back. It could not after one of ours."""

    def blob_at(commit: str) -> bytes | None:
        # Only objects are read: other commands start programs named in the settings, which an agent can edit.
        command = ["git", "-C", str(root), "cat-file", "blob", f"{commit}:{path.relative_to(root)}"]
        variables = {"PATH": os.environ.get("PATH", os.defpath), "GIT_ALLOW_PROTOCOL": ""}
        done = subprocess.run(command, env=variables, capture_output=True, timeout=5, check=False)
        return None if done.returncode else done.stdout.replace(b"\r\n", b"\n")

    if not path.exists():  # The third parent holds the untracked files.
        return blob_at(f"{stash}^3") is not None or blob_at(stash) != blob_at(f"{stash}^")
    return blob_at("HEAD") == path.read_bytes().replace(b"\r\n", b"\n") and blob_at(stash) != blob_at(f"{stash}^")


def _age(path: Path) -> float:
    try:
        return abs(time.time() - path.stat().st_mtime)
    except FileNotFoundError:
        return float("inf")
