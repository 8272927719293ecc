"""Thread pools for blocking work, kept apart so that quick work never queues behind slow work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

# They start on demand, and each chat or job needs one at a time, so slow work does not queue behind its own kind.
_MAX_SLOW_THREADS = 128

T = TypeVar("T")


class Threads:
    """One thread for writing the agents' files, and a pool for anything that may wait for a model or a program.

    `asyncio.to_thread` has only a few threads, so it is kept for short transactions.
    """

    def __init__(self) -> None:
        self._files = ThreadPoolExecutor(1, "files")
        self._slow = ThreadPoolExecutor(_MAX_SLOW_THREADS, "slow")

    async def write_files(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._files, work)

    async def run_slow(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._slow, work, *arguments)

    def close(self) -> None:
        """Waits for the work that has started."""
        self._files.shutdown()
        self._slow.shutdown()
