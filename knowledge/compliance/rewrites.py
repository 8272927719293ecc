"""Tells whether a model's rewrite of a message still says the same, as far as a program can."""

import re
from collections.abc import Sequence

from relay.rules.checks.check import Check, Kind
from relay.rules.checks.prose import URL, fold

_LINK = re.compile(rf"{URL}(?<![.,;:!?])")
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_LIST_NUMBER = re.compile(r"^\W*[0-9]{1,2}[.)、](?![0-9])", re.MULTILINE)
_NUMBER = re.compile(r"[0-9]+")
_WORD = re.compile(r"[a-z]+|[^\W\d_]")
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|without)\b|n't\b|[不没未别无勿]")
_MIN_OVERLAP = 0.6


def says_the_same(text: str, rewritten: str, failed: Sequence[Check]) -> bool:
    """Only a limit on length may cost the message content, and only a rule on language may change all its words."""
    kinds = {check.kind for check in failed}
    banned = {value for check in failed if check.kind is Kind.BANNED_FORMAT for value in check.values}
    required = (value for check in failed if check.kind.startswith("required") for value in check.values)
    old, new = (_LIST_NUMBER.sub("", one) for one in (text, rewritten))
    may_drop = Kind.MAX_LENGTH in kinds
    for pattern in (_NUMBER, *[_CODE] * ("code_block" not in banned), *[_LINK] * ("link" not in banned)):
        before, after = set(pattern.findall(old)), set(pattern.findall(new))
        if after - before or (before - after and (pattern is _LINK or not may_drop)):
            return False
    old_words, new_words = (set(_WORD.findall(fold(one))) for one in (old, new))
    if Kind.LANGUAGE in kinds or not new_words:
        return bool(new_words)
    shared = len(old_words & new_words)
    if may_drop:
        return shared >= _MIN_OVERLAP * len(new_words)
    negations = [len(_NEGATION.findall(fold(one))) for one in (old, new, " ".join(required))]
    return shared >= _MIN_OVERLAP * len(old_words) and 0 <= negations[1] - negations[0] <= negations[2]
