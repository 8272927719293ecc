"""Runs a query with its filters, and keeps what is relevant."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from knowledge.recall.collections import BRIEFING, FolderCollection, RuleCollection
from knowledge.recall.matching import IndexRow, IndexScope, Match, Matcher
from knowledge.recall.passages import Passage, passages
from knowledge.recall.query import Query
from knowledge.recall.terms import query_terms
from knowledge.recall.view import Hit, View
from relay.nlp.day_ranges import DayRange, speaks_of
from relay.nlp.folding import folded

_MIN_SCORE_RATIO = 0.25
"""Of the best match's."""
_MIN_QUERY_SHARE = 0.15
_FULL_QUERY_SHARE = 0.8
_MAX_OTHER_DAYS_ITEMS = 30


@dataclass(frozen=True)
class Search:
    view: View
    query: Query
    literally: bool = True
    """Whether a query of nothing but stop words is searched for."""

    def matches(
        self, db: sqlite3.Connection, wanted: int, similarity: Callable[[], Mapping[int, float]]
    ) -> list[Match]:
        """The best first. Only `passages` says which of them may be shown."""
        query, everyone = self.query, list(self.view.collections)
        theirs = [key for key in everyone if self._may_be_theirs(key)]

        def find(words: str, collections: Sequence[int]) -> list[Match]:
            found = Matcher(IndexScope(db, collections, query.days), words, literally=self.literally)
            matches = found.matches(wanted, similarity)
            if days := query.days:  # What happened on a day is often noted later, and what is planned, earlier.
                others = Matcher(IndexScope(db, collections), words, literally=self.literally).matches(
                    wanted, similarity
                )
                matches += (one for one in others[:_MAX_OTHER_DAYS_ITEMS] if _is_about(one.row, days))
            return matches

        if query.words or not (query.days or query.agents):
            matches = find(query.words, theirs)
        else:
            # The top of each day's file, so that one long day does not fill a week's list.
            rows = sorted(IndexScope(db, theirs, query.days).newest(), key=lambda row: row.day, reverse=True)
            rows.sort(key=lambda row: row.position if query.days else 0)
            matches = [Match(row, query_share=1.0) for row in rows]
        if query.agents:
            matches = [one for one in matches if self._is_theirs(one.row)]
        if query.agents and (not query.is_sure_of_agents or (query.words and not matches)):
            name = set(query_terms(query.text)).difference(query_terms(query.words))
            is_answered = query.is_sure_of_agents or any(one.query_share >= _FULL_QUERY_SHARE for one in matches)
            matches += (one for one in find(query.text, everyone) if not is_answered or name < one.shared)
        return sorted(matches, key=lambda match: match.score, reverse=True)

    def passages(self, matches: Sequence[Match]) -> Iterator[Passage]:
        """A briefing only repeats the notes, so it is shown when nothing else is."""
        relevant = [one for one in matches if one.query_share >= _MIN_QUERY_SHARE or one.words >= 2 or one.similarity]
        hit_of = cache(self._hit)
        for are_briefings in (False, True):
            chosen = [one for one in relevant if (self._kind(one.row) == BRIEFING) == are_briefings]
            if best := next((one for one in chosen if hit_of(one.row)), None):
                close = [one for one in chosen if one.score >= _MIN_SCORE_RATIO * best.score]
                return (one for found in passages(close, hit_of) if (one := self._checked(found)))
        return iter(())

    def _checked(self, passage: Passage) -> Passage | None:
        """Lines that pass one by one may repeat a private rule together."""
        if not (passage.is_joined and self.view.repeats_a_private_rule(passage.hit.text)):
            return passage
        return replace(passage, hit=replace(passage.hit, withheld_from_models=True)) if self.view.is_owners else None

    def _hit(self, row: IndexRow) -> Hit | None:
        hit, days = self.view.hit(row), self.query.days
        return None if hit and days and hit.kind == RuleCollection.kind and hit.date not in days else hit

    def _kind(self, row: IndexRow) -> str:
        return self.view.collections[row.collection].kind

    def _may_be_theirs(self, key: int) -> bool:
        collection, agents = self.view.collections[key], self.query.agents
        return not (agents and isinstance(collection, FolderCollection) and agents.isdisjoint(collection.agents))

    def _is_theirs(self, row: IndexRow) -> bool:
        if isinstance(self.view.collections[row.collection], FolderCollection):
            return True
        hit = self.view.hit(row)
        return bool(hit and self.query.agents.intersection(hit.agents))


def _is_about(row: IndexRow, days: DayRange) -> bool:
    if not (row.day and row.is_dated) or (day := date.fromisoformat(row.day)) in days:
        return False
    return speaks_of(folded(row.text), day, days)
