"""Tells whether a text repeats one of a set of rules. Private rules have a stricter check, in `private`."""

from collections import defaultdict
from collections.abc import Iterable

from relay.base import compiled
from relay.nlp.similarity import similarity, terms
from relay.rules.rule import fingerprint

_CLAUSE_END = r"[:：;；。]|\. | [·—] "


class RuleMatcher:
    """A set of rules' wordings, to look for in other texts.

    `threshold` is the similarity that counts as a repeat. A wording under `min_quote_chars` turns up by chance.
    """

    def __init__(self, wordings: Iterable[str], *, threshold: float = 0.7, min_quote_chars: int = 8) -> None:
        self._threshold = threshold
        self._min_quote_chars = min_quote_chars
        self._fingerprints = set[str]()
        self._by_term: dict[str, list[frozenset[str]]] = defaultdict(list)
        for text in wordings:
            self.add(text)

    def add(self, wording: str) -> None:
        self._fingerprints.add(fingerprint(wording))
        subject = terms(wording)
        for term in subject:
            self._by_term[term].append(subject)

    def repeated_in(self, text: str, *, loosely: bool) -> bool:
        """Whether the text or a clause of it repeats a rule: word for word, or `loosely` in other words too."""
        parts = {text, *compiled(_CLAUSE_END).split(text)}
        return self.quoted_in(text) or any(
            fingerprint(part) in self._fingerprints or (loosely and self.resembles(part)) for part in parts
        )

    def quoted_in(self, text: str) -> bool:
        whole = fingerprint(text)
        return any(len(one) >= self._min_quote_chars and one in whole for one in self._fingerprints)

    def resembles(self, text: str, *, min_terms: int = 2) -> bool:
        subject = terms(text)
        others = (other for term in subject for other in self._by_term.get(term, ()))
        return len(subject) >= min_terms and any(similarity(subject, other) >= self._threshold for other in others)
