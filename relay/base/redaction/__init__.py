"""The one redactor: it finds credentials, so that none is stored as a rule or leaves by any route.

A credential is known by its value, its shape, the command that it is given to, its label or its table column.
There are two thresholds. A note is masked wherever a credential may stand, since a miss leaks. A rule is refused or
masked only on strong evidence, since a mistake loses the owner's words.
Every search is bounded or consumes what it reads, so the time is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator

from relay.base.patterns import compiled
from relay.base.redaction.labels import labelled
from relay.base.redaction.shapes import by_position, by_shape
from relay.base.redaction.tables import in_tables
from relay.base.redaction.values import MASK, Span, has_code, is_placeholder, is_random

__all__ = ["MASK", "has_code", "holds_credential", "is_placeholder", "masked", "never_repeat"]

_BARE_CODE = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{32,}"

_known: set[str] = set()


def register_secrets(secrets: Iterable[str]) -> None:
    """These are credentials wherever they turn up, unless they are short enough to be a word or a figure too."""
    _known.update(one for one in secrets if len(one) >= (12 if one.isalpha() or one.isdigit() else 8))


def masked(text: str, *, bare_codes: bool = False, known: Iterable[str] = (), certain: bool = False) -> str:
    """Give it the whole text: half a credential, or a value without its label, is no longer recognised.

    `bare_codes` takes any 32 letters and digits too, which suits a summary but not a text that needs its commit ids.
    `certain` takes only what a rule is refused for, and is for text that quotes the owner's rules.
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
    yield from _occurrences(tuple(_known), text)
    yield from by_shape(text)
    yield from by_position(text, certain=certain)
    yield from labelled(text, certain=certain)
    yield from (span for span in in_tables(text) if not certain or is_random(text[slice(*span)], 8))


def _occurrences(secrets: Iterable[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        if secret in text:
            yield from (found.span() for found in re.finditer(re.escape(secret), text))
