"""The files that recall searches."""

import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from knowledge.learnings import folder as learnings
from knowledge.recall.collections import BRIEFING, MEMORY, Source
from knowledge.recall.index import Item


def usual_sources(briefings: Path) -> list[Source]:
    logs = "|".join(map(re.escape, learnings.FILES))
    return [
        Source(MEMORY, Path(), _reader("page_items"), names=r"MEMORY\.md"),
        *map(dated_notes, ("memory", "memory/daily", "memory/archive")),
        Source("learning", Path(learnings.FOLDER), _reader("learning_items"), names=logs),
        Source(BRIEFING, briefings, _reader("briefing_items")),
    ]


def dated_notes(folder: str | Path, kind: str = "note") -> Source:
    return Source(kind, Path(folder), _reader("note_items"))


def pages(folder: str | Path, kind: str = "wiki") -> Source:
    return Source(kind, Path(folder), _reader("page_items"), nested=True)


def _reader(name: str) -> Callable[[str], Iterator[Item]]:
    """The note reader is slow to import, and most commands read no note."""
    return lambda text: getattr(import_module("knowledge.recall.items"), name)(text)
