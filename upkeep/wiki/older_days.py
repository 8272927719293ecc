"""Older days that have been read and wait on disk to be stored, since years of them would not fit in memory."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from upkeep.spool import Span, Spool
from upkeep.wiki.store import DayFacts


class OlderDays:
    """Batches of days, by agent. Each agent's thread adds its own."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._batches = defaultdict[str, list[tuple[Span, int]]](list)
        """Each with its number of days."""
        self._links = defaultdict[str, dict[str, None]](dict)
        self.agents: list[str] = []

    def add(self, agent: str, readings: Sequence[DayFacts]) -> None:
        self._batches[agent].append((self._spool.add(zlib.compress(pickle.dumps(readings), 1)), len(readings)))
        self._links[agent] |= dict.fromkeys(link for one in readings for fact in one.facts for link in fact.links)

    def keep_only(self, agents: Collection[str]) -> None:
        """Pass those whose notes were read without a failure. What others added is ignored."""
        self.agents = [agent for agent in agents if self.days_of(agent)]

    @property
    def links(self) -> list[str]:
        return [link for agent in self.agents for link in self._links[agent]]

    def days_of(self, agent: str) -> int:
        return sum(days for _, days in self._batches[agent])

    def batches_of(self, agent: str) -> Iterator[list[DayFacts]]:
        return (pickle.loads(zlib.decompress(self._spool.read(span))) for span, _ in self._batches[agent])
