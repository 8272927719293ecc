"""One thing that an agent's notes taught, and what has become of it."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Topic(StrEnum):
    DECISION = "decision"
    LESSON = "lesson"
    FOLLOW_UP = "follow_up"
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
    """Its words never change, so a line that differs from them is not ours."""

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
