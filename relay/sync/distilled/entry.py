"""An entry distilled from an agent's notes, with its topic and state."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Topic(StrEnum):
    DECISION = "decision"
    LESSON = "lesson"
    SKILL = "skill"
    FOLLOW_UP = "follow_up"
    """Only earlier releases made these, and marked them FINISHED."""
    CUSTOMER = "customer"
    PREFERENCE = "preference"


class EntryState(StrEnum):
    PROPOSED = "proposed"
    KEPT = "kept"
    ARCHIVED = "archived"
    FINISHED = "finished"
    STRUCK = "struck"
    HANDED_OVER = "handed_over"
    """Uninstalling left it in MEMORY.md as the agent's own text, which we never take back."""


@dataclass(frozen=True)
class DistilledEntry:
    """One line of the distilled block. Its text never changes, so a line that differs from it is not ours."""

    host: str
    agent: str
    topic: Topic
    text: str
    day: date
    source: str
    """Such as memory/2026-04-07.md:12."""
    state: EntryState = EntryState.KEPT
    finished_on: date | None = None
    proposal: int | None = None
    number: int = 0

    @property
    def id(self) -> str:
        return f"M{self.number}"
