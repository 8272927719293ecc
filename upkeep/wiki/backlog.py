"""Older days that have been read and wait on disk to be stored, since years of them would not fit in memory."""

import pickle
import threading
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from upkeep.wiki.store import DayFacts


class _Batch(NamedTuple):
    start: int
    size: int
    days: int


class Backlog:
    """Batches of days, by agent, in a file with no name that only this process can read. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._file: IO[bytes] | None = None
        self._batches = defaultdict[str, list[_Batch]](list)
        self._links = defaultdict[str, dict[str, None]](dict)
        self._size = 0
        self.agents: list[str] = []

    def add(self, agent: str, readings: Sequence[DayFacts]) -> None:
        packed = zlib.compress(pickle.dumps(readings), 1)
        links = dict.fromkeys(link for reading in readings for fact in reading.facts for link in fact.links)
        with self._lock:
            self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.seek(self._size)
            self._file.write(packed)
            self._file.flush()
            self._batches[agent].append(_Batch(self._size, len(packed), len(readings)))
            self._links[agent] |= links
            self._size += len(packed)

    def keep_only(self, agents: Collection[str]) -> None:
        """Names those whose notes were read without a failure. What others added is passed over."""
        self.agents = [agent for agent in agents if self.days_of(agent)]

    @property
    def links(self) -> list[str]:
        return [link for agent in self.agents for link in self._links[agent]]

    def days_of(self, agent: str) -> int:
        return sum(batch.days for batch in self._batches[agent])

    def batches_of(self, agent: str) -> Iterator[list[DayFacts]]:
        for start, size, _ in self._batches[agent]:
            with self._lock:
                assert self._file
                self._file.seek(start)
                packed = self._file.read(size)
            yield pickle.loads(zlib.decompress(packed))

    def close(self) -> None:
        with self._lock, suppress(OSError):
            if self._file:
                self._file.close()
