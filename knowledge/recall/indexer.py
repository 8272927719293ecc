"""Keeps the index in step with the collections, a little at a time."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from heapq import merge
from itertools import count, repeat

from knowledge.recall.collections import Collection, ItemSource, changed_collections, collections_of
from knowledge.recall.index import FileItems, Index, IndexDiscarded
from knowledge.recall.progress import Progress
from knowledge.recall.time_budget import TimeBudget
from relay.agents.team import Agent
from relay.base.priority import priority
from relay.context import Context
from relay.files.signature import Signature, signature

_MANY_FILES = 300
_GONE = "~"  # Sorts after every stamp, so removals come first.

Reporter = Callable[[Progress], None]


class Indexer:
    """Finds the files that have changed, and indexes them for as long as its caller allows."""

    def __init__(self, context: Context, index: Index, sources: Sequence[ItemSource]) -> None:
        self._context, self._index, self._sources = context, index, sources
        self._lock = threading.Lock()
        self._team: tuple[tuple[Agent, ...], dict[int, Collection]] | None = None
        self._known: dict[int, Collection] = {}
        self._file: Signature | None = None
        self._generation: int | None = None
        self._listings: dict[int, int] = {}
        """The hash of each collection's stamps, as they were when last compared with the index."""
        self._backlog: dict[int, list[tuple[str, str]]] = {}
        """Stamps and paths to be read, by collection, the newest last."""
        self._done = 0
        """The files read since the backlog was last empty."""
        self._rounds = count()

    @property
    def collections(self) -> dict[int, Collection]:
        agents = self._context.team.agents
        if self._team is None or self._team[0] is not agents:
            self._team = agents, collections_of(self._context, agents, self._sources)
        return self._team[1]

    def update(self, budget: TimeBudget, report: Reporter, *, rescan: bool = False) -> bool:
        """Returns whether all is indexed. `rescan` lists one more collection in turn, for old files edited in place."""
        with self._lock:
            with suppress(IndexDiscarded):
                return self._update(budget, report, rescan)
            return self._update(budget, report, rescan)

    def invalidate(self) -> None:
        with self._lock:
            self._listings.clear()

    def _update(self, budget: TimeBudget, report: Reporter, rescan: bool) -> bool:
        collections = self.collections
        try:
            self._reset_if_stale(collections)
            in_turn = list(collections)[next(self._rounds) % len(collections)] if rescan else None
            changed = changed_collections(self._context.database, collections.values())
            for key, collection in collections.items():
                if key not in self._listings or key == in_turn or key in changed:
                    if not budget.may_continue():
                        return False
                    self._compare(collection)
            self._index_backlog(collections, budget, report)
        except Exception:
            self._file = self._generation = None
            raise
        return not self._backlog

    def _reset_if_stale(self, collections: dict[int, Collection]) -> None:
        """Start afresh if the team has changed, or the index has been lost or replaced."""
        file = signature(self._index.path)
        if file and file == self._file and collections is self._known:
            return
        generation = self._index.generation()
        if generation != self._generation or collections is not self._known:
            self._listings.clear()
            self._backlog.clear()
            self._done = 0
            for key in self._index.collections() - collections.keys():
                self._queue(key, [(_GONE, path) for path in self._index.stamps(key)])
        self._file, self._generation, self._known = file, generation, collections

    def _compare(self, collection: Collection) -> None:
        stamps = collection.stamps()
        listing = hash(frozenset(stamps.items()))
        if listing != self._listings.get(collection.key):
            stored = self._index.stamps(collection.key)
            changed = [(stamp, path) for path, stamp in stamps.items() if stored.get(path) != stamp]
            self._queue(collection.key, sorted(changed) + [(_GONE, path) for path in stored.keys() - stamps.keys()])
            self._listings[collection.key] = listing

    def _queue(self, key: int, work: list[tuple[str, str]]) -> None:
        if work:
            self._backlog[key] = work
        else:
            self._backlog.pop(key, None)

    def _index_backlog(self, collections: dict[int, Collection], budget: TimeBudget, report: Reporter) -> None:
        while self._backlog and budget.may_continue():
            if not self._done and (progress := self._progress()):
                report(progress)
            self._done += self._index_batch(collections, budget)
            if progress := self._progress():
                report(progress)
        if not self._backlog:
            self._done = 0

    def _progress(self) -> Progress | None:
        """None unless there is much to do."""
        total = self._done + sum(map(len, self._backlog.values()))
        return Progress(self._done, total) if total >= _MANY_FILES else None

    def _index_batch(self, collections: dict[int, Collection], budget: TimeBudget) -> int:
        """Takes the newest files first, and returns how many."""
        batch, size = list[FileItems](), 0
        for file in self._read_backlog(collections):
            priority.give_way()
            batch.append(file)
            size += len(file.items) + 4
            if size >= budget.items_per_commit or not budget.may_continue():
                break
        # A process with other settings may count on a collection that we have no use for.
        is_foreign = any(file.collection not in collections for file in batch)
        self._index.store(batch, new_generation=is_foreign)
        return len(batch)

    def _read_backlog(self, collections: dict[int, Collection]) -> Iterator[FileItems]:
        """Each file leaves the backlog as it is read."""
        queues = [zip(reversed(work), repeat(key)) for key, work in self._backlog.items()]
        for (stamp, path), key in merge(*queues, reverse=True):
            self._backlog[key].pop()
            self._queue(key, self._backlog[key])
            yield FileItems(key, path) if stamp == _GONE else collections[key].read(path, stamp)
