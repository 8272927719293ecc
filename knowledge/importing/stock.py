"""Recognises the text of OpenClaw's workspace templates, which nobody gave as a rule.

stock.txt holds a digest of each of their sentences. To add those of another release:

    python -m knowledge.importing.stock OPENCLAW/docs/reference/templates/*.md
"""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path

from knowledge.importing.items import Item, items_in

_DIGESTS = Path(__file__).with_name("stock.txt")
_SENTENCE_END = re.compile(r"[.!?;](?: |$)")
# Agents often shorten the start-up steps, which then match no digest.
_START_UP = re.compile(r"(?i)^(?:[^:]{0,40}: )?read `(?:SOUL|USER|MEMORY|memory/YYYY-MM-DD)\.md`|`BOOTSTRAP\.md`")
_MIN_STOCK_SHARE = 0.8


def is_stock(item: Item) -> bool:
    """An item to which the owner has added a sentence of some length is theirs."""
    sentences = _sentences(item)
    known = sum(len(one) for one in sentences if _digest(one) in _known())
    return bool(_START_UP.search(item.text)) or known > _MIN_STOCK_SHARE * sum(map(len, sentences))


def _sentences(item: Item) -> list[str]:
    return [bare for one in _SENTENCE_END.split(item.text) if (bare := re.sub(r"[\W_]", "", one.casefold()))]


def _digest(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()[:8]


@cache
def _known() -> frozenset[str]:
    return frozenset(_DIGESTS.read_text(encoding="ascii").split())


def _add(templates: list[str]) -> None:
    items = [item for name in templates for item in items_in(Path(name).read_text(encoding="utf-8"))]
    digests = sorted(_known() | {_digest(one) for item in items for one in _sentences(item)})
    rows = (" ".join(digests[at : at + 13]) for at in range(0, len(digests), 13))
    _DIGESTS.write_text("".join(f"{row}\n" for row in rows), encoding="ascii")


if __name__ == "__main__":
    _add(sys.argv[1:])
