"""The running relay: listeners, the file keeper, the courier and the timers, each on its own."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from relay.base.address import Chat
from relay.base.errors import UserError
from relay.base.text import Text
from relay.bus.bus import Bus
from relay.bus.scheduler import Timer, first_due
from relay.chat.message import Message
from relay.rules.expiry import end_expired_rules
from relay.server.connections import AdapterPool, AdapterSupervisor
from relay.server.dispatcher import Dispatcher
from relay.server.leader_election import LeaderElection

# The command line and the agents change things without telling us, so each loop also looks for itself.
# Each look costs about a millisecond, and a file that someone changed is repaired at the second.
_FILES_EVERY, _SECOND_LOOK_AFTER, _OUTBOX_EVERY, _CLOCK_EVERY, _AFTER_FAILURE = 1.2, 0.5, 3.0, 1.0, 5.0
_CHORES_EVERY, _CHORES_WHEN_IDLE, _IDLE_AFTER, _A_REAL_CHORE = 1.0, 5.0, 10.0, 0.05
# While corrections keep coming, one writing of the files now and then serves them all.
_LULL, _FILES_IN_A_BURST, _CHORES_IN_A_BURST = 0.5, 0.25, 30.0
_HEAD_START = 0.05
_MOST_DOUBTS = 100
# After this long, later jobs go ahead of one that hangs or keeps failing.
_JOB_TIMEOUT = 1800.0

log = logging.getLogger(__name__)
T = TypeVar("T")


class Service:
    def __init__(self, bus: Bus, adapters: AdapterPool, local_platforms: Sequence[str] = ()) -> None:
        """`local_platforms` are listened to besides those that have a bot."""
        self._bus = bus
        self._context = bus.context
        self._threads = bus.context.threads
        self._adapters = adapters
        self._platforms = (*local_platforms, *bus.context.options.platforms)
        self._dispatcher = Dispatcher(bus, adapters.get)
        self._election = LeaderElection(bus.context, adapters.platforms)
        # Platforms allow 3 s for an acknowledgement, so commits never queue behind other work.
        self._committer = ThreadPoolExecutor(1, "commit")
        self._rules_changed = asyncio.Event()
        self._files_written = asyncio.Event()
        self._mail = asyncio.Event()
        self._reply_owed = False
        self._chores_owed = asyncio.Event()
        self._last_answer = self._last_busy = time.monotonic()
        self._doubts: asyncio.Queue[Message] = asyncio.Queue(_MOST_DOUBTS)
        self._sending: set[str] = set()
        self._timers = [Timer(bus.context, job) for job in bus.jobs]
        self._ticking: set[Timer] = set()
        self._team_problems: tuple[Text, ...] = ()

    async def run(self) -> None:
        """Until cancelled."""
        on_news = partial(asyncio.get_running_loop().call_soon_threadsafe, self._hear_news)
        try:
            async with self._election.joined(on_news), asyncio.TaskGroup() as tasks:
                await self._dispatcher.take_over()
                tasks.create_task(_repeat(partial(self._watch_the_clock, tasks), _CLOCK_EVERY))
                tasks.create_task(_repeat(self._keep_files, _FILES_EVERY, self._rules_changed))
                tasks.create_task(_repeat(partial(self._send_mail, tasks), _OUTBOX_EVERY, self._mail))
                tasks.create_task(_repeat(self._do_chores, _CHORES_EVERY, self._chores_owed))
                tasks.create_task(_repeat(self._reconsider, 0))
                for platform in self._platforms:
                    tasks.create_task(self._listen_in_turns(platform))
        finally:
            await self._adapters.close()
            self._committer.shutdown()

    async def accept(self, message: Message) -> bool:
        answered = await asyncio.get_running_loop().run_in_executor(self._committer, self._commit, message)
        if answered:
            is_alone = time.monotonic() - self._last_answer > 2 * _HEAD_START
            self._reply_owed, self._last_answer = True, time.monotonic()
            self._rules_changed.set()
            if is_alone:
                await self._let_the_files_go_first()
            self._chores_owed.set()
        if self._context.options.model and not self._doubts.full():
            self._doubts.put_nowait(message)
        return answered

    async def _let_the_files_go_first(self) -> None:
        """Acknowledging takes the interpreter for milliseconds, and nobody is waiting for that."""
        self._files_written.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_HEAD_START):
                await self._files_written.wait()

    def _commit(self, message: Message) -> bool:
        self._election.note_heard_in(message.chat)
        return self._bus.accept(message)

    def _hear_news(self) -> None:
        self._reply_owed = True
        self._rules_changed.set()

    async def _listen_in_turns(self, platform: str) -> None:
        while True:
            if not self._election.is_on_duty(platform):
                with suppress(UserError):
                    await self._adapters.get(platform)  # Importing an SDK would take up much of a take-over.
                await self._election.wait_for_duty(platform)
            connection = AdapterSupervisor(self._bus, platform, self.accept)
            await self._election.while_on_duty(platform, connection.keep_listening(self._adapters))

    async def _reconsider(self) -> None:
        await self._threads.run_slow(self._bus.reconsider, await self._doubts.get())

    async def _do_chores(self) -> float:
        latest = time.monotonic() + _CHORES_IN_A_BURST
        while (wait := min(self._last_answer + _LULL, latest) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        self._chores_owed.clear()
        if await self._threads.run_slow(self._chores):
            self._rules_changed.set()
        is_idle = time.monotonic() - max(self._last_answer, self._last_busy) > _IDLE_AFTER
        return _CHORES_WHEN_IDLE if is_idle else _CHORES_EVERY

    def _chores(self) -> bool:
        """Whether any rule has ended or come back."""
        started = time.monotonic()
        ended = end_expired_rules(self._context.database, self._context.now(), self._context.options.host)
        self._bus.run_periodic_tasks()
        if time.monotonic() - started > _A_REAL_CHORE:
            self._last_busy = time.monotonic()
        return ended

    async def _keep_files(self) -> float:
        """Files come before replies, which would compete with them and, as receipts, wait for them anyway."""
        reply_owed, self._reply_owed = self._reply_owed, False
        answered_before = self._last_answer
        await self._threads.write_files(self._context.sync.run)
        self._files_written.set()
        if reply_owed:
            self._mail.set()
        if self._context.team.problems != self._team_problems:
            await self._threads.write_files(self._report_team_problems)
        if self._last_answer != answered_before:
            await asyncio.sleep(_FILES_IN_A_BURST)
        return _SECOND_LOOK_AFTER if self._context.sync.is_stirring else _FILES_EVERY

    def _report_team_problems(self) -> None:
        problems, today = self._context.team.problems, self._context.now().date()
        with self._context.database.write() as db:
            for problem in problems:
                log.warning("%s", problem.en)
                self._context.notifier.tell_owners(db, f"team:{today}:{problem.en}", problem)
        self._team_problems = problems

    async def _watch_the_clock(self, tasks: asyncio.TaskGroup) -> None:
        """Jobs run in the order of their slots, because each may read what the one before has written."""
        while waiting := [timer for timer in self._timers if timer not in self._ticking and not timer.is_quiet()]:
            if timer := await asyncio.to_thread(first_due, waiting):
                self._ticking.add(timer)
                await asyncio.wait([tasks.create_task(self._tick(timer))], timeout=_JOB_TIMEOUT)
            else:
                return

    async def _tick(self, timer: Timer) -> None:
        while await _survived(partial(self._threads.run_slow, timer.tick)) is None:
            pass
        self._mail.set()
        self._ticking.discard(timer)

    async def _send_mail(self, tasks: asyncio.TaskGroup) -> None:
        """Each chat has its own task, so one that is rate-limited or down holds up no other."""
        await self._election.note_new_duties()
        for chat in await self._election.ours_among(await self._dispatcher.waiting_chats()) - self._sending:
            self._sending.add(chat)
            tasks.create_task(self._send_to(chat))

    async def _send_to(self, chat: str) -> None:
        if await self._election.while_on_duty(
            Chat.parse(chat).platform, _survived(partial(self._dispatcher.empty, chat))
        ):
            self._mail.set()  # A letter may have been posted just as this task found none.
        self._sending.discard(chat)


async def _repeat(
    step: Callable[[], Awaitable[float | None]], seconds: float, wake: asyncio.Event | None = None
) -> None:
    """A step can return a wait of its own."""
    wake = wake or asyncio.Event()
    while True:
        wake.clear()
        wait = await _survived(step) or seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                await wake.wait()


async def _survived(step: Callable[[], Awaitable[T]]) -> T | None:
    try:
        return await step()
    except UserError as problem:
        log.warning("%s", problem)
    except Exception:
        log.exception("A background step failed, and will be tried again")
    await asyncio.sleep(_AFTER_FAILURE)
    return None
