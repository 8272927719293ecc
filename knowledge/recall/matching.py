"""Finds the items that share words or meaning with a query, and ranks them."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from knowledge.recall.terms import is_unspaced, query_terms
from relay.nlp.day_ranges import DayRange

_MAX_TERMS = 64
_MAX_FILTER_TERMS = 24
_MAX_SCORED_ITEMS = 1_500
_SHORTLIST_ITEMS = 100
_ITEMS_READ_IN_CONTEXT = 40
_NEIGHBOUR_CREDIT = {-2: 0.4, -1: 0.6, 1: 0.4, 2: 0.3}
"""What a word counts for when it is not in the item, but that many items from it."""
_CHARACTER_WORDS = 0.15
_RARITY_POWER = 0.7
_MAX_BONUS = 0.2
_FULL_LENGTH_WORDS = 30
_LENGTH_IF_ASCII = {True: 1.0, False: 0.3}
"""What a term adds to an item's length. Chinese has about three terms a word."""
_ROW = """json_array(
    id, shelf, digest, path, text, items.terms, line, position, day, dated, whole, topic, parent, private
)"""
# A rule has no day here.
_VISIBLE = """+shelf IN (SELECT value FROM json_each(:collections))
    AND (:first IS NULL OR day = '' OR (dated AND day BETWEEN :first AND :last))"""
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
_NEWEST = f"""
WITH newest AS (SELECT id FROM items WHERE dated AND {_VISIBLE} ORDER BY id DESC LIMIT :scored)
SELECT json_group_array({_ROW}) FROM newest CROSS JOIN items USING (id)"""
_BETWEEN = f"""
SELECT json_group_array({_ROW}) FROM items
WHERE shelf IN (SELECT value FROM json_each(:collections)) AND path = :path AND line BETWEEN :start AND :end"""
_NEIGHBOURS = f"""
WITH near AS (
    SELECT DISTINCT other.id FROM json_each(:ids) CROSS JOIN items AS one ON one.id = value CROSS JOIN items AS other
    ON (other.shelf, other.path) = (one.shelf, one.path)
    AND other.position BETWEEN one.position - 2 AND one.position + 2
    WHERE +other.id NOT IN (SELECT value FROM json_each(:known))
)
SELECT json_group_array({_ROW}) FROM near CROSS JOIN items USING (id) WHERE {_VISIBLE}"""


class IndexRow(NamedTuple):
    id: int
    collection: int
    digest: int
    path: str
    text: str
    terms: str
    line: int
    position: int
    day: str
    is_dated: bool
    whole: str
    topic: str
    parent: int
    private: bool


class Match(NamedTuple):
    row: IndexRow
    score: float = 1.0
    shared: frozenset[str] = frozenset()
    """The query's terms that it has."""
    words: float = 0.0
    """How many words those make."""
    query_share: float = 0.0
    """Their share of the query, where a rare word counts for more."""
    item_share: float = 0.0
    """Their share of the item."""
    rarity: float = 0.0
    """How unlikely an item is to have them all by chance: at 1, one item in the index would."""
    similarity: float = 0.0
    """Semantic similarity: 0 is no closer than the usual item, and 1 is the same."""


class _Overlap(NamedTuple):
    """What an item has in common with a query. Many items have the same."""

    terms: frozenset[str]
    """With the single characters, which only help to rank."""
    shared: frozenset[str]
    rank: float
    words: float
    weight: float


class IndexScope:
    """The part of the index that a search may see: some collections, and perhaps only some days."""

    def __init__(self, db: sqlite3.Connection, collections: Sequence[int], days: DayRange | None = None) -> None:
        self._db = db
        first, last = (str(days.first), str(days.last)) if days else (None, None)
        self._limits = {"collections": json.dumps(collections), "first": first, "last": last}

    def newest(self) -> list[IndexRow]:
        return self.rows(_NEWEST, scored=_MAX_SCORED_ITEMS)

    def between(self, path: str, start: int, end: int) -> list[IndexRow]:
        """The items on these lines of a file, in order."""
        return sorted(self.rows(_BETWEEN, path=path, start=start, end=end), key=lambda row: row.position)

    def neighbours(self, ids: Sequence[int], known: Sequence[int], terms: Collection[str]) -> list[IndexRow]:
        """The items near these, less the `known` ones. Given `terms`, it may leave out those that have none."""
        named = {f"term{at}": term for at, term in enumerate(terms)} if len(terms) <= _MAX_FILTER_TERMS else {}
        has_one = " OR ".join(f"instr(terms, :{name})" for name in named) or "1"
        return self.rows(f"{_NEIGHBOURS} AND ({has_one})", ids=json.dumps(ids), known=json.dumps(known), **named)

    def rows(self, statement: str, **parameters: object) -> list[IndexRow]:
        return list(map(IndexRow._make, self.value(statement, parameters | self._limits)))

    def value(self, statement: str, parameters: Sequence[str] | Mapping[str, object]) -> Any:
        return json.loads(self._db.execute(statement, parameters).fetchone()[0])


