"""Takes letters from the outbox to their platforms, under the one retry policy."""

import asyncio
import hashlib
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_delay, wait_exponential

from relay.bus import Bus
from relay.chat.adapter import ChatMoved, Misconfigured, Outgoing, Sender, TryAgain
from relay.chat.reply import Reply
from relay.outbox.letters import Later, Letter, Outbox
from relay.outbox.split import split
from relay.store.database import DatabaseUnavailable
from relay.text import UNEXPECTED, Problem, Text

GIVE_UP_AFTER = timedelta(hours=24)
_LEASE = timedelta(minutes=5)
_BACK_OFF = wait_exponential(multiplier=0.5, max=120)

log = logging.getLogger(__name__)
T = TypeVar("T")


class Courier:
    def __init__(self, bus: Bus, adapter_for: Callable[[str], Awaitable[Sender]]) -> None:
        self._bus = bus
        self._relay = bus.relay
        self._adapter_for = adapter_for
        self._holder = f"{bus.relay.options.host}/{os.getpid()}/"

    async def waiting_chats(self) -> list[str]:
        def look() -> list[str]:
            with self._relay.database.read() as db:
                return Outbox(db).waiting_chats()

        return await asyncio.to_thread(look)

    async def empty(self, chat: str) -> bool:
        """Send a chat's letters in order, and say whether there were any."""
        found = False
        while letter := await self._store(lambda box: box.claim(chat, self._holder, self._relay.now(), self._lease())):
            found = True
            await self._finish(letter, await self._failure_of(letter))
        return found

    async def take_over(self) -> None:
        """Free the letters that an earlier process on this host was holding when it died."""
        await self._store(lambda box: box.release(f"{self._relay.options.host}/"))

    async def let_go(self) -> None:
        await self._store(lambda box: box.release(self._holder))

    async def _finish(self, letter: Letter, failure: Text | None) -> None:
        if failure:
            log.warning("Gave up on a message to %s: %s", letter.chat, failure.en)
        await asyncio.to_thread(self._bus.finish, letter, failure)

    async def _failure_of(self, letter: Letter) -> Text | None:
        try:
            await self._deliver(letter)
        except DatabaseUnavailable:
            raise
        except Problem as problem:
            return problem.text
        except Exception:
            log.exception("Could not send to %s", letter.chat)
            return UNEXPECTED
        return None

    async def _deliver(self, letter: Letter) -> None:
        adapter = await self._adapter_for(letter.chat.platform)
        reply = await asyncio.to_thread(self._bus.compose, letter.body or Reply())
        if reply == Reply():  # There is no longer anything to say.
            return
        parts = await asyncio.to_thread(split, reply, adapter.fits)
        if isinstance(letter.body, Later) and len(parts) > 1:
            # After a restart, the remaining parts must be cut from the same text.
            await self._store(lambda box: box.composed(letter, reply))
        for index in range(letter.parts_sent, len(parts)):
            key = hashlib.sha256(f"{letter.key}/{index}".encode()).hexdigest()[:24]
            await self._send(adapter, letter, Outgoing(letter.chat, parts[index], key, letter.reply_handle))
            if index + 1 < len(parts):
                await self._note_progress(letter, index + 1)

    async def _note_progress(self, letter: Letter, parts_sent: int) -> None:
        await self._store(lambda box: box.progressed(letter, parts_sent, self._lease()))

    async def _send(self, adapter: Sender, letter: Letter, outgoing: Outgoing) -> None:
        async def note_delay(state: RetryCallState) -> None:
            problem = _problem_in(state)
            log.warning("Will try %s again in %.1f s: %s", letter.chat, state.upcoming_sleep, problem)
            until = self._lease() + timedelta(seconds=state.upcoming_sleep)
            await self._store(lambda box: box.delayed(letter, problem.text, until))

        # A bad token is retried too: the owner can mend it, and then the letter should still go.
        policy = AsyncRetrying(
            retry=retry_if_exception_type((TryAgain, Misconfigured)),
            wait=wait_as_asked,
            stop=stop_after_delay(GIVE_UP_AFTER),
            before_sleep=note_delay,
            reraise=True,
        )
        await policy(self._send_once, adapter, outgoing)

    async def _send_once(self, adapter: Sender, outgoing: Outgoing) -> None:
        try:
            await adapter.send(outgoing)
        except ChatMoved as moved:
            new_id = moved.new_id
            await self._store(lambda box: box.note_move(outgoing.chat, new_id))
            await adapter.send(replace(outgoing, chat=replace(outgoing.chat, id=new_id), reply_handle=""))

    def _lease(self) -> datetime:
        return self._relay.now() + _LEASE

    async def _store(self, work: Callable[[Outbox], T]) -> T:
        def in_transaction() -> T:
            with self._relay.database.write() as db:
                return work(Outbox(db))

        return await asyncio.to_thread(in_transaction)


def _problem_in(state: RetryCallState) -> Problem:
    problem = state.outcome and state.outcome.exception()
    assert isinstance(problem, Problem)
    return problem


def wait_as_asked(state: RetryCallState) -> float:
    problem = _problem_in(state)
    return problem.after if isinstance(problem, TryAgain) and problem.after else _BACK_OFF(state)
