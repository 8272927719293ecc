"""Sends the outbox's messages to their platforms, under the one retry policy."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TypeVar
from uuid import uuid4

from sqlalchemy import Connection
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_delay, wait_exponential

from relay.base import UNEXPECTED, Text, UserError
from relay.bus.bus import Bus
from relay.chat.adapter import ChatMoved, Misconfigured, Outgoing, Sender, TryAgain
from relay.chat.reply import Reply
from relay.chat.split import part_key, split
from relay.commands.voice import VOICE_NOTE, answer_transcript
from relay.messaging.outbox import DeferredReply, Outbox, OutboxMessage
from relay.server import leases
from relay.server.leases import LeaseLost, LeaseWatch
from relay.server.rate_limiter import RateLimiter
from relay.server.transactions import transact
from relay.server.voice_notes import transcript_of
from relay.store.database import DatabaseUnavailable

# Every wait here is on the monotonic clock, which does not jump, and stands still while the machine sleeps.
GIVE_UP_AFTER = timedelta(hours=24)
_BACK_OFF = wait_exponential(multiplier=0.5, max=120)
# Two replies are no nuisance, and each keeps its own buttons.
_MIN_BURST_MESSAGES = 3
_BURST_GAP_SECONDS = 0.4
_MAX_BURST_SECONDS = 5.0
_STOP_GRACE_SECONDS = 1.0  # Shorter than the gap between our giving up a platform and another host's taking it.

log = logging.getLogger(__name__)
T = TypeVar("T")


class Dispatcher:
    """Leases each chat's oldest message, composes and splits it, and retries until it is sent or given up on."""

    def __init__(self, bus: Bus, adapter_for: Callable[[str], Awaitable[Sender]]) -> None:
        self._bus = bus
        self._context = bus.context
        self._adapter_for = adapter_for
        self._holder = f"{bus.context.options.host}/{uuid4().hex}"
        self._leases = LeaseWatch(self._holder)
        self._rate_limiter = RateLimiter()
        self._sent = deque[str](maxlen=1_000)  # An outage of the database can keep a send from being recorded.

    async def waiting_chats(self) -> list[str]:
        return await self._read(Outbox.waiting_chats)

    async def empty(self, chat: str) -> bool:
        """Send a chat's messages in order, and say whether there were any."""
        found = False
        while first := await self._read(lambda box: box.first_in_line(chat)):
            if self._leases.is_held_by_another(first):
                break
            found = True
            in_a_burst = bool(first.burst_composer) and await self._wait_out_burst(first)
            if message := await self._write(partial(self._claim, first, in_a_burst)):
                await _with_grace_on_stop(self._send_leased(message))
        return found

    async def take_over(self) -> None:
        """Free the messages that an earlier process on this host was holding when it died."""
        await self._write(lambda box: box.release(f"{self._context.options.host}/"))

    async def let_go(self) -> None:
        await self._write(lambda box: box.release(self._holder))

    async def _wait_out_burst(self, first: OutboxMessage) -> bool:
        """Whether there was one. Messages that come while the platform's rate holds us back are part of it."""
        with suppress(Exception):  # Sending will meet the same fault, and report it.
            await self._rate_limiter.until_free(
                first.chat, (await self._adapter_for(first.chat.platform)).rates(first.chat)
            )
        burst = await self._read(lambda box: box.burst_from(first))
        if len(burst) < _MIN_BURST_MESSAGES:
            return False
        before, last = None, await self._read(lambda box: box.last_in_line(str(first.chat)))
        with suppress(TimeoutError):
            async with asyncio.timeout(_MAX_BURST_SECONDS):
                while last != before:
                    await asyncio.sleep(_BURST_GAP_SECONDS)
                    before, last = last, await self._read(lambda box: box.last_in_line(str(first.chat)))
        return True

    def _claim(self, first: OutboxMessage, in_a_burst: bool, box: Outbox) -> OutboxMessage | None:
        burst = box.burst_from(first) if in_a_burst else []
        if not box.claim(first, self._holder):
            return None
        return box.combine(burst) if len(burst) > 1 else first

    async def _send_leased(self, message: OutboxMessage) -> None:
        renewing = asyncio.create_task(self._keep_lease(message))
        try:
            with suppress(LeaseLost):
                if failure := await self._failure_of(message):
                    log.warning("Gave up on a message to %s: %s", message.chat, failure.en)
                await self._record(message, lambda db: self._bus.finish(db, message, failure))
        finally:
            renewing.cancel()

    async def _keep_lease(self, message: OutboxMessage) -> None:
        while True:
            await asyncio.sleep(leases.RENEW_SECONDS)
            with suppress(DatabaseUnavailable):
                await self._write(lambda box: box.renew(message, self._holder))

    async def _failure_of(self, message: OutboxMessage) -> Text | None:
        try:
            await self._deliver(message)
        except (DatabaseUnavailable, LeaseLost):
            raise
        except UserError as problem:
            return problem.text
        except Exception:
            log.exception("Could not send to %s", message.chat)
            return UNEXPECTED
        return None

    async def _deliver(self, message: OutboxMessage) -> None:
        adapter = await self._adapter_for(message.chat.platform)
        if isinstance(message.body, DeferredReply) and message.body.composer == VOICE_NOTE:
            message = await self._transcribed(message, message.body, adapter)
        reply = await self._context.threads.run_slow(self._bus.compose, message.body or Reply())
        if reply == Reply():  # There is no longer anything to say.
            return
        parts = await asyncio.to_thread(split, reply, adapter.fits)
        if isinstance(message.body, DeferredReply) and len(parts) > 1:
            # After a restart, the remaining parts must be cut from the same text.
            await self._record(message, lambda db: Outbox(db).composed(message, reply))
        for index in range(message.parts_sent, len(parts)):
            key = part_key(message.key, index)
            if key not in self._sent:
                await self._send(adapter, message, Outgoing(message.chat, parts[index], key, message.reply_handle))
                self._sent.append(key)
            if index + 1 < len(parts):
                await self._note_progress(message, index + 1)

    async def _transcribed(self, message: OutboxMessage, note: DeferredReply, adapter: Sender) -> OutboxMessage:
        """The proposal is committed with the answer that takes the note's place, so a crash cannot repeat it."""
        try:
            words = await transcript_of(note.arguments["handle"], adapter, self._context.options.transcription)
        except UserError as failure:
            return replace(message, body=self._context.notifier.reply(failure.text))

        def answer(db: Connection) -> None:
            Outbox(db).composed(message, answer_transcript(self._context, db, note.arguments, words) or Reply())

        await self._record(message, answer)
        return await self._read(lambda box: box.find(message.key)) or message

    async def _note_progress(self, message: OutboxMessage, parts_sent: int) -> None:
        await self._record(message, lambda db: Outbox(db).progressed(message, parts_sent))

    async def _send(self, adapter: Sender, message: OutboxMessage, outgoing: Outgoing) -> None:
        async def note_delay(state: RetryCallState) -> None:
            problem = _problem_in(state)
            log.warning("Will try %s again in %.1f s: %s", message.chat, state.upcoming_sleep, problem)
            await self._record(message, lambda db: Outbox(db).delayed(message, problem.text))

        # A bad token is retried too: the owner can fix it, and then the message should still go.
        policy = AsyncRetrying(
            retry=retry_if_exception_type((TryAgain, Misconfigured)),
            wait=wait_as_asked,
            stop=stop_after_delay(GIVE_UP_AFTER),
            before_sleep=note_delay,
            reraise=True,
        )
        await policy(self._send_or_follow, adapter, message, outgoing)

    async def _send_or_follow(self, adapter: Sender, message: OutboxMessage, outgoing: Outgoing) -> None:
        try:
            await self._send_once(adapter, message, outgoing)
        except ChatMoved as moved:
            new_id = moved.new_id
            await self._write(lambda box: box.record_chat_move(outgoing.chat, new_id))
            followed = replace(outgoing, chat=replace(outgoing.chat, id=new_id), reply_handle="")
            await self._send_once(adapter, message, followed)

    async def _send_once(self, adapter: Sender, message: OutboxMessage, outgoing: Outgoing) -> None:
        async with self._rate_limiter.sending(outgoing.chat, adapter.rates(outgoing.chat)):
            # While this machine slept, another may have sent it.
            stored = await self._read(lambda box: box.find(message.key))
            if stored is None or stored.holder != self._holder:
                raise LeaseLost
            await adapter.send(outgoing)

    async def _record(self, message: OutboxMessage, note: Callable[[Connection], None]) -> None:
        """Waits out an outage of the database: to forget what has been sent is to send it again."""

        def while_ours(db: Connection) -> None:
            if not Outbox(db).renew(message, self._holder):
                raise LeaseLost
            note(db)

        retrying = AsyncRetrying(retry=retry_if_exception_type(DatabaseUnavailable), wait=wait_exponential(0.1, 5))
        await retrying(transact, self._context.database.write, while_ours)

    async def _read(self, work: Callable[[Outbox], T]) -> T:
        return await transact(self._context.database.read, lambda db: work(Outbox(db)))

    async def _write(self, work: Callable[[Outbox], T]) -> T:
        return await transact(self._context.database.write, lambda db: work(Outbox(db)))


async def _with_grace_on_stop(sending: Awaitable[None]) -> None:
    """A send that is cut off before it is recorded goes out again, so on stopping it gets a moment to finish."""
    task = asyncio.ensure_future(sending)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task], timeout=_STOP_GRACE_SECONDS)
        raise
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


def _problem_in(state: RetryCallState) -> UserError:
    problem = state.outcome and state.outcome.exception()
    assert isinstance(problem, UserError)
    return problem


def wait_as_asked(state: RetryCallState) -> float:
    problem = _problem_in(state)
    return problem.after if isinstance(problem, TryAgain) and problem.after else _BACK_OFF(state)
