"""A program that opened a file before we replaced it goes on writing to the old one. Nothing it writes may be lost."""

import atexit
import fcntl
import logging
import os
import signal
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LOOK_EVERY_SECONDS, _LAST_CALL_SECONDS = 0.05, 3.0
# Where the system cannot say that the writers are gone. Each file held costs a descriptor, and macOS allows 256.
_LONGEST_SECONDS, _MOST_HELD = 600.0, 96

log = logging.getLogger(__name__)


def is_open_for_writing(descriptor: int) -> bool | None:
    """Linux grants a read lease only on a file that nobody can be writing. None where there is no telling."""
    set_lease, set_signal = getattr(fcntl, "F_SETLEASE", None), getattr(fcntl, "F_SETSIG", None)
    if not (set_lease and set_signal):
        return None
    try:
        # Whoever opens the file during our instant of lease signals us, and the default signal is fatal.
        fcntl.fcntl(descriptor, set_signal, signal.SIGURG)
        fcntl.fcntl(descriptor, set_lease, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, set_lease, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


@dataclass
class _Replaced:
    descriptor: int
    path: Path
    size: int
    checksum: int
    since: float
    """When it was replaced, or last written to."""
    was_written: bool = False
    _seen: tuple[int, int] | None = None

    def carry_over(self) -> None:
        """Do to the new file what has been done to the old."""
        status = os.fstat(self.descriptor)
        if (seen := (status.st_size, status.st_mtime_ns)) == self._seen:
            return
        content = os.pread(self.descriptor, status.st_size, 0)
        appended = len(content) >= self.size and zlib.crc32(content[: self.size]) == self.checksum
        if not (appended and len(content) == self.size):
            descriptor = os.open(self.path, os.O_WRONLY | os.O_NOFOLLOW | (os.O_APPEND if appended else os.O_TRUNC))
            with os.fdopen(descriptor, "wb") as file:
                file.write(content[self.size :] if appended else content)
            self.size, self.checksum = len(content), zlib.crc32(content)
            self.since, self.was_written = time.monotonic(), True
        self._seen = seen


class _Afterwatch:
    def __init__(self) -> None:
        self._held: list[_Replaced] = []
        self._lock, self._looking = threading.Lock(), threading.Lock()
        self._watching = False
        atexit.register(self.finish)

    def keep(self, descriptor: int, path: Path, carried: bytes) -> None:
        """Take over the descriptor of a replaced file, whose content up to `carried` is in the new one."""
        replaced = _Replaced(descriptor, path, len(carried), zlib.crc32(carried), time.monotonic())
        if os.fstat(descriptor).st_size > replaced.size:  # Until it is carried over, only this process has it.
            with suppress(OSError):
                replaced.carry_over()
        with self._lock:
            self._held.append(replaced)
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, name="afterwatch", daemon=True).start()
            crowded = len(self._held) > _MOST_HELD
        if crowded:
            self.look()

    def look(self) -> None:
        # Closing a replaced file frees its blocks, which is too slow to keep `keep` waiting for.
        with self._looking:
            with self._lock:
                held, self._held = sorted(self._held, key=lambda one: (one.was_written, one.since)), []
            surplus = len(held) - _MOST_HELD // 2 if len(held) > _MOST_HELD else 0
            kept = [one for at, one in enumerate(held) if self._still_matters(one, surplus=at < surplus)]
            with self._lock:
                self._held[:0] = kept

    def finish(self) -> None:
        """Before the process ends, give a writer that had just opened a file the time to write."""
        deadline = time.monotonic() + _LAST_CALL_SECONDS
        while self._is_too_soon() and time.monotonic() < deadline:
            time.sleep(0.005)
        self.look()

    def _is_too_soon(self) -> bool:
        with self._looking, self._lock:
            lately = time.monotonic() - _LOOK_EVERY_SECONDS
            return any(one.since > lately or is_open_for_writing(one.descriptor) for one in self._held)

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_EVERY_SECONDS)
            self.look()
            with self._looking, self._lock:
                if not self._held:
                    self._watching = False
                    return

    def _still_matters(self, replaced: _Replaced, *, surplus: bool) -> bool:
        quiet_since, writers = replaced.since, is_open_for_writing(replaced.descriptor)
        try:
            replaced.carry_over()
        except OSError as error:
            log.warning("Could not carry a late write over to %s: %s", replaced.path, error)
            writers = None
        patience = 0 if surplus else _LONGEST_SECONDS if writers is None else _LOOK_EVERY_SECONDS
        if writers or replaced.since != quiet_since or time.monotonic() - quiet_since < patience:
            return True
        os.close(replaced.descriptor)
        return False


afterwatch = _Afterwatch()
