"""Groups the team's entries that are about the same thing."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from knowledge.learnings.entries import LearningEntry
from knowledge.learnings.folder import FEATURE_REQUESTS
from relay.agents.team import Agent
from relay.nlp.similarity import NEAR_IDENTICAL, similarity, terms
from relay.rules.rule import fingerprint

_MIN_OCCURRENCES = 3

_MAX_COMPARED_TEXTS = 50
_SUMMARY_STOP_WORDS = "user corrected correction feedback 用户纠正 用户反馈"


class Occurrence(NamedTuple):
    agent: Agent
    entry: LearningEntry

    @property
    def is_correction(self) -> bool:
        return self.entry.credits_user and self.entry.file != FEATURE_REQUESTS

    @property
    def hashes(self) -> set[str]:
        """Hashes that identify it later, whatever becomes of its id, status or place."""
        names = (self.entry.pattern_key, fingerprint(self.entry.summary + self.entry.action))
        return {hashlib.sha256(name.encode()).hexdigest()[:12] for name in names if name}


@dataclass(frozen=True)
class Pattern:
    """Entries, from any agents, that are about the same thing."""

    occurrences: Sequence[Occurrence]
    """Corrections first, then the newest."""

    @property
    def times(self) -> int:
        """An agent's recurrence count is a running total, which includes its other entries on the matter."""
        counts: dict[Agent, list[int]] = defaultdict(list)
        for agent, entry in self.occurrences:
            counts[agent].append(entry.recurrences)
        return sum(max(len(own), *own) for own in counts.values())

    @property
    def deserves_a_rule(self) -> bool:
        return self.occurrences[0].is_correction or self.times >= _MIN_OCCURRENCES


def patterns_in(occurrences: Sequence[Occurrence]) -> list[Pattern]:
    """The most often seen first."""
    ordered = sorted(occurrences, key=lambda one: (one.is_correction, one.entry.logged or date.min), reverse=True)
    parents = list(range(len(ordered)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for one, other in _links([occurrence.entry for occurrence in ordered]):
        parents[root(one)] = root(other)
    groups: dict[int, list[Occurrence]] = defaultdict(list)
    for index, occurrence in enumerate(ordered):
        groups[root(index)].append(occurrence)
    return sorted(map(Pattern, groups.values()), key=lambda pattern: -pattern.times)


def _links(entries: Sequence[LearningEntry]) -> Iterator[tuple[int, int]]:
    first_with_key: dict[str, int] = {}
    for index, entry in enumerate(entries):
        if entry.pattern_key:
            yield index, first_with_key.setdefault(entry.pattern_key, index)
    common = terms(_SUMMARY_STOP_WORDS)
    yield from _near_identical([terms(entry.summary) - common for entry in entries])
    yield from _near_identical([terms(entry.action) for entry in entries])


def _near_identical(texts: Sequence[frozenset[str]]) -> Iterator[tuple[int, int]]:
    """Two such texts must share one of their rarest terms, so few pairs need comparing."""
    frequency = Counter(term for text in texts for term in text)
    holders: dict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        if len(text) < 2:  # "Timeout" or "Retry" says too little to tell.
            continue
        may_differ = int(len(text) * (1 - NEAR_IDENTICAL**2))
        rarest = sorted(text, key=lambda term: (frequency[term], term))[: may_differ + 1]
        for other in {other for term in rarest for other in holders[term][-_MAX_COMPARED_TEXTS:]}:
            if similarity(text, texts[other]) >= NEAR_IDENTICAL:
                yield index, other
        for term in rarest:
            holders[term].append(index)
