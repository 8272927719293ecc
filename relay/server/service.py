"""The running relay's loops."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from relay.base import Chat, Text, UserError
from relay.base.priority import priority
from relay.bus.bus import Bus
from relay.bus.scheduler import Timer, first_due
from relay.chat.message import Message
from relay.rules.expiry import end_expired_rules
from relay.server.connections import AdapterPool, AdapterSupervisor
from relay.server.dispatcher import Dispatcher
from relay.server.leader_election import LeaderElection

# The command line and the agents change things without telling us, so each loop also polls.
# A poll costs about a millisecond, and a file that someone changed is repaired at the second.
_FILE_POLL_SECONDS = 1.2
_FILE_RECHECK_SECONDS = 0.5
_OUTBOX_POLL_SECONDS = 3.0
_CLOCK_POLL_SECONDS = 1.0
_MODEL_TASK_SECONDS = 3.0
_PERIODIC_SECONDS = 1.0
_IDLE_PERIODIC_SECONDS = 5.0
_IDLE_AFTER_SECONDS = 10.0
_BUSY_SECONDS = 0.05  # A task that takes longer has found work to do.
# While corrections keep coming, one writing of the files now and then serves them all.
_BURST_LULL_SECONDS = 0.5
_BURST_FILE_SECONDS = 0.25
_BURST_PERIODIC_SECONDS = 30.0
_HEAD_START_SECONDS = 0.05
_RETRY_SECONDS = 5.0
# After this long, later jobs go ahead of one that hangs or keeps failing.
_JOB_TIMEOUT_SECONDS = 1800.0

log = logging.getLogger(__name__)
T = TypeVar("T")


class Service:
    """Runs the adapters, file sync, the dispatcher, scheduled jobs and periodic tasks, each in its own loop."""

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
        self._outbox_changed = asyncio.Event()
        self._reply_owed = False
        self._periodic_due = asyncio.Event()
        self._last_answer = self._last_busy = time.monotonic()
        self._sending: set[str] = set()
        self._timers = [Timer(bus.context, job) for job in bus.jobs]
        self._ticking: set[Timer] = set()
        self._team_problems: tuple[Text, ...] = ()

    async def run(self) -> None:
        """Until cancelled."""
        on_change = partial(asyncio.get_running_loop().call_soon_threadsafe, self._on_database_change)
        try:
            async with self._election.joined(on_change), asyncio.TaskGroup() as tasks:
                await self._dispatcher.take_over()
                tasks.create_task(_repeat(partial(self._run_due_jobs, tasks), _CLOCK_POLL_SECONDS))
                tasks.create_task(_repeat(self._sync_files, _FILE_POLL_SECONDS, self._rules_changed))
                tasks.create_task(_repeat(partial(self._dispatch, tasks), _OUTBOX_POLL_SECONDS, self._outbox_changed))
                tasks.create_task(_repeat(self._run_periodic, _PERIODIC_SECONDS, self._periodic_due))
                for task, copies in Counter(self._bus.model_tasks).items():
                    self._start_model_task(tasks, task, copies)
                for platform in self._platforms:
                    tasks.create_task(self._listen_while_leader(platform))
        finally:
            await self._adapters.close()
            self._committer.shutdown()

    async def accept(self, message: Message) -> bool:
        priority.take()
        answered = await asyncio.get_running_loop().run_in_executor(self._committer, self._commit, message)
        if answered:
            is_alone = time.monotonic() - self._last_answer > 2 * _HEAD_START_SECONDS
            self._reply_owed, self._last_answer = True, time.monotonic()
            self._rules_changed.set()
            if is_alone:  # Acknowledging takes the interpreter for milliseconds, and nobody is waiting for that.
                self._files_written.clear()
                await _wait_for(self._files_written, _HEAD_START_SECONDS)
            self._periodic_due.set()
        elif not self._reply_owed:
            priority.release()
        return answered

    def _commit(self, message: Message) -> bool:
        self._election.claim_if_window(message.chat)
        return self._bus.accept(message)

    def _on_database_change(self) -> None:
        self._reply_owed = True
        self._rules_changed.set()

    async def _listen_while_leader(self, platform: str) -> None:
        while True:
            if not self._election.is_leader(platform):
                with suppress(UserError):
                    await self._adapters.get(platform)  # Importing an SDK would take up much of a take-over.
                await self._election.wait_until_leader(platform)
            connection = AdapterSupervisor(self._bus, platform, self.accept)
            await self._election.while_leader(platform, connection.keep_listening(self._adapters))

    def _start_model_task(self, tasks: asyncio.TaskGroup, task: Callable[[], None], copies: int) -> None:
        """Of a task that is listed several times, one copy polls for work. The others poll only while it is busy."""
        busy = asyncio.Event()

        async def first() -> None:
            timer = asyncio.get_running_loop().call_later(_BUSY_SECONDS, busy.set)
            try:
                await self._threads.run_slow(task)
            finally:
                timer.cancel()
                busy.clear()

        async def other() -> None:
            await busy.wait()
            await self._threads.run_slow(task)

        for step in (first, *[other] * (copies - 1)):
            tasks.create_task(_repeat(step, _MODEL_TASK_SECONDS))

    async def _run_periodic(self) -> float:
        latest = time.monotonic() + _BURST_PERIODIC_SECONDS
        while (wait := min(self._last_answer + _BURST_LULL_SECONDS, latest) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        self._periodic_due.clear()
        if await self._threads.run_slow(self._periodic_tasks):
            self._rules_changed.set()
        is_idle = time.monotonic() - max(self._last_answer, self._last_busy) > _IDLE_AFTER_SECONDS
        return _IDLE_PERIODIC_SECONDS if is_idle else _PERIODIC_SECONDS

    def _periodic_tasks(self) -> bool:
        """Whether any rule has ended or come back."""
        started = time.monotonic()
        ended = end_expired_rules(self._context.database, self._context.now(), self._context.options.host)
        self._bus.run_periodic_tasks()
        if time.monotonic() - started > _BUSY_SECONDS:
            self._last_busy = time.monotonic()
        return ended

    async def _sync_files(self) -> float:
        """Files come before replies, which would compete with them and, as receipts, wait for them anyway."""
        reply_owed, self._reply_owed = self._reply_owed, False
        answered_before = self._last_answer
        await self._threads.write_files(self._context.sync.run)
        self._files_written.set()
        if reply_owed:
            priority.release()
            self._outbox_changed.set()
        if self._context.team.problems != self._team_problems:
            await self._threads.write_files(self._report_team_problems)
        if self._last_answer != answered_before:
            await asyncio.sleep(_BURST_FILE_SECONDS)
        return _FILE_RECHECK_SECONDS if self._context.sync.has_pending_change else _FILE_POLL_SECONDS

    def _report_team_problems(self) -> None:
        problems, today = self._context.team.problems, self._context.now().date()
        with self._context.database.write() as db:
            for problem in problems:
                log.warning("%s", problem.en)
                self._context.notifier.tell_owners(db, f"team:{today}:{problem.en}", problem)
        self._team_problems = problems

    async def _run_due_jobs(self, tasks: asyncio.TaskGroup) -> None:
        """Jobs run in the order of their slots, because each may read what the one before has written."""
        while waiting := [timer for timer in self._timers if timer not in self._ticking and not timer.is_quiet()]:
            if not (timer := await asyncio.to_thread(first_due, waiting)):
                return
            self._ticking.add(timer)
            await asyncio.wait([tasks.create_task(self._tick(timer))], timeout=_JOB_TIMEOUT_SECONDS)

    async def _tick(self, timer: Timer) -> None:
        while await _logging_errors(partial(self._threads.run_slow, timer.tick)) is None:
            pass
        self._outbox_changed.set()
        self._ticking.discard(timer)

    async def _dispatch(self, tasks: asyncio.TaskGroup) -> None:
        """Each chat has its own task, so one that is rate-limited or down holds up no other."""
        await self._election.take_over_won()
        for chat in await self._election.ours_among(await self._dispatcher.waiting_chats()) - self._sending:
            self._sending.add(chat)
            tasks.create_task(self._send_to(chat))

    async def _send_to(self, chat: str) -> None:
        if await self._election.while_leader(
            Chat.parse(chat).platform, _logging_errors(partial(self._dispatcher.empty, chat))
        ):
            self._outbox_changed.set()  # A message may have been posted just as this task found none.
        self._sending.discard(chat)


async def _repeat(
    step: Callable[[], Awaitable[float | None]], seconds: float, wake: asyncio.Event | None = None
) -> None:
    """A step can return a wait of its own."""
    while True:
        if wake:
            wake.clear()
        wait = await _logging_errors(step) or seconds
        await (_wait_for(wake, wait) if wake else asyncio.sleep(wait))


async def _wait_for(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def _logging_errors(step: Callable[[], Awaitable[T]]) -> T | None:
    try:
        return await step()
    except UserError as problem:
        log.warning("%s", problem)
    except Exception:
        log.exception("A background step failed, and will be tried again")
    await asyncio.sleep(_RETRY_SECONDS)
    return None
