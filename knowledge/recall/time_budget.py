"""How long one turn at indexing may last."""

import math
import time
from collections.abc import Callable


class TimeBudget:
    """A time limit for indexing, or none without `seconds`. It ends early if `must_stop` says so."""

    def __init__(self, seconds: float = math.inf, must_stop: Callable[[], object] = bool) -> None:
        self._deadline, self._must_stop = time.monotonic() + seconds, must_stop
        # A commit costs much the same however little it holds, but cannot be cut short.
        self.items_per_commit = 2_000 if seconds == math.inf else 400

    def may_continue(self) -> bool:
        return time.monotonic() < self._deadline and not self._must_stop()
