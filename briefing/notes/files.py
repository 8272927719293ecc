"""Finds a workspace's daily notes and reads them without trusting what is there."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from relay.text import Problem, Text

_FOLDERS = ("memory", "memory/daily", "memory/archive")
_MAX_MEGABYTES = 2
_MAX_BYTES = _MAX_MEGABYTES * 1024 * 1024
_DATE_LENGTH = len("2026-04-07")


def _listings(workspace: Path) -> Iterator[tuple[str, list[str]]]:
    """Bare names: years of notes share one folder, and a Path or a stat for each would cost more than the reading."""
    for folder in _FOLDERS:
        with suppress(OSError):
            yield folder, os.listdir(workspace / folder)  # noqa: PTH208


def note_names(workspace: Path, day: date) -> list[str]:
    """Paths relative to the workspace, the day's main note first."""
    prefix = day.isoformat()
    return [
        f"{folder}/{name}"
        for folder, names in _listings(workspace)
        for name in sorted((name for name in names if prefix in name), key=lambda name: (name != f"{prefix}.md", name))
        if name.startswith(prefix) and name.endswith(".md")
    ]


def noted_days(workspace: Path) -> frozenset[date]:
    days = set()
    for _, names in _listings(workspace):
        for name in names:
            if name.endswith(".md") and name[4:5] == "-":
                try:
                    days.add(date.fromisoformat(name[:_DATE_LENGTH]))
                except ValueError:
                    continue
    return frozenset(days)


def read_note(workspace: Path, name: str) -> str:
    path = Path(os.path.realpath(workspace / name))
    if not path.is_relative_to(os.path.realpath(workspace)):
        raise _skipped(name, "it links outside the workspace; move it inside", "它链接到工作区之外，请移入工作区")
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise _skipped(name, "it is not a regular file; rename or remove it", "它不是普通文件，请改名或删除")
        if status.st_size > _MAX_BYTES:
            raise _skipped(name, f"it is over {_MAX_MEGABYTES} MB; split it", f"超过 {_MAX_MEGABYTES} MB，请拆分")
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        cause = error.strerror
        raise _skipped(name, f"{cause}; check the file", f"无法读取（{cause}），请检查该文件") from error


def _skipped(name: str, en: str, zh: str) -> Problem:
    return Problem(Text(f"Skipped {name}: {en}.", f"已跳过 {name}：{zh}。"))
