"""The one place that decides who may see what."""

from enum import Enum
from typing import Protocol


class Visible(Protocol):
    @property
    def private(self) -> bool: ...


class Audience(Enum):
    OWNER = "owner"
    """An owner's private chat, their terminal, and MEMORY.md."""
    SHARED = "shared"
    """Groups, briefings, and the files that group runs load."""

    @classmethod
    def of_chat(cls, *, private: bool) -> "Audience":
        return cls.OWNER if private else cls.SHARED

    def may_see(self, item: Visible) -> bool:
        return self is Audience.OWNER or not item.private
