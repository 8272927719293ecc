"""Tells by their words whether one text repeats another."""

import re
from functools import lru_cache

from relay.nlp.folding import folded
from relay.nlp.tokens import tokenize

_MIN_OVERLAP_RATIO = 0.75

_FILLER = frozenset(["a", "an", "the", "we", "i", "to", "that", "is", "are", "will", "decided", "decision", "lesson"])
_NEGATION = re.compile(r"\b(?:not?|never|dont|wont|cant|stop|without)\b|[不别勿禁没未]")
_CONTRAST = re.compile(r"\b(?:instead of|rather than|not|prefers?|switch\w*)\b|而不|而非|改[用为成]")
_SENTENCE_END = re.compile(r"[。；！]|[.;!] ")


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    """A text's words. Unlike `terms`, these tell dollars from euros."""
    return frozenset(tokenize(folded(text), separators="")) - _FILLER


def _is_negated(text: str) -> bool:
    return bool(_NEGATION.search(folded(text)))


def _is_swapped(text: str, other: str) -> bool:
    """Whether a text that sets one thing against another has the other text's words in a different order."""
    if not _CONTRAST.search(folded(text)):
        return False
    theirs = iter(tokenize(folded(other), separators=""))
    return not all(word in theirs for word in tokenize(folded(text), separators="") if word not in _FILLER)


def repeats(new: str, old: str) -> bool:
    """Whether `new` says nothing that `old` does not. One changed word may be a changed decision."""
    is_within = _words(new) <= _words(old) and len(_words(new)) >= len(_words(old)) / 2
    return is_within and not _is_swapped(new, old) and _NEGATION.findall(folded(new)) == _NEGATION.findall(folded(old))


def is_said_in(text: str, passage: str) -> bool:
    """Whether the passage, or a sentence of it, has all of the text's words and does not turn them round."""
    if not _words(text) <= _words(passage) or _is_swapped(text, passage):
        return False
    parts = (part for part in (passage, *_SENTENCE_END.split(passage)) if _words(text) <= _words(part))
    return _is_negated(text) in map(_is_negated, parts)


def repeats_struck(new: str, struck: str) -> bool:
    """Looser than `repeats`, since what the owner struck must not return under a heading or with a word changed."""
    shared = len(_words(new) & _words(struck))
    return shared > 1 and shared >= _MIN_OVERLAP_RATIO * len(_words(struck))
