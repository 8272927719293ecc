"""Chooses what stands for an agent's day when no model has summed it up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from briefing.lines import truncate
from knowledge.notes.cues import read_cues
from knowledge.notes.lexicon import are_alike
from knowledge.notes.model import ItemKind, NoteItem, Subject

_MAX_LINE_WIDTH = 200
_MAX_SUBJECTS = 3
_MAX_COMPARED = 60
_MINOR_RATIO = 0.2
_RESULTS = (ItemKind.done, ItemKind.decision)
_LIST_ENTRY = re.compile(r"(?:[:：(（]| [-—–] ).*[^.。]$")
# Labels strung together, a line that was cut, a long path or an id: none reads as a sentence.
_FRAGMENT = re.compile(r" · |…|[:：]$|[~\w.]*(?:/[\w.-]+){3}|[0-9a-f]{8}-[0-9a-f]{4}", re.ASCII)


def highlights(items: Sequence[NoteItem]) -> tuple[list[str], list[NoteItem]]:
    """The main subjects and what the agent lists as results. Failing both, loose sentences, or its daily subjects."""
    whole = [replace(item, kind=item.quoted_as) for item in items if item.quoted_as and _is_whole(item)]
    subjects = {item.subject for item in items if item.subject}
    if titles := _main_titles({one for one in subjects if not one.is_usual}):
        return titles, [item for item in whole if item.kind in _RESULTS and not _LIST_ENTRY.search(item.text)]
    quoted = [item for item in whole if item.kind in (*_RESULTS, ItemKind.lesson)] or whole
    return ([], quoted) if quoted else (_main_titles(subjects), [])


def _is_whole(item: NoteItem) -> bool:
    is_cut = bool(item.whole) and not item.text.endswith((".", "。"))
    return not (is_cut or _FRAGMENT.search(item.text)) and truncate(item.text, _MAX_LINE_WIDTH) == item.text


def _main_titles(subjects: set[Subject]) -> list[str]:
    """Those written about most. One that comes up again goes by its last heading, which has how it ended."""
    sizes = dict[str, int]()
    for subject in sorted(sorted(subjects, key=lambda one: (-one.size, one))[:_MAX_COMPARED]):
        sizes.pop(subject.title, 0)  # a section that was written again
        earlier = {title: sizes.pop(title) for title in list(sizes) if are_alike(title, subject.title)}
        is_aside = subject.size < _MINOR_RATIO * sum(earlier.values()) and not read_cues(subject.title)
        sizes[list(earlier)[-1] if is_aside else subject.title] = subject.size + sum(earlier.values())
    largest = sorted(sizes, key=lambda title: -sizes[title])[:_MAX_SUBJECTS]
    return [title for title in largest if sizes[title] >= _MINOR_RATIO * sizes[largest[0]]]


def open_asks(items: Sequence[NoteItem]) -> Iterator[NoteItem]:
    """What is put to the owner, unless a later section takes its subject up again."""
    subjects = {item.subject for item in items if item.subject}
    for item in items:
        own = item.subject
        if item.blocks and not (own and any(one > own and are_alike(one.title, own.title) for one in subjects)):
            yield item
