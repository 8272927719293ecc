"""The files that recall searches."""

import re
from collections.abc import Callable, Collection, Iterator
from importlib import import_module
from pathlib import Path

from knowledge.learnings import folder as learnings
from knowledge.notes.files import NOTE_FOLDERS, holds_notes
from knowledge.recall.collections import BRIEFING, MEMORY, ItemSource
from knowledge.recall.index import IndexItem


def default_sources(briefings: Path) -> list[ItemSource]:
    logs = "|".join(map(re.escape, learnings.FILES))
    usual = "|".join(NOTE_FOLDERS)
    notes = rf"(?i)(?:(?:{usual})/|.*/[^/]*\d{{4}}-\d\d-\d\d)[^/]*\.md"
    return [
        ItemSource(MEMORY, Path(), _reader("page_items"), names=r"MEMORY\.md"),
        ItemSource("note", Path("memory"), _reader("note_items"), names=notes, enters=holds_notes),
        ItemSource("learning", Path(learnings.FOLDER), _reader("learning_items"), names=f".*/(?:{logs})"),
        ItemSource(BRIEFING, briefings, _reader("briefing_items")),
    ]


def pages(folder: str | Path, boilerplate: Collection[str] = ()) -> ItemSource:
    """A wiki, without the `boilerplate` lines that are on every page."""

    def items(text: str) -> Iterator[IndexItem]:
        return _reader("page_items")(
            "\n".join("" if line.strip() in boilerplate else line for line in text.split("\n"))
        )

    return ItemSource("wiki", Path(folder), items, enters=lambda _: True)


def _reader(name: str) -> Callable[[str], Iterator[IndexItem]]:
    """The note reader is slow to import, and most commands read no note."""
    return lambda text: getattr(import_module("knowledge.recall.items"), name)(text)
