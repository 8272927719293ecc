"""Commits what was said while we were not connected, ahead of what is said now, and moves the bookmarks behind both."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import count
from typing import Protocol, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from relay.base.clock import system_clock
from relay.base.errors import UNEXPECTED, UserError
from relay.base.text import Text
from relay.chat.adapter import Inbox, Misconfigured, TryAgain, Undeliverable
from relay.chat.history import HistoryChannel, Unread
from relay.chat.message import Message

OVERLAP = timedelta(seconds=10)  # Messages said at nearly the same time can arrive in either order.
SAVE_EVERY = 2.0
FIRST_WAIT, LONGEST_WAIT = 2.0, 900.0
_SHORT_WAIT = 5  # Seconds that new messages can be kept waiting for one page.
_BEHIND = Text(
    "What was said while sayonce was not connected has not all been read. ", "sayonce 断线期间的消息还没有读完。"
)

T = TypeVar("T")
Report = Callable[[Text | None], Awaitable[None]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocatedMessage:
    message: Message
    places: Sequence[HistoryChannel] = ()
    """Where it can be read again. Empty for a button press or a native command, which no history holds."""


@dataclass(frozen=True)
class HistoryEntry:
    """An entry in a chat's history. Only an owner's is opened, because that can take further calls."""

    at: datetime
    sender_id: str
    open: Callable[[], Awaitable[LocatedMessage | None]]


class ChatHistory(Protocol):
    async def places(self, unread: Unread) -> dict[HistoryChannel, datetime]:
        """Where to read, and from when. A bookmark that is left out stays where it is."""

    async def read(self, place: HistoryChannel, since: datetime) -> list[HistoryEntry]:
        """Oldest first. Raises TryAgain, Misconfigured, or Undeliverable if the bot is no longer there."""


async def patiently(request: Callable[[], Awaitable[T]]) -> T:
    """Sits out a brief fault, which would otherwise let new messages overtake the missed ones."""

    def is_brief(error: BaseException) -> bool:
        return isinstance(error, TryAgain) and (error.after or 0) <= _SHORT_WAIT

    def wait(state: RetryCallState) -> float:
        return getattr(state.outcome and state.outcome.exception(), "after", None) or 0.1 * state.attempt_number

    async def attempt() -> T:
        return await request()

    policy = AsyncRetrying(retry=retry_if_exception(is_brief), wait=wait, stop=stop_after_attempt(3), reraise=True)
    return await policy(attempt)


class Backfill:
    """Stands between an adapter and the inbox, for as many connections as the adapter makes."""

    _inbox: Inbox

    def __init__(self) -> None:
        self._task: asyncio.Task[None] | None = None
        self._first_try_over, self._moved = asyncio.Event(), asyncio.Event()
        self._owners: set[str] = set()
        self._followed: dict[HistoryChannel, date] = {}
        self._newest: datetime | None = None
        self._waiting: dict[Message, LocatedMessage] = {}
        self._uncommitted: set[Message] = set()

    async def prepare(self, inbox: Inbox) -> None:
        """Call it before dialling, so that the very first start is marked before anything can arrive."""
        self._inbox = inbox
        self._owners = set((await inbox.bookmarks.unread()).owners)

    def begin(self, history: ChatHistory, report: Report) -> None:
        """Call it on each new connection, before its first message. `report` is told what is wrong, or None."""
        if self._task:
            self._task.cancel()
        self._first_try_over.clear()
        self._followed.clear()
        self._uncommitted.clear()  # No bookmark has passed them, so they are read again.
        self._task = asyncio.create_task(self._run(history, report))

    async def end(self) -> None:
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])

    def drop_waiting(self) -> None:
        """Another host may take over now, and read them from the history."""
        self._waiting.clear()

    async def commit(self, heard: LocatedMessage) -> bool:
        """`Inbox.accept` for a live message, after those that an outage kept out. Call it for one at a time."""
        await self._first_try_over.wait()
        if heard.places:
            self._waiting.setdefault(heard.message, heard)
        try:
            for earlier in list(self._waiting.values()):
                if earlier.message == heard.message:
                    break
                await self._store_unless_faulty(earlier)
                self._waiting.pop(earlier.message, None)
            answered = await self._store(heard)
        except UserError:
            raise
        except Exception:
            self._waiting.pop(heard.message, None)
            raise
        self._waiting.pop(heard.message, None)
        return answered

    async def _store(self, heard: LocatedMessage) -> bool:
        message = heard.message
        if not heard.places:
            return await self._inbox.accept(message)
        self._uncommitted.add(message)
        await self._follow(heard)
        answered = await self._inbox.accept(message)
        if answered and message.sender_id not in self._owners:  # They may just have paired.
            self._owners = set((await self._inbox.bookmarks.unread()).owners)
            await self._follow(heard)
        self._uncommitted.discard(message)
        self._pass(message.sent_at)
        return answered

    async def _store_unless_faulty(self, heard: LocatedMessage) -> None:
        """An outage raises. A message that breaks us holds the bookmarks back, and no other message."""
        try:
            await self._store(heard)
        except UserError:
            raise
        except Exception as error:
            log.error("Could not store message %s: %s", heard.message.id, type(error).__name__)

    async def _follow(self, heard: LocatedMessage) -> None:
        today = heard.message.sent_at.date()
        new = [place for place in heard.places if self._followed.get(place, date.min) < today]
        if new and heard.message.sender_id in self._owners:
            await self._inbox.bookmarks.follow(new)
            self._followed |= dict.fromkeys(new, today)

    def _pass(self, moment: datetime) -> None:
        self._newest = max(moment, self._newest or moment)
        self._moved.set()

    async def _run(self, history: ChatHistory, report: Report) -> None:
        for attempt in count():
            try:
                behind, flaw = await self._catch_up(history)
                break
            except UserError as problem:
                cause, asked = problem.text, getattr(problem, "after", None)
            except Exception:
                log.exception("Could not read what was missed")
                cause, asked = UNEXPECTED, None
            self._first_try_over.set()
            await report(_BEHIND.then(cause))
            await asyncio.sleep(asked or min(FIRST_WAIT * 2 ** min(attempt, 10), LONGEST_WAIT))
        self._first_try_over.set()
        await report(flaw and _BEHIND.then(flaw))
        while True:
            await self._moved.wait()
            self._moved.clear()
            if self._newest:
                unstored = (message.sent_at for message in (*self._uncommitted, *self._waiting))
                with suppress(UserError):  # An older bookmark only means more to read.
                    await self._inbox.bookmarks.advance(min((self._newest, *unstored)) - OVERLAP, behind)
            await asyncio.sleep(SAVE_EVERY)

    async def _catch_up(self, history: ChatHistory) -> tuple[set[str], Text | None]:
        """Returns the channels that were not read, and the reason if the owner can mend it."""
        # Chats are read one after another, so what is newer than this may have been missed in the first of them.
        started = system_clock()
        unread = await self._inbox.bookmarks.unread()
        self._owners = set(unread.owners)
        behind = {mark.place.channel for mark in unread.bookmarks}
        missed: list[HistoryEntry] = []
        fault: UserError | None = None
        flaw = newest = None
        for place, since in (await history.places(unread)).items():
            try:
                entries = await history.read(place, since)
            except Undeliverable:
                if place.channel in behind:
                    await self._inbox.bookmarks.forget(place.channel)
            except Misconfigured as problem:
                if place.channel not in behind:  # It has no bookmark of its own to hold back.
                    fault = problem
                flaw = problem.text
                continue
            except TryAgain as problem:
                fault = problem
                if problem.after:  # A limit on the bot, which the other chats would meet too.
                    break
            else:
                missed += (said for said in entries if _is_an_owners(said, unread))
                newest = max((*(said.at for said in entries), newest or since))
            behind.discard(place.channel)
        for said in sorted(missed, key=lambda said: said.at):
            if heard := await said.open():
                await self._store_unless_faulty(heard)
        if fault:
            raise fault
        self._newest = newest and min(newest, started)
        self._moved.set()
        return behind, flaw


def _is_an_owners(said: HistoryEntry, unread: Unread) -> bool:
    return said.sender_id in unread.owners and said.at >= unread.owners[said.sender_id]
