"""Finds the words of a vocabulary in English and in both Chinese scripts, in one pass over a line."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Generic, TypeVar

from relay.nlp.script import has_chinese, simplified
from relay.nlp.tokens import stem, tokenize

Meaning = TypeVar("Meaning")

_FILLER = frozenset(["the", "and", "for", "was", "has", "will"])
_MIN_WORD_CHARS = 3


def folded(text: str) -> str:
    """The spelling that vocabularies are written in: lower case and simplified."""
    return simplified(text.lower()).replace("’", "'")


def content_terms(text: str) -> set[str]:
    """What two lines of a note are compared by: stems and pairs of Chinese characters, without figures."""
    tokens = set(tokenize(folded(text), separators=r"\d_")) - _FILLER
    return {stem(token) for token in tokens if len(token) >= _MIN_WORD_CHARS} | set(filter(has_chinese, tokens))


class Lexicon(Generic[Meaning]):
    """Each meaning has whole English words and Chinese words or signs, as patterns with white space between them.

    `_` stands for a space. The leftmost match wins and then the earliest pattern, so "not fixed" hides "fixed".
    """

    def __init__(self, words: Mapping[Meaning, tuple[str, str]]) -> None:
        english = {meaning: _choice(pair[0]) for meaning, pair in words.items()}
        chinese = {meaning: _choice(pair[1]) for meaning, pair in words.items()}
        # One flat choice without groups is several times faster than a named group for each meaning.
        in_english = rf"\b(?=\w)(?:{'|'.join(english.values())})\b"
        self._any = re.compile(f"({in_english}|(?![ A-Za-z])(?:{'|'.join(chinese.values())}))", re.ASCII)
        self._each = {
            meaning: re.compile(rf"(?:{english[meaning]})\b|{chinese[meaning]}", re.ASCII) for meaning in words
        }
        self._meaning = lru_cache(maxsize=4096)(self._look_up)

    def find(self, text: str) -> list[Meaning]:
        """The meanings in folded text, in order."""
        return [self._meaning(word) for word in self._any.findall(text)]

    def split(self, text: str) -> tuple[list[Meaning], str]:
        """The meanings, and the rest of the text."""
        parts = self._any.split(text)
        return [self._meaning(word) for word in parts[1::2]], " ".join(parts[::2])

    def _look_up(self, word: str) -> Meaning:
        return next(meaning for meaning, pattern in self._each.items() if pattern.fullmatch(word))


def _choice(words: str) -> str:
    return "|".join(words.split()).replace("_", " ") or "(?!)"
