"""Keeps the index in step with the shelves, a little at a time."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

from knowledge.recall.collections import Collection, ItemSource, collections_of
from knowledge.recall.index import FileItems, Index, IndexDiscarded
from relay.agents.team import Agent
from relay.context import Context
from relay.files.signature import Signature, signature

_ITEMS_A_COMMIT = 400
_GONE = "~"  # Sorts after every stamp, so removals come first.


class Indexer:
    def __init__(self, context: Context, index: Index, sources: Sequence[ItemSource]) -> None:
        self._context, self._index, self._sources = context, index, sources
        self._working = threading.Lock()
        self._team: tuple[tuple[Agent, ...], dict[int, Collection]] | None = None
        self._known: dict[int, Collection] = {}
        self._file: Signature | None = None
        self._edition: int | None = None
        self._listings: dict[int, int] = {}
        """The hash of each shelf's stamps, as they were when last compared with the index."""
        self._backlog: dict[int, list[tuple[str, str]]] = {}
        """Stamps and paths to be read, by shelf, the newest last."""
        self._rounds = count()

    @property
    def shelves(self) -> dict[int, Collection]:
        agents = self._context.team.agents
        if self._team is None or self._team[0] is not agents:
            self._team = agents, collections_of(self._context, agents, self._sources)
        return self._team[1]

    def update(self, may_go_on: Callable[[], bool], *, patrol: bool = False) -> bool:
        """Say whether all is read. A patrol also lists one shelf in turn, to find an old file edited in place."""
        with self._working:
            with suppress(IndexDiscarded):
                return self._update(may_go_on, patrol)
            return self._update(may_go_on, patrol)

    def doubt_everything(self) -> None:
        with self._working:
            self._listings.clear()

    def _update(self, may_go_on: Callable[[], bool], patrol: bool) -> bool:
        shelves = self.shelves
        try:
            self._take_stock(shelves)
            in_turn = list(shelves)[next(self._rounds) % len(shelves)] if patrol else None
            for key, shelf in shelves.items():
                if key not in self._listings or key == in_turn or shelf.has_stirred():
                    if not may_go_on():
                        return False
                    self._compare(shelf)
            while self._backlog and may_go_on():
                self._read_some(shelves, may_go_on)
        except Exception:
            self._file = self._edition = None
            raise
        return not self._backlog

    def _take_stock(self, shelves: dict[int, Collection]) -> None:
        """Start afresh if the team has changed, or the index has been lost or replaced."""
        file = signature(self._index.path)
        if file and file == self._file and shelves is self._known:
            return
        edition = self._index.edition()
        if edition != self._edition or shelves is not self._known:
            self._listings.clear()
            self._backlog.clear()
            for key in self._index.shelves() - shelves.keys():
                self._queue(key, [(_GONE, path) for path in self._index.stamps(key)])
        self._file, self._edition, self._known = file, edition, shelves

    def _compare(self, shelf: Collection) -> None:
        stamps = shelf.stamps()
        listing = hash(frozenset(stamps.items()))
        if listing != self._listings.get(shelf.key):
            stored = self._index.stamps(shelf.key)
            changed = [(stamp, path) for path, stamp in stamps.items() if stored.get(path) != stamp]
            self._queue(shelf.key, sorted(changed) + [(_GONE, path) for path in stored.keys() - stamps.keys()])
            self._listings[shelf.key] = listing

    def _queue(self, key: int, work: list[tuple[str, str]]) -> None:
        if work:
            self._backlog[key] = work
        else:
            self._backlog.pop(key, None)

    def _read_some(self, shelves: dict[int, Collection], may_go_on: Callable[[], bool]) -> None:
        readings, size = list[FileItems](), 0
        while self._backlog and size < _ITEMS_A_COMMIT and (may_go_on() or not readings):
            key = max(self._backlog, key=lambda key: self._backlog[key][-1])
            stamp, path = self._backlog[key].pop()
            self._queue(key, self._backlog[key])
            readings.append(FileItems(key, path) if stamp == _GONE else shelves[key].read(path, stamp))
            size += len(readings[-1].items) + 4
        # A process with other settings may count on a shelf that we have no use for.
        self._index.store(readings, new_edition=any(reading.shelf not in shelves for reading in readings))
