"""Removes repeated items, keeping each as it stood at the end of the day."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache

from knowledge.notes.asks import matter_of
from knowledge.notes.cues import StateCue
from knowledge.notes.labels import Role
from knowledge.notes.lexicon import are_alike, content_terms
from knowledge.notes.model import ItemKind, NoteItem
from knowledge.notes.ranking import RankedStatement

_MIN_LOG_LINES = 5
_LOOKAHEAD_ITEMS = 100
_MIN_OVERLAP_RATIO = 0.6
_CLOCK = re.compile(r"[0-9][0-9]?:[0-9:]{2,5}(?: ?[AaPp][Mm])?")
_DIGITS = re.compile(r"\d+")


def without_repeats(statements: list[RankedStatement]) -> list[NoteItem]:
    """`statements` are in the order they were written."""
    distinct = _distinct(statements)
    items = []
    for index, ranked in enumerate(distinct):
        item = ranked.item
        later = distinct[index + 1 : index + _LOOKAHEAD_ITEMS] if item.blocks or item.kind is ItemKind.problem else []
        if later and item.kind is ItemKind.problem and _is_superseded(ranked, later):
            item = replace(item, kind=ItemKind.note, weight=0, blocks=False, quoted_as=None)
        elif item.blocks and (_is_superseded(ranked, later) or any(_asks_again(other, ranked) for other in later)):
            item = replace(item, blocks=False)
        items.append(item)
    return items


def _distinct(statements: list[RankedStatement]) -> list[RankedStatement]:
    keys = [_key(ranked.item) for ranked in statements]
    shapes = [_DIGITS.sub("", key) for key in keys]
    counts = Counter(shapes)
    kept: dict[str, RankedStatement] = {}
    for ranked, key, shape in zip(statements, keys, shapes, strict=True):
        # In a periodic job's log only the counters change, and the last line is the current one.
        is_log = counts[shape] >= _MIN_LOG_LINES and _is_timed(ranked)
        key = shape if is_log else key
        earlier = kept.get(key)
        if not earlier or is_log or ranked.item.kind not in (ItemKind.note, earlier.item.kind):
            kept.pop(key, None)
            kept[key] = ranked
    return list(kept.values())


def _key(item: NoteItem) -> str:
    timeless = item.text if item.kind is ItemKind.todo or ":" not in item.text else _CLOCK.sub("", item.text)
    return timeless.replace(" ", "").rstrip(".;!。；！").lower()


def _is_timed(ranked: RankedStatement) -> bool:
    entry, section = ranked.statement.entry, ranked.statement.scope.section
    return bool(entry.stamp or _CLOCK.search(entry.text) or (section and section.stamp and len(section.children) < 3))


def _is_superseded(problem: RankedStatement, later: list[RankedStatement]) -> bool:
    """A problem from the morning is no alarm if it was fixed, or raised again, further down."""
    terms = _terms(problem.words)
    needed = max(2, _MIN_OVERLAP_RATIO * len(terms))
    return any(_can_supersede(other, problem) and len(terms & _terms(other.item.text)) >= needed for other in later)


def _asks_again(other: RankedStatement, ask: RankedStatement) -> bool:
    is_elsewhere = other.statement.scope.section is not ask.statement.scope.section
    return other.item.blocks and is_elsewhere and are_alike(matter_of(other.item.text), matter_of(ask.item.text))


def _can_supersede(other: RankedStatement, problem: RankedStatement) -> bool:
    scope = other.statement.scope
    if other.item.kind is ItemKind.done:
        fixes = scope.role is Role.fix or StateCue.fixed in other.statement.entry.cues
        elsewhere = scope.section is not problem.statement.scope.section
        return fixes or (elsewhere and problem.statement.scope.role is not Role.blocker)
    # Neighbours in one list are different problems, however alike.
    return other.item.kind is ItemKind.problem and scope.section is not problem.statement.scope.section


@lru_cache(maxsize=2 * _LOOKAHEAD_ITEMS)
def _terms(text: str) -> frozenset[str]:
    timeless = _CLOCK.sub("", text[:200])
    return frozenset(content_terms(timeless).union(_DIGITS.findall(timeless)))
