"""Chooses the lines that stand for an agent's day when no model has summed it up."""

import re
from collections.abc import Iterable

from briefing.lines import truncate
from knowledge.notes.model import ItemKind, NoteItem

MAX_LINE_WIDTH = 160
_RESULTS = (ItemKind.done, ItemKind.decision, ItemKind.lesson)
# Labels strung together, a line that was cut, a long path or an id: none reads as a sentence.
_FRAGMENT = re.compile(
    r"(?:: |：| · ).* · | · [^:：]*$|…|[:：]$|[~\w.]*(?:/[\w.-]+){3}|[0-9a-f]{8}-[0-9a-f]{4}", re.ASCII
)
_TOPIC = re.compile(r".+?(?=: |：)|.*")


def highlights(items: Iterable[NoteItem]) -> list[NoteItem]:
    """Whole lines, one for each topic: results if there are any, or else whatever was noted."""
    whole = [one for one in items if not _FRAGMENT.search(one.text) and truncate(one.text, MAX_LINE_WIDTH) == one.text]
    by_topic = dict[str, NoteItem]()
    for item in [one for one in whole if one.kind in _RESULTS] or whole:
        by_topic.setdefault(_TOPIC.findall(item.text)[0], item)
    return list(by_topic.values())
