"""Finds and masks credentials, so that none is stored as a rule or sent anywhere.

A credential is known by its value, its shape, the command that it is given to, its label or its table column.
There are two thresholds. A note is masked wherever a credential may stand, since a miss leaks. A rule is refused or
masked only on strong evidence, since a mistake loses the owner's words.
Every search is bounded or consumes what it reads, so the time is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator

from relay.base.patterns import compiled
from relay.base.redaction.labels import by_label
from relay.base.redaction.shapes import by_position, by_shape
from relay.base.redaction.tables import by_table
from relay.base.redaction.values import MASK, Span, has_code, is_placeholder, is_random

__all__ = ["MASK", "has_code", "holds_credential", "is_placeholder", "masked", "register_secrets"]

_BARE_CODE = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{32,}"

_registered_secrets: set[str] = set()


def register_secrets(secrets: Iterable[str]) -> None:
    """Masks these values from now on wherever they appear, except those short enough to be a word or a number."""
    _registered_secrets.update(one for one in secrets if len(one) >= (12 if one.isalpha() or one.isdigit() else 8))


def masked(text: str, *, bare_codes: bool = False, known: Iterable[str] = (), certain: bool = False) -> str:
    """Replaces credentials with MASK. Pass the whole text: half a credential, or one without its label, is missed.

    `bare_codes` masks any 32 letters and digits too, which suits a summary but not a text that needs its commit ids.
    `certain` masks only what a rule is refused for, and is for text that quotes the owner's rules.
    """
    spans = [*_credentials(text, certain=certain), *_occurrences(known, text)]
    if bare_codes:
        spans += (found.span() for found in compiled(_BARE_CODE).finditer(text))
    kept, at = list[str](), 0
    for start, end in sorted(spans):
        if start > at or not kept:
            kept += text[at:start], MASK
        at = max(at, end)
    return "".join([*kept, text[at:]])


def holds_credential(text: str) -> bool:
    return any(_credentials(text, certain=True))


def _credentials(text: str, *, certain: bool) -> Iterator[Span]:
    yield from _occurrences(tuple(_registered_secrets), text)
    yield from by_shape(text)
    yield from by_position(text, certain=certain)
    yield from by_label(text, certain=certain)
    yield from (span for span in by_table(text) if not certain or is_random(text[slice(*span)], 8))


def _occurrences(secrets: Iterable[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        if secret in text:
            yield from (found.span() for found in re.finditer(re.escape(secret), text))
