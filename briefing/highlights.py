"""Chooses the few lines that stand for an agent's day."""

from knowledge.notes.model import ItemKind, NoteItem

_MOST_LEADING = 3


def most_telling_first(items: list[NoteItem], lines: int) -> list[NoteItem]:
    """Problems have had their turn under "Needs you", so one is enough, and never in place of what got done."""
    problems = [item for item in items if item.kind is ItemKind.problem]
    items = [*problems[:1], *(item for item in items if item.kind is not ItemKind.problem), *problems[1:]]
    last = min(lines, _MOST_LEADING) - 1
    _bring_forward(items, last, ItemKind.done)
    if last and all(item.kind in (ItemKind.done, ItemKind.note) for item in items[: last + 1]):
        # What was decided, learnt or left tells more than a third thing done.
        if all(item.kind is ItemKind.note for item in items[:last]):
            _bring_forward(items, 0, ItemKind.done)
        _bring_forward(items, last, ItemKind.decision, ItemKind.lesson, ItemKind.todo)
    return items


def _bring_forward(items: list[NoteItem], place: int, *kinds: ItemKind) -> None:
    at = next((at for at, item in enumerate(items) if item.kind in kinds), 0)
    if at > place:
        items.insert(place, items.pop(at))
