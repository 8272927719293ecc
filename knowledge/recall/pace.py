"""How long one turn at indexing may last, and when it gives way to the process's other threads."""

import math
import time
from collections.abc import Callable

_BUSY_CPU_SECONDS = 0.0005
_PAUSE_SECONDS = 0.02
_MAX_PAUSES = 10


class Pace:
    """Without `seconds` there is no limit. It ends early if `must_stop` says so."""

    def __init__(self, seconds: float = math.inf, must_stop: Callable[[], object] = bool) -> None:
        self._deadline, self._must_stop = time.monotonic() + seconds, must_stop
        # A commit costs much the same however little it holds, but cannot be cut short.
        self.items_per_commit = 2_000 if seconds == math.inf else 400

    def may_continue(self) -> bool:
        return time.monotonic() < self._deadline and not self._must_stop()

    def give_way(self) -> None:
        """Called between the files of a large backlog."""


class BackgroundPace(Pace):
    """Sleeps while other threads work: beside a busy thread, each of their system calls costs them up to 5 ms."""

    def __init__(self, seconds: float, must_stop: Callable[[], object]) -> None:
        super().__init__(seconds, must_stop)
        self._others, self._pauses = _cpu_of_other_threads(), 0

    def give_way(self) -> None:
        while self._pauses < _MAX_PAUSES:
            before, self._others = self._others, _cpu_of_other_threads()
            if self._others - before < _BUSY_CPU_SECONDS:
                return
            time.sleep(_PAUSE_SECONDS)
            self._pauses += 1

    def may_continue(self) -> bool:
        return self._pauses < _MAX_PAUSES and super().may_continue()


def _cpu_of_other_threads() -> float:
    return time.process_time() - time.thread_time()
