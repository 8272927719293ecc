"""Finds the words of a vocabulary in English and in both Chinese scripts, in one pass over a line."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Generic, TypeVar

from relay.nlp.script import has_chinese, simplified
from relay.nlp.tokens import stem, tokenize

Tag = TypeVar("Tag")

_FILLER = frozenset(["the", "and", "for", "was", "has", "will"])
_MIN_WORD_CHARS = 3


def lower_simplified(text: str) -> str:
    """The spelling that vocabularies are written in: lower case and simplified."""
    return simplified(text.lower()).replace("’", "'")


def content_terms(text: str) -> set[str]:
    """What two lines of a note are compared by: stems and pairs of Chinese characters, without figures."""
    tokens = set(tokenize(lower_simplified(text), separators=r"\d_")) - _FILLER
    return {stem(token) for token in tokens if len(token) >= _MIN_WORD_CHARS} | set(filter(has_chinese, tokens))


def are_alike(one: str, other: str) -> bool:
    """They share two terms or more, and half of the shorter one's."""
    fewer, more = sorted(map(content_terms, (one, other)), key=len)
    return one == other or len(fewer & more) >= max(2, len(fewer) / 2)


class Lexicon(Generic[Tag]):
    """A vocabulary that maps words to tags.

    Each tag has whole English words and Chinese words or signs, as patterns with white space between them.
    `_` stands for a space. The leftmost match wins and then the earliest pattern, so "not fixed" hides "fixed".
    """

    def __init__(self, words: Mapping[Tag, tuple[str, str]]) -> None:
        english = {tag: _choice(pair[0]) for tag, pair in words.items()}
        chinese = {tag: _choice(pair[1]) for tag, pair in words.items()}
        # One flat choice without groups is several times faster than a named group for each tag.
        in_english = rf"\b(?=\w)(?:{'|'.join(english.values())})\b"
        self._any = re.compile(f"({in_english}|(?![ A-Za-z])(?:{'|'.join(chinese.values())}))", re.ASCII)
        self._each = {tag: re.compile(rf"(?:{english[tag]})\b|{chinese[tag]}", re.ASCII) for tag in words}
        self._tag_of = lru_cache(maxsize=4096)(self._look_up)

    def find(self, text: str) -> list[Tag]:
        """The tags in `lower_simplified` text, in order."""
        return [self._tag_of(word) for word in self._any.findall(text)]

    def split(self, text: str) -> tuple[list[Tag], str]:
        """The tags, and the rest of the text."""
        parts = self._any.split(text)
        return [self._tag_of(word) for word in parts[1::2]], " ".join(parts[::2])

    def _look_up(self, word: str) -> Tag:
        return next(tag for tag, pattern in self._each.items() if pattern.fullmatch(word))


def _choice(words: str) -> str:
    return "|".join(words.split()).replace("_", " ") or "(?!)"
