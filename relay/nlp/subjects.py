"""Tells a name that is a sentence's subject from one that addresses somebody. In doubt it is a subject."""

from relay.base import compiled

_VERB = r"(?:is|are|was|were|has|have|must|should|may|can|cannot|will|needs?|gets?|goes)\b"
_WORD = r"[\w./-]+"
# As in "@kelly is our accountant". "@kelly must cite sources" is still for kelly.
_PREDICATE = r"(?i)['’]s\b|\s+(?:is|are|was|were|has|and|or)\b|\s*[的是和]"
_LIST_OR_ASIDE = (
    rf"(?i){_WORD}(?:,\s*{_WORD}){{0,8}},?\s+(?:and|or)\s+(?:{_WORD}\s+){{1,3}}{_VERB}"
    rf"|(?:not|our|my|the|an?|who|which)\s[^,\n]{{1,40}},\s*{_VERB}"
)


def describes(rest: str) -> bool:
    """Whether the words right after a name say something about it."""
    return bool(compiled(_PREDICATE).match(rest))


def needs_a_subject(rest: str) -> bool:
    """Whether the words after a name would open with "must", "and" or the like without it."""
    return bool(compiled(rf"(?i)['’]s\b|\s+(?:{_VERB}|and\b|or\b)").match(rest))


def continues_a_subject(rest: str) -> bool:
    """After a name and a comma, as in "main, staging and dev are protected" or "Kelly, our accountant, must sign"."""
    return bool(compiled(_LIST_OR_ASIDE).match(rest))
