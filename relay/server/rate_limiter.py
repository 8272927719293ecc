"""Keeps sends within the rates that their platform states."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from relay.base import Chat
from relay.chat.adapter import Rate


class RateLimiter:
    """Gives each rate a number of slots. A send takes one, and gives it back a full span after it has ended.

    The platform counts a send at some moment between its start and its end, so no delay on the way can bunch them.
    """

    def __init__(self) -> None:
        # A slot that is taken keeps its semaphore alive, so a quiet chat costs nothing.
        self._slots = WeakValueDictionary[tuple[str, str, Rate], asyncio.Semaphore]()

    async def until_free(self, chat: Chat, rates: Sequence[Rate]) -> None:
        for rate in rates:
            async with self._slots_for(chat, rate):
                pass

    @asynccontextmanager
    async def sending(self, chat: Chat, rates: Sequence[Rate]) -> AsyncIterator[None]:
        async with AsyncExitStack() as taken:
            # A chat that must wait for its own rate holds no slot that other chats could use.
            for rate in sorted(rates, key=lambda rate: not rate.per_chat):
                slots = self._slots_for(chat, rate)
                await slots.acquire()
                taken.callback(asyncio.get_running_loop().call_later, rate.seconds, slots.release)
            yield

    def _slots_for(self, chat: Chat, rate: Rate) -> asyncio.Semaphore:
        """A group's topics count as one chat, and so do the two ways to address a user."""
        key = chat.platform, (chat.user_id or chat.id) if rate.per_chat else "", rate
        return self._slots.setdefault(key, asyncio.Semaphore(rate.sends))
