"""Leader election: of the hosts that share a database, only one runs each bot and posts through it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import Connection

from relay.base import API, OPENCLAW, Chat
from relay.context import Context
from relay.messaging.routing import chats_of_other_hosts, claim_window, host_of_window, release_leases
from relay.server.transactions import transact
from relay.store.hosts import register_host

if TYPE_CHECKING:
    from relay.server.advisory_locks import AdvisoryLocks

_POLL_SECONDS = 0.2

log = logging.getLogger(__name__)
T = TypeVar("T")


class LeaderElection:
    """Tracks which platforms this host leads. On SQLite there is no other host, so it leads them all."""

    def __init__(self, context: Context, platforms: Collection[str]) -> None:
        self._database, self._options, self._team = context.database, context.options, context.team
        self._platforms = set(platforms) - {API, OPENCLAW}
        self._contested = self._platforms if context.database.shared else set()
        self._ours: set[str] = set()
        self._locks: AdvisoryLocks | None = None
        self._registered_at = 0

    @asynccontextmanager
    async def joined(self, on_change: Callable[[], object]) -> AsyncIterator[None]:
        """`on_change` is called from another thread whenever any host has changed the database."""
        if not self._database.shared:
            yield
            return
        from relay.server.advisory_locks import AdvisoryLocks  # It needs PostgreSQL's driver.

        self._locks = locks = AdvisoryLocks(self._database, self._options.host, self._platforms, on_change)
        try:
            await asyncio.to_thread(locks.start)
            await self._register(locks.sessions)
            yield
        finally:
            await asyncio.to_thread(locks.stop)

    def is_leader(self, platform: str) -> bool:
        held = self._locks.held if self._locks else ()
        return platform not in self._contested or (platform in self._ours and platform in held)

    async def take_over_won(self) -> None:
        """Take over the platforms that this host has just won. Their last leader may have died holding leases."""
        if self._locks is None:
            return
        if self._locks.sessions != self._registered_at:  # While it was away, it may have been retired.
            await self._register(self._locks.sessions)
        held = self._locks.held
        self._ours &= held
        for platform in held - self._ours:
            await transact(self._database.write, partial(release_leases, platform=platform, host=self._options.host))
            self._ours.add(platform)
            log.info("This host now runs %s.", platform)

    async def wait_until_leader(self, platform: str) -> None:
        while not self.is_leader(platform):  # noqa: ASYNC110 - leadership also ends by time alone, so it is polled
            await asyncio.sleep(_POLL_SECONDS)

    async def while_leader(self, platform: str, work: Awaitable[T]) -> T | None:
        """The work is cancelled when this host stops leading, before another can start."""
        if platform not in self._contested:
            return await work
        task = asyncio.ensure_future(work)
        try:
            while not task.done() and self.is_leader(platform):
                await asyncio.wait([task], timeout=_POLL_SECONDS)
            return task.result() if task.done() else None
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def ours_among(self, addresses: Iterable[str]) -> set[str]:
        chats = {Chat.parse(address): address for address in addresses}
        find = partial(chats_of_other_hosts, chats=chats, host=self._options.host, platforms=self._platforms)
        theirs = await transact(self._database.read, find) if chats and self._database.shared else set()
        return {address for chat, address in chats.items() if chat not in theirs and self.is_leader(chat.platform)}

    def claim_if_window(self, chat: Chat) -> None:
        if self._database.shared and chat.platform == OPENCLAW:
            with self._database.write() as db:
                if host_of_window(db, chat) != self._options.host:
                    claim_window(db, chat, self._options.host)

    async def _register(self, sessions: int) -> None:
        def store(db: Connection) -> None:
            unshared = [agent_id for agent_id, its in self._options.agents.items() if not its.shares]
            register_host(db, self._options.host, self._platforms, self._options.allowed, unshared)
            self._team.store(db)

        await transact(self._database.write, store)
        self._registered_at = sessions
