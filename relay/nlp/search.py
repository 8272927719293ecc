"""Matches search words against a short text, across inflections, scripts and, for everyday words, languages."""

from collections.abc import Sequence

from relay.nlp.folding import folded
from relay.nlp.script import has_chinese
from relay.nlp.similarity import terms
from relay.nlp.tokens import tokenize
from relay.nlp.topics import concepts_in

_AS_WRITTEN, _BY_MEANING = 2, 1
_MIN_PREFIX_CHARS = 4


class KeywordSearch:
    """Words that must all be found. Filler such as "about" counts only if there is nothing else."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = [folded(word) for word in [word for word in words if terms(word) or word.isdigit()] or words]

    def score(self, text: str) -> float:
        """Zero if the text does not match, and highest if it has the very words."""
        scores = [_score(word, text) for word in self._words]
        return sum(scores) if all(scores) else 0


def _score(word: str, text: str) -> float:
    plain, stems = folded(text), set(tokenize(word, stemmed=True))
    if has_chinese(word) or not stems:
        if word in plain:
            return _AS_WRITTEN
    elif stems <= set(tokenize(plain, stemmed=True)):
        return _AS_WRITTEN
    if len(word) >= _MIN_PREFIX_CHARS and any(one.startswith(word) for one in tokenize(plain)):
        return _BY_MEANING
    wanted, concepts = terms(word), concepts_in(word)
    shared = len(wanted & terms(text)) / len(wanted) if wanted else 0
    # Chinese comes without spaces, so some of its pairs of characters span two words.
    has_terms = shared == 1 or (shared > 0.5 and has_chinese(word))
    return _BY_MEANING + shared / 2 if has_terms or (concepts and concepts <= concepts_in(text)) else 0
