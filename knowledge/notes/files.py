"""Finds a workspace's daily notes and reads them without trusting what is there."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path

from knowledge.notes.blocks import without_pasted_blocks
from relay.base import Text, UserError
from relay.base.priority import priority
from relay.files.errors import MAX_FILE_BYTES

NOTE_FOLDERS = ("memory", "memory/daily", "memory/archive")
"""The usual ones. These may be links, and it is a problem if one cannot be read."""

_MAX_DEPTH = 5
# "MEMORY-backup-2026-04-07.md" is a copy of months of memory, and no day's work.
_DATED_NAME = re.compile(r"(?!MEMORY|AGENTS|SOUL|USER|TOOLS).*?(?<![0-9])([0-9]{4}-[0-9]{2}-[0-9]{2}).*\.(?i:md)", re.S)
_COLOUR_OR_NUL = re.compile("\x1b\\[[0-9;]*m|\0")
_UTC_SESSION = re.compile(r"# Session: *(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d) UTC\b")


def holds_notes(folder: str) -> bool:
    """Whether a folder under memory/ is read. OpenClaw's dreaming writes dated files that repeat earlier days."""
    parts = folder.split("/")
    return len(parts) <= _MAX_DEPTH and parts[-1] not in ("dreaming", "node_modules") and parts[-1][:1] != "."


def day_of(name: str) -> date | None:
    """The day that a note's file name gives, as in 2026-04-07-demo.md or review-2026-04-07.md."""
    with suppress(ValueError):
        return date.fromisoformat(found[1]) if (found := _DATED_NAME.fullmatch(name)) else None
    return None


class NoteFolder:
    """A workspace's daily notes, listed once and by name only: a stat for each would cost more than the reading.

    Given a `zone`, a chat dump that is named by its UTC date counts for the day that it was there.
    """

    def __init__(self, workspace: Path, zone: tzinfo | None = None) -> None:
        self.workspace, self._zone = workspace, zone
        self._by_day: dict[date, list[str]] = {}
        self.problems: list[Text] = []
        for folder in NOTE_FOLDERS:
            self._list(folder)

    def _list(self, folder: str) -> None:
        try:
            with os.scandir(self.workspace / folder) as listing:
                entries = list(listing)
            inner = sorted(f"{folder}/{entry.name}" for entry in entries if entry.is_dir(follow_symlinks=False))
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            if folder in NOTE_FOLDERS:
                self.problems = self.problems or [_unreadable(folder, error).text]
            return
        for name in sorted((one.name for one in entries), key=lambda name: (name[10:] != ".md", name)):
            if day := day_of(name):
                self._by_day.setdefault(day, []).append(f"{folder}/{name}")
        for one in inner:
            if one not in NOTE_FOLDERS and one.isprintable() and holds_notes(one):
                self._list(one)

    def names(self, day: date) -> list[str]:
        """Paths relative to the workspace, the day's main note first."""
        if self._zone is None or day in (date.min, date.max):
            return self._named(day)
        near = (day + timedelta(days) for days in (0, -1, 1))
        return [name for named in near for name in self._named(named) if self._local_day(name, named) == day]

    def _named(self, day: date) -> list[str]:
        return list(self._by_day.get(day, ()))

    def _local_day(self, name: str, named: date) -> date:
        with suppress(UserError, ValueError, OverflowError):
            if not name.endswith(f"/{named}.md") and (heading := _UTC_SESSION.match(self.read(name))):
                began = datetime.fromisoformat(f"{heading[1]}Z")
                return began.astimezone(self._zone).date() if began.date() == named else named
        return named

    def days_before(self, day: date) -> Iterator[date]:
        """The days that have a note, going by file names. Newest first."""
        return iter(sorted((one for one in self._by_day if one < day), reverse=True))

    def read(self, name: str) -> str:
        priority.give_way()
        path = Path(os.path.realpath(self.workspace / name))
        if not path.is_relative_to(os.path.realpath(self.workspace)):
            raise _skipped(name, "it links outside the workspace; move it inside", "它链接到工作区之外，请移入工作区")
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise _skipped(name, "it is not a regular file; rename or remove it", "它不是普通文件，请改名或删除")
            if status.st_size > MAX_FILE_BYTES:
                raise _skipped(name, "it is over 2 MB; split it", "超过 2 MB，请拆分")
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise _unreadable(name, error) from error
        # A stray byte costs a character. More than that would reach the briefing as noise.
        if text.startswith("\ufffd\ufffd") or text.count("\ufffd") * 10 > len(text):
            raise _skipped(name, "it is not UTF-8; save it as UTF-8", "它不是 UTF-8 编码，请另存为 UTF-8")
        return without_pasted_blocks(_COLOUR_OR_NUL.sub("", text).replace("\xa0", " "))


def _unreadable(name: str, error: OSError) -> UserError:
    return _skipped(name, f"{error.strerror}; check it", f"无法读取（{error.strerror}），请检查")


def _skipped(name: str, en: str, zh: str) -> UserError:
    return UserError(Text(f"Skipped {name}: {en}.", f"已跳过 {name}：{zh}。"))
