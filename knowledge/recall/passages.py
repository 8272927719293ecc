"""Turns ranked matches into passages: each fact once, together with the lines of its section that match too."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from knowledge.notes.citations import without_citations
from knowledge.recall.matching import IndexRow, Match
from knowledge.recall.terms import literal_terms, query_terms
from knowledge.recall.view import Hit
from relay.base import compiled
from relay.nlp.folding import folded

MAX_PASSAGE_CHARS = 500

_MIN_SHARED_TERMS_RATIO = 0.9
_MIN_SENTENCE_TERMS = 5
# A distilled entry or a wiki page adds this, and a citation, to its copy of a note.
_LEADING_DAY = r"^\d{4}-\d\d-\d\d:? "
_DECISIVE = r"(?a)[0-9]+(?:[.,:][0-9]+)*|\b(?:no|not|never|(?:do|did|does|is|was|ca|wo)nt)\b|[不没未别]"


@dataclass(frozen=True)
class Passage:
    hit: Hit
    match: Match
    """The best of its lines."""
    is_joined: bool


def passages(matches: Sequence[Match], hit_of: Callable[[IndexRow], Hit | None]) -> Iterator[Passage]:
    """In the order of `matches`. Each line is put to `hit_of` alone, so none is shown for its neighbour's sake."""
    told, used, files = list[_Gist](), set[int](), defaultdict[tuple[int, str], list[IndexRow]](list)
    for match in matches:
        files[match.row.collection, match.row.path].append(match.row)
    for match in matches:
        best = match.row
        if best.id in used or not (hit := hit_of(best)) or any(map((gist := _gist(best)).is_in, told)):
            continue
        lines, room = {best: hit}, MAX_PASSAGE_CHARS - len(hit.text)
        file = files[best.collection, best.path]
        for row in (row for row in file if row.id not in used and _belong_together(best, row)):
            if row != best and len(_own(row)) < room and (other := hit_of(row)):
                lines[row] = other
                told.append(_gist(row))
                room -= len(_own(row)) + 2
        used.update(row.id for row in lines)
        used.update(row.id for row in file if _is_shown_above(best, row))
        told.append(gist)
        yield Passage(_joined(hit, lines) if len(lines) > 1 else hit, match, len(lines) > 1)


def _belong_together(best: IndexRow, other: IndexRow) -> bool:
    is_sibling = bool(best.topic) and (other.parent, other.topic) == (best.parent, best.topic)
    return is_sibling or other.parent == best.line > 0


def _is_shown_above(best: IndexRow, other: IndexRow) -> bool:
    return other.line == best.parent and _own(other) in best.topic


def _joined(best: Hit, lines: dict[IndexRow, Hit]) -> Hit:
    """The topic once, and then the lines in their order."""
    first, *rest = sorted(lines, key=lambda row: row.position)
    later = (lines[row].text.split(" · ", row.topic.count(" · "))[-1] for row in rest)
    return replace(
        best,
        text=" | ".join([lines[first].text, *later]),
        withheld_from_models=any(hit.withheld_from_models for hit in lines.values()),
        written_from=frozenset().union(*(hit.written_from for hit in lines.values())),
    )


@dataclass(frozen=True)
class _Gist:
    terms: frozenset[str]
    topic: frozenset[str]
    decisive: frozenset[str]
    """Its numbers and negations."""

    def is_in(self, other: "_Gist") -> bool:
        """A few words under another topic are another fact, but a sentence stands without its topic."""
        mine = self.terms if len(self.terms) >= _MIN_SENTENCE_TERMS else self.terms | self.topic
        shared = len(mine) - len(mine - other.terms - other.topic)
        return shared >= _MIN_SHARED_TERMS_RATIO * len(mine) and self.decisive == other.decisive


def _own(row: IndexRow) -> str:
    return row.text.removeprefix(row.topic)


def _gist(row: IndexRow) -> _Gist:
    text = folded(without_citations(compiled(_LEADING_DAY).sub(" ", _own(row))))
    topic = query_terms(row.topic, literally=True) if row.topic else ()
    return _Gist(frozenset(literal_terms(text)), frozenset(topic), frozenset(compiled(_DECISIVE).findall(text)))
