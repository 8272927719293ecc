"""Tells by their words whether one text repeats another."""

import re
from functools import lru_cache

from relay.nlp.folding import folded
from relay.nlp.similarity import terms
from relay.nlp.tokens import tokenize
from relay.rules.rule import fingerprint

_MIN_OVERLAP_RATIO = 0.75

_FILLER = frozenset(["a", "an", "the", "we", "i", "to", "that", "is", "are", "will", "decided", "decision", "lesson"])
_NEGATION = re.compile(r"\b(?:not?|never|dont|wont|cant|stop|without)\b|[不别勿禁没未]")
_AGE = re.compile(r"[(（][^()（）]*(?:day|carried|天)[^()（）]*[)）]", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]+")
_SENTENCE_END = re.compile(r"[。；！]|[.;!] ")

_cached_terms = lru_cache(maxsize=4096)(terms)


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    """A text's words. Unlike `terms`, these tell dollars from euros."""
    return frozenset(tokenize(folded(_AGE.sub("", text)), separators="")) - _FILLER


def repeats(new: str, old: str) -> bool:
    """Whether `new` says nothing that `old` does not. One changed word may be a changed decision."""
    is_within = _words(new) <= _words(old) and len(_words(new)) >= len(_words(old)) / 2
    return is_within and _NEGATION.findall(folded(new)) == _NEGATION.findall(folded(old))


def is_said_in(text: str, passage: str) -> bool:
    """Whether the passage, or a sentence of it, has all of the text's words and does not turn them round."""
    if not _words(text) <= _words(passage):
        return False
    parts = (part for part in (passage, *_SENTENCE_END.split(passage)) if _words(text) <= _words(part))
    return any(bool(_NEGATION.search(folded(part))) == bool(_NEGATION.search(folded(text))) for part in parts)


def repeats_struck(new: str, struck: str) -> bool:
    """Looser than `repeats`, since what the owner struck must not return under a heading or with a word changed."""
    shared = len(_words(new) & _words(struck))
    return shared > 1 and shared >= _MIN_OVERLAP_RATIO * len(_words(struck))


def finishes(done: str, follow_up: str) -> bool:
    """Whether `done` reports the follow-up as finished. The heading that the follow-up stood under is ignored."""
    wanted = _AGE.sub("", follow_up)
    task, work = _cached_terms(re.split(r": |：", wanted, maxsplit=1)[-1]), _cached_terms(done)
    task = task if len(task) > 2 else _cached_terms(wanted)
    if not set(_NUMBER.findall(wanted)) <= set(_NUMBER.findall(done)) and _NUMBER.search(done):
        return False
    overlaps = len(task) > 1 and len(task & work) >= _MIN_OVERLAP_RATIO * len(task)
    return overlaps or fingerprint(done) == fingerprint(wanted)
