"""Tells each thing once, as it stood at the end of the day."""

import re
from collections import Counter
from dataclasses import replace

from briefing.notes.entry import CLOCK
from briefing.notes.extract import Finding
from briefing.notes.model import Item, Kind

_LOG_LENGTH = 5
_LOOKAHEAD = 200
_OVERLAP = 0.6
_NOT_A_WORD = re.compile(r"\W+")
_DIGITS = re.compile(r"\d+")
_TERM = re.compile(r"(?=([一-鿿]{2}))|\b([a-z]{3,5})[a-z]*|(\d+)", re.ASCII)


def without_repeats(findings: list[Finding]) -> list[Item]:
    """`findings` are in the order they were written."""
    keys = [_NOT_A_WORD.sub("", CLOCK.sub("", finding.item.text)).lower() for finding in findings]
    shapes = [_DIGITS.sub("", key) for key in keys]
    counts = Counter(shapes)
    latest: dict[str, Finding] = {}
    for finding, key, shape in zip(findings, keys, shapes, strict=True):
        is_log_line = counts[shape] >= _LOG_LENGTH and (finding.timed or finding.item.kind is Kind.note)
        key = shape if is_log_line else key
        earlier = latest.get(key)
        if earlier and finding.item.kind is Kind.note and earlier.item.kind is not Kind.note:
            continue
        latest.pop(key, None)
        latest[key] = finding
    return _without_overtaken(list(latest.values()))


def _without_overtaken(findings: list[Finding]) -> list[Item]:
    """A problem from the morning is no alarm if it was fixed, or raised again, in the afternoon."""
    if not any(finding.item.kind is Kind.problem for finding in findings):
        return [finding.item for finding in findings]
    items = []
    later: list[tuple[Finding, frozenset[tuple[str, ...]]]] = []
    for finding in reversed(findings):
        item = finding.item
        if item.kind is Kind.problem:
            terms = _terms(finding.words)
            same = next((other for other, its in later[-_LOOKAHEAD:] if _about_the_same(terms, its)), None)
            if same and same.item.kind is Kind.problem:
                continue
            if same:
                item = replace(item, kind=Kind.note, weight=0)
            else:
                later.append((finding, terms))
        elif item.kind is Kind.done:
            later.append((finding, _terms(item.text)))
        items.append(item)
    return items[::-1]


def _terms(text: str) -> frozenset[tuple[str, ...]]:
    return frozenset(_TERM.findall(CLOCK.sub("", text).lower()))


def _about_the_same(terms: frozenset[tuple[str, ...]], others: frozenset[tuple[str, ...]]) -> bool:
    shared = len(terms & others)
    return shared >= 2 and shared >= _OVERLAP * len(terms)
