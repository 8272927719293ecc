"""Tells whether git is at work on a file, from what it leaves in `.git`.

Git is not run: an agent can edit its repository's settings, and some of them name programs for git to start.
"""

import os
import re
import time
from pathlib import Path

from relay.text import Text

# What has lasted longer was abandoned, and must not keep rules from an agent for good.
_LOCK_SECONDS, _OPERATION_SECONDS = 60.0, 1800.0
_QUICK_COMMAND_SECONDS = 1.0
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}
_STASHED_AT = re.compile(rb"> ([0-9]+) [-+][0-9]{4}\t.*\n\Z")
_CONFLICT = re.compile(rb"^<{7} .*\n(?:(?![<>]{7} ).*\n)*+>{7} ", re.MULTILINE)
CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


def git_at_work(path: Path) -> Text | None:
    """Why a change to the file would get in git's way, if it would. A quick command is waited out."""
    try:
        return _work_in(git, path) if (git := _git_folder(path)) else None
    except OSError:  # A repository that we may not read.
        return None


def conflicts_in(content: bytes) -> list[bytes]:
    return _CONFLICT.findall(content) if b"<<<<<<< " in content else []


def _work_in(git: Path, path: Path) -> Text | None:
    while (age := _age(git / "index.lock")) < _QUICK_COMMAND_SECONDS:
        time.sleep(0.01)
    if age < _LOCK_SECONDS:
        return Text("git is at work in its folder", "git 正在它所在的目录里工作")
    for name, command in _OPERATIONS.items():
        if _age(git / name) < _OPERATION_SECONDS:
            return Text(f"a git {command} is unfinished; finish or abort it", f"git {command} 还没完成；请完成或中止它")
    if _is_stashed(git, path):
        return Text(
            "it may be in a git stash; run `git stash pop`, or wait half an hour",
            "它可能被 git stash 收起来了；请运行 `git stash pop`，或等半小时",
        )
    return None


def _is_stashed(git: Path, path: Path) -> bool:
    """Whether git has rewritten or removed the file since a recent stash. Any change would then make the pop fail."""
    shared = git / "commondir"
    log = (git / os.fsdecode(shared.read_bytes().strip()) if shared.exists() else git) / "logs/refs/stash"
    if _age(log) > _OPERATION_SECONDS or not (newest := _STASHED_AT.search(log.read_bytes())):
        return False
    if abs(time.time() - int(newest[1])) > _OPERATION_SECONDS:  # The log is fresh because a later stash was popped.
        return False
    # Git records the stash, then writes the files, then its index.
    return not path.exists() or log.stat().st_mtime <= path.stat().st_mtime <= (git / "index").stat().st_mtime


def _git_folder(path: Path) -> Path | None:
    for folder in path.parents:
        if (git := folder / ".git").exists():
            # In a linked worktree or a submodule, it is a file that names the folder.
            return git if git.is_dir() else folder / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
    return None


def _age(path: Path) -> float:
    try:
        return abs(time.time() - path.stat().st_mtime)
    except FileNotFoundError:
        return float("inf")
