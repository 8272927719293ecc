"""What one agent's notes say about one day."""

from dataclasses import dataclass, field
from enum import StrEnum

from relay.base import Text


class ItemKind(StrEnum):
    done = "done"
    decision = "decision"
    todo = "todo"
    problem = "problem"  # still open, and worth the owner's attention
    lesson = "lesson"
    note = "note"


@dataclass(frozen=True, order=True)
class Subject:
    """A heading that names a piece of work."""

    place: int  # in the order written
    title: str
    size: int  # lines under it
    is_usual: bool  # earlier days have it too


@dataclass(frozen=True)
class NoteItem:
    kind: ItemKind
    text: str  # one line of plain text, credentials masked
    source: str  # memory/2026-04-07.md:12
    weight: float  # higher matters more
    private: bool = False
    whole: str = field(default="", compare=False)  # what `text` was cut from, masked; it decides who may see it
    blocks: bool = False  # the agent puts it to its owner
    quoted_as: ItemKind | None = None  # if it stands alone, the kind that it can be trusted to be
    subject: Subject | None = None


class DayStatus(StrEnum):
    worked = "worked"
    no_work = "no_work"  # the agent wrote, but only that it was idle
    no_notes = "no_notes"
    conversation_only = "conversation_only"


@dataclass(frozen=True)
class DayNotes:
    standing: DayStatus
    items: tuple[NoteItem, ...] = ()  # most important first
    conversations: int = 0  # chat transcripts, which are counted and never quoted
    skipped: tuple[Text, ...] = ()  # files that were too large or unreadable
