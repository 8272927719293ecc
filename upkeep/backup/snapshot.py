"""Works out how today's backup differs from the last, reading only the files that have changed."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE
from relay.files.own_files import write_atomically
from upkeep.backup.emptiness import is_emptied, may_be_emptied
from upkeep.backup.manifest import AGENTS, DATABASES, MANIFEST, Manifest, is_config, split_name
from upkeep.backup.repository import EXACT, File, PendingCommit, Repository, TreeEntry
from upkeep.backup.sources import load_file, walk

# A deletion may be an accident that nobody has noticed yet.
_KEEP_DELETED_FOR = timedelta(days=30)
_VITAL = (AGENTS_FILE, MEMORY_FILE)


@dataclass
class Survey:
    """The result of scanning a folder, by names in the backup."""

    marks: dict[str, int] = field(default_factory=dict)
    changed: dict[str, TreeEntry] = field(default_factory=dict)
    emptied: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


class Snapshot:
    """Today's backup while it is being collected, beside the last one."""

    def __init__(self, repository: Repository, pending: PendingCommit | None) -> None:
        """Changed files go into the pending commit, as they were when they were checked. A dry run has none."""
        self._repository, self._pending = repository, pending
        self._marks_file = repository.path / "marks.json"
        self.parent = repository.tip(EXACT)
        self.stored = repository.listing(self.parent)
        self.manifest = Manifest.from_files(self.saved([MANIFEST]))
        self._marks: dict[str, int] = {}
        with suppress(OSError, ValueError):
            self._marks = json.loads(self._marks_file.read_bytes()).get(self.parent, {})
        self.today = Survey()

    def saved(self, names: Iterable[str]) -> dict[str, File]:
        return self._repository.read({name: self.stored[name] for name in names if name in self.stored})

    def survey(self, place: str, folder: Path) -> Survey:
        found = walk(str(folder), is_workspace=place.startswith(AGENTS))
        survey = Survey({f"{place}/{within}": mark for within, mark in found})
        for name in sorted(name for name, mark in survey.marks.items() if mark != self._marks.get(name)):
            if file := load_file(folder / name[len(place) + 1 :]):
                self.offer(name, file, survey)
            else:
                survey.left_out.append(name)
        for name in (f"{place}/{file}" for file in _VITAL if place.startswith(AGENTS)):
            if name not in survey.marks:
                self.offer(name, None, survey)
        return survey

    def offer(self, name: str, file: File | None, survey: Survey) -> None:
        """Adds a file. An emptied config or Markdown file, or a missing vital one, keeps its last good version."""
        if file and file.entry == self.stored.get(name):
            survey.marks.setdefault(name, 0)
        elif (_is_vital(name) or name.endswith(".md")) and name in self.stored and self._is_lost(name, file):
            survey.emptied.append(name)
            survey.marks[name] = 0  # Matches no file, so it is looked at again next time.
        elif file:
            survey.marks.setdefault(name, 0)
            survey.changed[name] = self._pending.add(file) if self._pending else file.entry

    def add(self, survey: Survey) -> None:
        self.today.marks |= survey.marks
        self.today.changed |= survey.changed
        self.today.emptied += survey.emptied
        self.today.left_out += survey.left_out

    def expired(self, day: date, unseen_places: Collection[str]) -> list[str]:
        """The files that have been gone for long enough to leave the backup. Notes the others in the manifest."""
        held = {*unseen_places, *(split_name(name)[0] for name in self.today.emptied if _is_vital(name))}
        absent = (name for name in sorted(self.stored.keys() - self.today.marks.keys()) if name != MANIFEST)
        since = {
            name: self.manifest.missed_since.get(name, day)
            for name in absent
            if split_name(name)[0] not in held and not name.startswith(DATABASES)
        }
        self.manifest.missed_since = {name: first for name, first in since.items() if day - first < _KEEP_DELETED_FOR}
        return [name for name in since if name not in self.manifest.missed_since]

    def remember_marks(self, commit: str) -> None:
        if (commit, self.today.marks) != (self.parent, self._marks):
            write_atomically(self._marks_file, json.dumps({commit: self.today.marks}).encode())

    def _is_lost(self, name: str, file: File | None) -> bool:
        live = file.content if file else b""
        return may_be_emptied(name, live) and is_emptied(name, self.saved([name])[name].content, live)


def _is_vital(name: str) -> bool:
    return is_config(name) or (name.startswith(AGENTS) and split_name(name)[1] in _VITAL)