class Matcher:
    """Runs one query against the index."""

    def __init__(self, scope: IndexScope, query: str, *, literally: bool) -> None:
        self._scope = scope
        asked = query_terms(query)
        # A short query may be a word like 目的 or "will", which in a sentence would be filler.
        if literally and len(whole := query_terms(query, literally=True)) <= (2 if asked else _MAX_TERMS):
            asked = whole
        asked = asked if len(asked) <= _MAX_TERMS else asked[: _MAX_TERMS // 2] + asked[-_MAX_TERMS // 2 :]
        # 喝水 shares a character with 水分. That finds nothing, but helps to rank.
        chars = sorted({char for term in asked if is_unspaced(term) for char in term}.difference(asked))
        size, counts = scope.value(_COUNTS, [json.dumps(asked + chars, ensure_ascii=False)])
        self._counts = {term: counts[term] for term in asked if term in counts}
        self._words = {term: _words_in(term, known=term in counts) for term in asked}
        rarity = {term: math.log(2 + size / counts.get(term, 1)) for term in asked + chars}
        self._weights = {term: words * rarity[term] for term, words in self._words.items()}
        self._ranking = {
            term: self._words.get(term, _CHARACTER_WORDS) * rarity[term] ** _RARITY_POWER for term in rarity
        }
        self._pairs = [f" {one} {other} " for one, other in pairwise(asked) if not is_unspaced(one)]
        self._whole_weight, self._whole_ranking = sum(self._weights.values()) or 1, sum(self._ranking.values()) or 1
        self._unique = math.log(2 + size)

    def matches(self, wanted: int, similarity: Callable[[], Mapping[int, float]]) -> list[Match]:
        """The best first, and of equals the newest. The lines around an item count for it too."""
        rows, similar = {row.id: row for row in self._by_words(wanted)}, similarity()
        if similar:
            rows |= {row.id: row for row in self._scope.rows(_BY_DIGEST, digests=json.dumps(list(similar)))}
        ranked, overlap_of = frozenset(self._ranking), cache(self._overlap)
        overlaps = {number: overlap_of(ranked.intersection(row.terms.split())) for number, row in rows.items()}
        best = sorted([(overlap.rank, number) for number, overlap in overlaps.items()])[-_ITEMS_READ_IN_CONTEXT:]
        for row in self._scope.neighbours([number for _, number in best], list(rows), () if similar else ranked):
            rows[row.id], overlaps[row.id] = row, overlap_of(ranked.intersection(row.terms.split()))
        files = defaultdict[tuple[int, str], dict[int, tuple[IndexRow, _Overlap]]](dict)
        for row, overlap in zip(rows.values(), overlaps.values(), strict=True):
            if overlap.terms or row.digest in similar:
                files[row.collection, row.path][row.position] = row, overlap
        matches = [
            self._match(row, overlap, _credit(row, overlap, file), similar.get(row.digest, 0.0))
            for file in files.values()
            for row, overlap in file.values()
            if overlap.shared or row.digest in similar
        ]
        return sorted(matches, key=attrgetter("score", "row.id"), reverse=True)

    def _overlap(self, terms: frozenset[str]) -> _Overlap:
        shared = terms.intersection(self._words)
        return _Overlap(
            terms,
            shared,
            rank=math.fsum(map(self._ranking.__getitem__, terms)),
            words=math.fsum(map(self._words.__getitem__, shared)),
            weight=math.fsum(map(self._weights.__getitem__, shared)),
        )

    def _match(self, row: IndexRow, overlap: _Overlap, credit: Mapping[str, float], similarity: float) -> Match:
        terms, shared, rank, words, weight = overlap
        if credit:
            borrowed = [self._ranking[term] * part for term, part in credit.items()]
            rank = math.fsum([*map(self._ranking.__getitem__, terms), *borrowed])
        length, in_order = _length(row.terms), 0.0
        if self._pairs and len(shared) > 1:
            in_order = sum(map(f" {row.terms} ".__contains__, self._pairs)) / len(self._pairs)
        # A line that only repeats the query answers nothing.
        substance = min(1.0, (length - words) / _FULL_LENGTH_WORDS)
        # Squared, so that meaning outranks a stray shared word but not a match of most of them.
        score = (rank / self._whole_ranking) ** 2 * (1 + _MAX_BONUS * (substance + in_order)) + similarity
        query_share, item_share = weight / self._whole_weight, min(1.0, words / max(length, 1))
        return Match(row, score, shared, words, query_share, item_share, weight / self._unique, similarity)

    def _by_words(self, wanted: int) -> list[IndexRow]:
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

    def _matching(self, words: str, wanted: int) -> list[IndexRow]:
        shortlist = max(_SHORTLIST_ITEMS, 2 * wanted)
        return self._scope.rows(_BY_WORDS, words=words, scored=_MAX_SCORED_ITEMS, wanted=shortlist)


def _credit(row: IndexRow, own: _Overlap, file: Mapping[int, tuple[IndexRow, _Overlap]]) -> dict[str, float]:
    """What each term counts for that the item lacks and its neighbours have. `file` is by position."""
    credit: dict[str, float] = {}
    for step, part in _NEIGHBOUR_CREDIT.items():
        if row.position + step in file:
            other, theirs = file[row.position + step]
            if theirs is not own and row.parent in (other.parent, other.line):
                for term in theirs.terms - own.terms:
                    credit[term] = max(credit.get(term, 0.0), part)
    return credit


def _length(terms: str) -> float:
    """In words."""
    if terms.isascii():
        return len(terms.split())
    return sum(map(_LENGTH_IF_ASCII.__getitem__, map(str.isascii, terms.split())))


def _words_in(term: str, *, known: bool) -> float:
    """Pairs of characters overlap, and one that no item has is most often the seam between two words."""
    if not is_unspaced(term):
        return 1.0
    return 0.8 if known and len(term) == 2 else 0.4


def _joined(terms: Sequence[str], operator: str) -> str:
    """Terms are letters and digits only, so in quotes none can be read as syntax."""
    return f" {operator} ".join(f'"{term}"' for term in terms)
