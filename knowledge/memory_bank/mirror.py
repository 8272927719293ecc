"""Keeps Memory Bank in step with the rules: decides when a pass is due, and retries one that failed."""

import logging
import math
import threading
import time
from datetime import datetime, timedelta

from knowledge.memory_bank.client import Client, Refused
from knowledge.memory_bank.mirror_pass import MirrorPass
from knowledge.memory_bank.state import MirrorState, changing_state, load_state
from relay.base import UNEXPECTED, Text, UserError
from relay.context import Context
from relay.rules.book import RuleBook

_DRIFT_CHECK_SECONDS = 600
_MAX_BACKOFF_SECONDS = 300
_LOCKED_SECONDS = 0.5
_COMMAND_SECONDS = 30.0
_COMMAND_ATTEMPTS = 4

log = logging.getLogger(__name__)


class Mirror:
    """Copies the shared rules into one scope. `withdrawing` takes ours out instead."""

    def __init__(self, context: Context, client: Client, *, withdrawing: bool = False) -> None:
        self._context, self._client, self._withdrawing = context, client, withdrawing
        self._pass: MirrorPass | None = None
        self._mirrored_revision: int | None = None
        self._pause: tuple[datetime, datetime] | None = None
        self._failures = 0
        self._thread: threading.Thread | None = None
        self._is_closed = False

    def start_if_due(self) -> None:
        """The task in `serve`. It works on a daemon thread, since shutting down waits for the task's own."""
        if not (self._thread and self._thread.is_alive()) and self._is_due():
            self._thread = threading.Thread(target=self._advance_and_log, name="memory-bank", daemon=True)
            self._thread.start()

    def catch_up(self, seconds: float = _COMMAND_SECONDS) -> None:
        """A whole pass now, for the command line. It gives up on any wait that would take it past `seconds`."""
        deadline, self._failures = time.monotonic() + seconds, 0
        while True:
            self._pause = None
            wait = self.advance(deadline)
            if wait is None or self._failures >= _COMMAND_ATTEMPTS or time.monotonic() + wait >= deadline:
                return
            time.sleep(wait)

    def advance(self, deadline: float = math.inf) -> float | None:
        """Does all that needs no waiting. Returns the seconds after which it could go on, if that would help."""
        if not self._is_due():
            return None
        try:
            with changing_state(self._context.options.home) as state:
                return self._advance(state, deadline)
        except BlockingIOError:
            return _LOCKED_SECONDS

    def close(self) -> None:
        self._is_closed = True

    def _is_due(self) -> bool:
        """A change of the rules ends the pause after a pass, but not the one after a failure."""
        if not (self._pause and self._pause[0] <= self._context.now() < self._pause[1]):
            return True
        return self._mirrored_revision is not None and self._mirrored_revision != self._revision()

    def _advance(self, state: MirrorState, deadline: float) -> float | None:
        self._pause, wait = None, 0.0
        try:
            while not (wait or self._is_closed) and time.monotonic() < deadline:
                # Checked before every request, so that a rule that has just become private is not sent.
                if not (self._pass and self._pass.revision == self._revision()):
                    self._pass = MirrorPass(self._context, self._client, withdrawing=self._withdrawing)
                if (asked := self._pass.step(state)) is None:
                    self._failures = self._failures + 1 if state.problem else 0
                    self._pause_for(self._backoff() if state.problem else _DRIFT_CHECK_SECONDS, self._pass.revision)
                    return None
                wait = asked
            return wait or None
        except Exception as error:
            if not isinstance(error, UserError):
                log.exception("Memory Bank could not be brought up to date")
            state.problem = error.text if isinstance(error, UserError) else UNEXPECTED
            self._failures = 1 if self._pass and self._pass.has_written else self._failures + 1
            wait = max(self._backoff(), error.retry_after if isinstance(error, Refused) else 0)
            self._pause_for(wait, None)
            return wait if isinstance(error, Refused) and error.is_temporary else None

    def _advance_and_log(self) -> None:
        before = load_state(home := self._context.options.home).problem
        try:
            self.advance()
        except (UserError, OSError) as error:  # Our database or our disk.
            self._pause_for(_MAX_BACKOFF_SECONDS, None)
            log.warning("Memory Bank: %s", error)
        if (problem := load_state(home).problem) and problem != before:
            log.warning("Memory Bank: %s", problem.en)

    def _backoff(self) -> float:
        return min(2.0 ** min(self._failures - 1, 10), _MAX_BACKOFF_SECONDS)

    def _pause_for(self, seconds: float, mirrored_revision: int | None) -> None:
        now = self._context.now()
        self._pass, self._mirrored_revision = None, mirrored_revision
        self._pause = now, now + timedelta(seconds=seconds)

    def _revision(self) -> int:
        with self._context.database.read() as db:
            return RuleBook(db).history.revision()


def withdraw(context: Context) -> Text | None:
    """Removes our memories, however long the quota makes that. Returns why some remain, if any may."""
    if not context.options.vertex:
        return None
    Mirror(context, Client(context.options.vertex), withdrawing=True).catch_up(math.inf)
    problem = load_state(context.options.home).problem
    return problem and Text("Our rules may still be in Memory Bank. ", "Memory Bank 里可能还留有我们的规则。").then(
        problem
    )
