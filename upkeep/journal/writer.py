"""Writes a journal file, and never touches a file that anyone else has written in.

OpenClaw has no record of a file until an agent writes it. So rewriting an untouched journal changes nothing about
trust, while rewriting one that the agent has added to would have it distrusted at the agent's next edit.
"""

import os
from contextlib import suppress
from datetime import date
from itertools import chain, count
from pathlib import Path

from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import is_untouched, split_off_journal
from knowledge.notes.model import NoteItem
from knowledge.notes.reader import read_day
from relay.base import Text, UserError, locked
from relay.files.errors import FileChanged
from relay.files.safe_write import make_own_folder, read_file, refuse_linked_folder, replace_file, too_large

_MAX_JOURNAL_BYTES = 2_000_000


class JournalWriter:
    """Writes one day's journal into a workspace, or into a folder of ours that is laid out like one."""

    def __init__(self, root: Path, day: date) -> None:
        self._root, self._day = root, day
        self._folder = NoteFolder(root)
        if self._folder.problems:
            raise UserError(Text(f"{root}/memory cannot be read; check it", f"无法读取 {root}/memory；请检查"))
        names = self._folder.names(day)
        ours = {name: content for name in names if (content := self._untouched(name))}
        self.other_files = [name for name in names if name not in ours]
        self.name = next(iter(ours), None) or self._free_name()
        self._content = ours.get(self.name)

    def other_notes(self) -> list[NoteItem]:
        """What the agent wrote that day, including any earlier journal that it has edited."""
        items = list(read_day(self._folder, self._day, journals=False).items)
        for name in self.other_files:
            with suppress(UserError):
                items += [line.item for line in split_off_journal(name, self._folder.read(name))[1]]
        return items

    def holds(self, journal: str | None) -> bool:
        return self._content == (journal.encode() if journal else None)

    def write(self, journal: str | None) -> None:
        """Writes the journal, or deletes it for None. Raises FileChanged if someone else got there first."""
        path, content = self._root / self.name, (journal or "").encode()
        if len(content) > _MAX_JOURNAL_BYTES:
            raise too_large(self.name)
        with locked(self._root):
            refuse_linked_folder(path.parent)
            if read_file(path).content != self._content:
                raise FileChanged
            if not journal:
                path.unlink()
                return
            make_own_folder(path.parent)
            replace_file(path, self._content, content)

    def _untouched(self, name: str) -> bytes | None:
        with suppress(UserError, OSError, UnicodeDecodeError):
            content = read_file(self._root / name).content
            if content and Path(name).parent.name == "memory" and is_untouched(content.decode()):
                return content
        return None

    def _free_name(self) -> str:
        endings = chain([] if self.other_files else [""], ["-sayonce"], (f"-sayonce-{number}" for number in count(2)))
        names = (f"memory/{self._day}{ending}.md" for ending in endings)
        return next(name for name in names if not os.path.lexists(self._root / name))
