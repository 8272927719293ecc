"""Finds the items that share words or meaning with a query, and ranks them."""

import json
import math
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from knowledge.recall.terms import is_unspaced, query_terms

_MAX_TERMS = 64
_MAX_SCORED_ITEMS = 1_500
_SHORTLIST_ITEMS = 100
_ROW = "json_array(id, shelf, digest, path, line, day, text, whole, items.terms)"
_VISIBLE = "+shelf IN (SELECT value FROM json_each(:collections))"
# Each answer is one JSON value: row by row, a thread gives up the interpreter and must wait for it again.
_COUNTS = """
SELECT json_array(
    (SELECT items FROM size),
    json((SELECT json_group_object(term, doc) FROM json_each(?) CROSS JOIN vocabulary ON term = value))
)"""
_BY_WORDS = f"""
WITH newest AS (
    SELECT id, shelf, digest, rank FROM words CROSS JOIN items ON id = words.rowid
    WHERE words MATCH :words AND {_VISIBLE} ORDER BY words.rowid DESC LIMIT :scored
), best AS (SELECT max(id) AS id, rank FROM newest GROUP BY shelf, digest ORDER BY rank, id DESC LIMIT :wanted)
SELECT json_group_array({_ROW}) FROM best CROSS JOIN items USING (id)"""
_BY_DIGEST = f"""
WITH newest AS (
    SELECT max(id) AS id FROM items
    WHERE digest IN (SELECT value FROM json_each(:digests)) AND {_VISIBLE} GROUP BY digest, shelf
)
SELECT json_group_array({_ROW}) FROM newest CROSS JOIN items USING (id)"""


class IndexRow(NamedTuple):
    id: int
    collection: int
    digest: int
    path: str
    line: int
    day: str
    text: str
    whole: str
    terms: str


@dataclass(frozen=True)
class Match:
    row: IndexRow
    words: float
    """How many of the query's words it has."""
    query_share: float
    """Their share of the query, where a rare word counts for more."""
    item_share: float
    """Their share of the item."""
    similarity: float
    """Semantic similarity: 0 is no closer than the usual item, and 1 is the same."""

    @property
    def score(self) -> float:
        """Squared, so that meaning outranks a stray shared word but not a match of most of them."""
        return self.query_share**2 * (1 + 0.2 * self.item_share) + self.similarity


class Matcher:
    """Runs one query against the index."""

    def __init__(self, db: sqlite3.Connection, query: str, collections: Sequence[int], *, literally: bool) -> None:
        self._db, self._collections = db, json.dumps(collections)
        asked = query_terms(query)
        # A short query may be a word like 目的 or "will", which in a sentence would be filler.
        if literally and len(whole := query_terms(query, literally=True)) <= (2 if asked else _MAX_TERMS):
            asked = whole
        asked = asked if len(asked) <= _MAX_TERMS else asked[: _MAX_TERMS // 2] + asked[-_MAX_TERMS // 2 :]
        size, self._counts = self._value(_COUNTS, [json.dumps(asked, ensure_ascii=False)])
        self._words = {term: _words_in(term, known=term in self._counts) for term in asked}
        self._weights = {
            term: words * math.log(2 + size / self._counts.get(term, 1)) for term, words in self._words.items()
        }

    def by_words(self, wanted: int) -> list[IndexRow]:
        """Scoring costs by the match, so the rarest terms choose the shortlist, and then all of them rank it."""
        known = sorted(self._counts, key=self._counts.__getitem__)
        rare, matches = list[str](), 0
        for term in known:
            matches += self._counts[term]
            if rare and matches > _MAX_SCORED_ITEMS:
                break
            rare.append(term)
        rows = self._matching(_joined(rare, "OR"), wanted) if rare else []
        if len(rare) < len(known):
            common = known[len(rare) :]
            if len(rows) >= _SHORTLIST_ITEMS:  # Some were left out, and the other terms say which deserved better.
                rows += self._matching(f"({_joined(rare, 'OR')}) AND ({_joined(common[:3], 'OR')})", wanted)
            rows += self._matching(_joined(known, "AND"), wanted)
            if len(rows) < wanted:
                rows += self._matching(_joined(common[:3], "OR"), wanted)
        return rows

    def by_digest(self, digests: Sequence[int]) -> list[IndexRow]:
        return self._rows(_BY_DIGEST, digests=json.dumps(digests)) if digests else []

    def ranked(self, rows: Sequence[IndexRow], similarity: Mapping[int, float]) -> list[Match]:
        """The best first, and of equals the newest."""
        whole = sum(self._weights.values()) or 1.0
        matches = []
        for row in set(rows):
            own = row.terms.split()
            shared = sorted(self._words.keys() & own)
            words, weight = sum(self._words[term] for term in shared), sum(self._weights[term] for term in shared)
            length = len(own) if row.terms.isascii() else sum(1 if term.isascii() else 0.3 for term in own)
            item_share = min(1.0, words / max(length, 1))
            matches.append(Match(row, words, weight / whole, item_share, similarity.get(row.digest, 0.0)))
        return sorted(matches, key=lambda match: (match.score, match.row.id), reverse=True)

    def _matching(self, words: str, wanted: int) -> list[IndexRow]:
        return self._rows(_BY_WORDS, words=words, scored=_MAX_SCORED_ITEMS, wanted=max(_SHORTLIST_ITEMS, 2 * wanted))

    def _rows(self, statement: str, **parameters: object) -> list[IndexRow]:
        return [IndexRow(*row) for row in self._value(statement, {**parameters, "collections": self._collections})]

    def _value(self, statement: str, parameters: Sequence[str] | Mapping[str, object]) -> Any:
        return json.loads(self._db.execute(statement, parameters).fetchone()[0])


def _words_in(term: str, *, known: bool) -> float:
    """Pairs of characters overlap, and one that no item has is most often the seam between two words."""
    if not is_unspaced(term):
        return 1.0
    return 0.8 if known and len(term) == 2 else 0.4


def _joined(terms: Sequence[str], operator: str) -> str:
    """Terms are letters and digits only, so in quotes none can be read as syntax."""
    return f" {operator} ".join(f'"{term}"' for term in terms)
