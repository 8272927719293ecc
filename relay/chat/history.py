"""Bookmarks in a platform's chat history, for catching up on messages missed while offline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from relay.base import Chat


@dataclass(frozen=True)
class HistoryChannel:
    channel: str
    """The id by which the platform lists its messages."""
    chat: Chat
    private: bool


@dataclass(frozen=True)
class Bookmark:
    place: HistoryChannel
    read_until: datetime
    """By the platform's clock. Whatever an owner said there before it is committed."""
    used_at: datetime


@dataclass(frozen=True)
class Unread:
    bookmarks: Sequence[Bookmark]
    """The channels where an owner has spoken, latest first."""
    elsewhere: datetime
    """How far every other channel has been read."""
    owners: Mapping[str, datetime]
    """Each owner's id, and the time from which their words count."""


class Bookmarks(Protocol):
    async def unread(self) -> Unread:
        """The first call ever marks the start: nothing said before it is read."""

    async def follow(self, places: Sequence[HistoryChannel]) -> None: ...

    async def forget(self, channel: str) -> None: ...

    async def advance(self, moment: datetime, except_in: Collection[str]) -> None: ...
