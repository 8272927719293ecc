"""Backfill: reads the messages that were missed while disconnected from a platform's history."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import count
from typing import Protocol, TypeVar

from relay.base import UNEXPECTED, Text, UserError, system_clock
from relay.chat.adapter import Inbox, Misconfigured, TryAgain, Undeliverable
from relay.chat.history import HistoryChannel, Unread
from relay.chat.message import Message

OVERLAP = timedelta(seconds=10)  # Messages said at nearly the same time can arrive in either order.
SAVE_INTERVAL_SECONDS = 2.0
FIRST_RETRY_SECONDS = 2.0
MAX_RETRY_SECONDS = 900.0
_MAX_PAGE_WAIT_SECONDS = 5  # New messages are kept waiting meanwhile.
_BACKLOG_UNREAD = Text(
    "What was said while sayonce was not connected has not all been read. ", "sayonce 断线期间的消息还没有读完。"
)

T = TypeVar("T")
Report = Callable[[Text | None], Awaitable[None]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocatedMessage:
    message: Message
    channels: Sequence[HistoryChannel] = ()
    """Where it can be read again. Empty for a button press or a native command, which no history holds."""


@dataclass(frozen=True)
class HistoryEntry:
    """An entry in a chat's history. Only an owner's is loaded, because that can take further calls."""

    at: datetime
    sender_id: str
    load: Callable[[], Awaitable[LocatedMessage | None]]


class ChatHistory(Protocol):
    """A platform's access to past messages."""

    async def channels(self, unread: Unread) -> dict[HistoryChannel, datetime]:
        """Where to read, and from when. A bookmark that is left out stays where it is."""

    async def read(self, place: HistoryChannel, since: datetime) -> list[HistoryEntry]:
        """Oldest first. Raises TryAgain, Misconfigured, or Undeliverable if the bot is no longer there."""


async def with_brief_retries(request: Callable[[], Awaitable[T]]) -> T:
    """Retries a brief fault twice. Giving up at once would let new messages overtake the missed ones."""
    for attempt in (1, 2):
        try:
            return await request()
        except TryAgain as error:
            if (error.after or 0) > _MAX_PAGE_WAIT_SECONDS:
                raise
            await asyncio.sleep(error.after or 0.1 * attempt)
    return await request()


