"""The collections that are indexed. A collection is one folder of one workspace, the rules, or the facts."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from heapq import nlargest
from pathlib import Path

from sqlalchemy import Connection, select

from knowledge.notes.blocks import without_our_blocks
from knowledge.notes.files import NOTE_FOLDERS, day_of
from knowledge.recall.facts import FactCollection
from knowledge.recall.index import FileItems, IndexItem, digest_of
from relay.agents.team import Agent
from relay.base import UserError
from relay.context import Context
from relay.files.safe_write import read_file
from relay.files.signature import Signature, signature, signature_of
from relay.rules.history import RuleHistory
from relay.store.database import Database
from relay.store.tables.rules import rules
from relay.sync.watched import workspaces_of

MEMORY = "memory"
BRIEFING = "briefing"

_WATCHED_FILES = 4

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ItemSource:
    kind: str
    folder: Path
    """A relative one is in every agent's workspace. An absolute one is no agent's."""
    extract: Callable[[str], Iterable[IndexItem]]
    names: str = r"(?i).*\.md"
    """Matches the paths of the files that are read."""
    enters: Callable[[str], bool] = lambda _: False
    """Whether a subfolder is read too."""


class FolderCollection:
    """The files of one source in one workspace."""

    def __init__(self, source: ItemSource, agents: Sequence[Agent], zone: tzinfo) -> None:
        self.kind = source.kind
        self.agents = tuple(agent.id for agent in agents)
        self.workspace = agents[0].workspace if agents else source.folder
        self._source, self._zone = source, zone
        self._root = Path(os.path.realpath(self.workspace))
        self._inside = f"{source.folder}/".removeprefix("./") if agents else ""
        self._is_wanted = re.compile(source.names).fullmatch
        self._watched: dict[Path, Signature] = {}
        self.key = digest_of(f"{self.kind} {self._root} {self._inside}")

    def has_changed(self) -> bool:
        """Looks only at the folders and the files written last, which is where nearly every change shows."""
        return any(signature(path) != seen for path, seen in self._watched.items())

    def stamps(self) -> dict[str, str]:
        """Each file's stamp, by path. A stamp changes with its file, and a newer file's sorts later."""
        self._watched = {}
        found = dict(self._files_in(self._inside))
        for path in nlargest(_WATCHED_FILES, found, key=lambda path: found[path][2]):
            self._watched[self._root / path] = found[path]
        return {path: f"{written:020} {size} {changed}" for path, (_, size, written, changed) in found.items()}

    def read(self, path: str, stamp: str) -> FileItems:
        try:
            items = list(self._source.extract(without_our_blocks(read_file(self._root / path).content or b"")))
        except (UserError, OSError):
            items = []
        except Exception:  # One odd file must not stop the rest.
            log.exception("Recall skips %s", self._root / path)
            items = []
        if day := day_of(Path(path).name):
            return FileItems(self.key, path, stamp, items, day, is_dated=True)
        return FileItems(self.key, path, stamp, items, datetime.fromtimestamp(int(stamp[:11]), self._zone).date())

    def _files_in(self, inside: str) -> Iterator[tuple[str, Signature]]:
        folder = self._root / inside
        self._watched[folder] = signature(folder)
        if not (self._watched[folder] and Path(os.path.realpath(folder)).is_relative_to(self._root)):
            return
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or not entry.name.isprintable():
                    continue
                if self._is_entered(inside + entry.name, entry):
                    yield from self._files_in(f"{inside}{entry.name}/")
                elif self._is_wanted(inside + entry.name):
                    with suppress(FileNotFoundError):
                        yield inside + entry.name, signature_of(entry.stat(follow_symlinks=False))

    def _is_entered(self, path: str, entry: os.DirEntry[str]) -> bool:
        return entry.is_dir(follow_symlinks=path in NOTE_FOLDERS) and self._source.enters(path)


class RuleCollection:
    """The shared or the private rules. Each stands as a file, with its number for a path and its text for a stamp."""

    kind = "rule"

    def __init__(self, database: Database, *, private: bool) -> None:
        self.private = private
        self.key = digest_of(f"rules {private}")
        self._database = database
        self._revision = -1

    def has_changed(self, db: Connection) -> bool:
        return RuleHistory(db).revision() != self._revision

    def stamps(self) -> dict[str, str]:
        with self._database.read() as db:
            self._revision = RuleHistory(db).revision()
            rows = db.execute(select(rules.c.number, rules.c.text).filter_by(active=True, private=self.private))
            return {str(number): f"rule {text}" for number, text in rows}

    def read(self, path: str, stamp: str) -> FileItems:
        return FileItems(self.key, path, stamp, [IndexItem(stamp.removeprefix("rule "), 0)])


Collection = FolderCollection | RuleCollection | FactCollection


def changed_collections(database: Database, collections: Iterable[Collection]) -> set[int]:
    """The keys of those that seem to have changed since their stamps were last read."""
    with database.read() as db:
        return {
            one.key
            for one in collections
            if (one.has_changed() if isinstance(one, FolderCollection) else one.has_changed(db))
        }


def collections_of(context: Context, agents: Sequence[Agent], sources: Sequence[ItemSource]) -> dict[int, Collection]:
    collections: list[Collection] = [RuleCollection(context.database, private=private) for private in (False, True)]
    collections += [FactCollection(context, private=private) for private in (False, True)]
    workspaces = list(workspaces_of(agents).values())
    for source in sources:
        owners: Sequence[Sequence[Agent]] = [()] if source.folder.is_absolute() else workspaces
        collections += [FolderCollection(source, sharers, context.options.timezone) for sharers in owners]
    return {collection.key: collection for collection in collections}
