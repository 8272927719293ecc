"""Takes this host's turns at the work that only one host may do: running a bot, and posting through it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from contextlib import asynccontextmanager
from typing import TypeVar

from relay.base.address import API, OPENCLAW, Chat
from relay.context import Context
from relay.messaging.routing import claim_window, host_of_window, only_others_reach, release_leases
from relay.store.hosts import register_host

_LOOK_EVERY = 0.2

log = logging.getLogger(__name__)
T = TypeVar("T")


class LeaderElection:
    """On SQLite there is no other host, so every turn is ours."""

    def __init__(self, context: Context, platforms: Collection[str]) -> None:
        self._database, self._options, self._team = context.database, context.options, context.team
        self._platforms = set(platforms) - {API, OPENCLAW}
        self._in_turns = self._platforms if context.database.shared else set()
        self._ours: set[str] = set()
        self._held: Callable[[], Collection[str]] = frozenset
        self._arrivals: Callable[[], int] = int
        self._enrolled_at = 0

    @asynccontextmanager
    async def joined(self, on_news: Callable[[], object]) -> AsyncIterator[None]:
        """`on_news` is called from another thread whenever any host has changed the database."""
        if not self._database.shared:
            yield
            return
        from relay.server.advisory_locks import AdvisoryLocks  # It needs PostgreSQL's driver.

        duties = AdvisoryLocks(self._database, self._options.host, self._platforms, on_news)
        self._held, self._arrivals = lambda: duties.held, lambda: duties.arrivals
        try:
            await asyncio.to_thread(duties.start)
            await asyncio.to_thread(self._enrol)
            yield
        finally:
            await asyncio.to_thread(duties.stop)

    def is_on_duty(self, platform: str) -> bool:
        return platform not in self._in_turns or (platform in self._ours and platform in self._held())

    async def note_new_duties(self) -> None:
        """The host that had one before may have died with letters in its hands."""
        if self._arrivals() != self._enrolled_at:  # While it was away, it may have been retired.
            await asyncio.to_thread(self._enrol)
        held = set(self._held())
        self._ours &= held
        for platform in held - self._ours:
            await asyncio.to_thread(self._free_letters, platform)
            self._ours.add(platform)
            log.info("This host now runs %s.", platform)

    async def wait_for_duty(self, platform: str) -> None:
        while not self.is_on_duty(platform):  # noqa: ASYNC110 - a duty also ends by time alone, so it is looked at
            await asyncio.sleep(_LOOK_EVERY)

    async def while_on_duty(self, platform: str, work: Awaitable[T]) -> T | None:
        """The work is cancelled when the duty ends, before another host can be given it."""
        if platform not in self._in_turns:
            return await work
        task = asyncio.ensure_future(work)
        try:
            while not task.done() and self.is_on_duty(platform):
                await asyncio.wait([task], timeout=_LOOK_EVERY)
            return task.result() if task.done() else None
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def ours_among(self, addresses: Iterable[str]) -> set[str]:
        chats = {Chat.parse(address): address for address in addresses}
        theirs = await asyncio.to_thread(self._theirs, chats) if chats and self._database.shared else set()
        return {address for chat, address in chats.items() if chat not in theirs and self.is_on_duty(chat.platform)}

    def note_heard_in(self, chat: Chat) -> None:
        if self._database.shared and chat.platform == OPENCLAW:
            with self._database.write() as db:
                if host_of_window(db, chat) != self._options.host:
                    claim_window(db, chat, self._options.host)

    def _theirs(self, chats: Iterable[Chat]) -> set[Chat]:
        with self._database.read() as db:
            return only_others_reach(db, chats, self._options.host, self._platforms)

    def _enrol(self) -> None:
        arrivals = self._arrivals()
        with self._database.write() as db:
            register_host(db, self._options.host, self._platforms, self._options.allowed)
            self._team.store(db)
        self._enrolled_at = arrivals

    def _free_letters(self, platform: str) -> None:
        with self._database.write() as db:
            release_leases(db, platform, self._options.host)