class Backfill:
    """Commits missed messages before live ones, and moves the bookmarks behind both. It outlives a connection."""

    _inbox: Inbox

    def __init__(self) -> None:
        self._task: asyncio.Task[None] | None = None
        self._first_attempt_done = asyncio.Event()
        self._advanced = asyncio.Event()
        self._owners: set[str] = set()
        self._followed: dict[HistoryChannel, date] = {}
        self._newest: datetime | None = None
        self._waiting: dict[Message, LocatedMessage] = {}
        self._uncommitted: set[Message] = set()

    async def prepare(self, inbox: Inbox) -> None:
        """Call it before connecting, so that the very first start is marked before anything can arrive."""
        self._inbox = inbox
        self._owners = set((await inbox.bookmarks.unread()).owners)

    def begin(self, history: ChatHistory, report: Report) -> None:
        """Call it on each new connection, before its first message. `report` is told what is wrong, or None."""
        if self._task:
            self._task.cancel()
        self._first_attempt_done.clear()
        self._followed.clear()
        self._uncommitted.clear()  # No bookmark has passed them, so they are read again.
        self._task = asyncio.create_task(self._run(history, report))

    async def end(self) -> None:
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])

    def drop_waiting(self) -> None:
        """Forgets the uncommitted messages: another host may take over now, and read them from the history."""
        self._waiting.clear()

    async def commit(self, located: LocatedMessage) -> bool:
        """`Inbox.accept` for a live message, after those that an outage kept out. Call it for one at a time."""
        await self._first_attempt_done.wait()
        if located.channels:
            self._waiting.setdefault(located.message, located)
        try:
            for earlier in list(self._waiting.values()):
                if earlier.message == located.message:
                    break
                await self._store_or_log(earlier)
                self._waiting.pop(earlier.message, None)
            answered = await self._store(located)
        except UserError:
            raise
        except Exception:
            self._waiting.pop(located.message, None)
            raise
        self._waiting.pop(located.message, None)
        return answered

    async def _store(self, located: LocatedMessage) -> bool:
        message = located.message
        if not located.channels:
            return await self._inbox.accept(message)
        self._uncommitted.add(message)
        await self._follow(located)
        answered = await self._inbox.accept(message)
        if answered and message.sender_id not in self._owners:  # They may just have paired.
            self._owners = set((await self._inbox.bookmarks.unread()).owners)
            await self._follow(located)
        self._uncommitted.discard(message)
        self._newest = max(message.sent_at, self._newest or message.sent_at)
        self._advanced.set()
        return answered

    async def _store_or_log(self, located: LocatedMessage) -> None:
        """An outage raises. Any other failure is logged: it holds the bookmarks back, but no other message."""
        try:
            await self._store(located)
        except UserError:
            raise
        except Exception as error:
            log.error("Could not store message %s: %s", located.message.id, type(error).__name__)

    async def _follow(self, located: LocatedMessage) -> None:
        today = located.message.sent_at.date()
        new = [place for place in located.channels if self._followed.get(place, date.min) < today]
        if new and located.message.sender_id in self._owners:
            await self._inbox.bookmarks.follow(new)
            self._followed |= dict.fromkeys(new, today)

    async def _run(self, history: ChatHistory, report: Report) -> None:
        for attempt in count():
            try:
                behind, misconfiguration = await self._catch_up(history)
                break
            except UserError as error:
                cause, retry_after = error.text, getattr(error, "after", None)
            except Exception:
                log.exception("Could not read what was missed")
                cause, retry_after = UNEXPECTED, None
            self._first_attempt_done.set()
            await report(_BACKLOG_UNREAD.then(cause))
            await asyncio.sleep(retry_after or min(FIRST_RETRY_SECONDS * 2 ** min(attempt, 10), MAX_RETRY_SECONDS))
        self._first_attempt_done.set()
        await report(misconfiguration and _BACKLOG_UNREAD.then(misconfiguration))
        while True:
            await self._advanced.wait()
            self._advanced.clear()
            if self._newest:
                unstored = (message.sent_at for message in (*self._uncommitted, *self._waiting))
                with suppress(UserError):  # An older bookmark only means more to read.
                    await self._inbox.bookmarks.advance(min((self._newest, *unstored)) - OVERLAP, behind)
            await asyncio.sleep(SAVE_INTERVAL_SECONDS)

    async def _catch_up(self, history: ChatHistory) -> tuple[set[str], Text | None]:
        """Returns the channels that were not read, and the reason if the owner can fix it."""
        # Chats are read one after another, so what is newer than this may have been missed in the first of them.
        started = system_clock()
        unread = await self._inbox.bookmarks.unread()
        self._owners = set(unread.owners)
        behind = {mark.place.channel for mark in unread.bookmarks}
        missed: list[HistoryEntry] = []
        fault: UserError | None = None
        misconfiguration = newest = None
        for place, since in (await history.channels(unread)).items():
            try:
                entries = await history.read(place, since)
            except Undeliverable:
                if place.channel in behind:
                    await self._inbox.bookmarks.forget(place.channel)
            except Misconfigured as error:
                if place.channel not in behind:  # It has no bookmark of its own to hold back.
                    fault = error
                misconfiguration = error.text
                continue
            except TryAgain as error:
                fault = error
                if error.after:  # A limit on the bot, which the other chats would meet too.
                    break
            else:
                from_owners = (entry for entry in entries if entry.sender_id in unread.owners)
                missed += (entry for entry in from_owners if entry.at >= unread.owners[entry.sender_id])
                newest = max((*(entry.at for entry in entries), newest or since))
            behind.discard(place.channel)
        for entry in sorted(missed, key=lambda entry: entry.at):
            if located := await entry.load():
                await self._store_or_log(located)
        if fault:
            raise fault
        self._newest = newest and min(newest, started)
        self._advanced.set()
        return behind, misconfiguration
