"""Lets long jobs pause while a rule is delivered. Beside a busy thread, each system call waits for the interpreter."""

import threading
import time

# A paused job may hold a lock that the delivery needs.
_MAX_PAUSE_SECONDS = 0.15
# So that a stream of messages cannot stop the jobs.
_MIN_GAP_SECONDS = 0.2


class _Priority:
    """A pause for long jobs. A delivery takes it and releases it, and the jobs give way meanwhile."""

    def __init__(self) -> None:
        self._since = -_MIN_GAP_SECONDS
        self._is_over = threading.Event()
        self._is_over.set()

    def take(self) -> None:
        if time.monotonic() - self._since >= _MIN_GAP_SECONDS:
            self._since = time.monotonic()
            self._is_over.clear()

    def release(self) -> None:
        self._is_over.set()

    def give_way(self) -> None:
        """Call it between the files of a long job. It costs nothing while no message is being handled."""
        if not self._is_over.is_set():
            self._is_over.wait(self._since + _MAX_PAUSE_SECONDS - time.monotonic())


priority = _Priority()
