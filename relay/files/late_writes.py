"""A program that opened a file before we replaced it goes on writing to the old one. Nothing it writes may be lost."""

import atexit
import fcntl
import logging
import os
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from relay.files.debounce import wait_until_still
from relay.files.errors import FileChanged
from relay.files.signature import Signature, signature_of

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
    carried: bytes
    """The content that the new file accounts for."""
    successor: bytes
    """What the new file holds, unless someone has changed it since."""
    since: float
    """When it was replaced, or last written to."""
    was_written: bool = False
    is_owed: bool = False
    """Whether a write has yet to be carried over."""
    _seen: Signature = ()

    def carry_over(self, *, last_chance: bool) -> None:
        """Do to the new file what has been done to the old, at a moment when that overwrites nobody."""
        status = os.fstat(self.descriptor)
        previous, self._seen = self._seen, signature_of(status)
        if self._seen == previous and not self.is_owed:
            return
        content = os.pread(self.descriptor, status.st_size, 0)
        self.is_owed = content not in (self.carried, b"")  # An emptied file is the first half of a save.
        appended = bool(self.carried) and content.startswith(self.carried)
        if not (self.is_owed and (appended or self._seen == previous or last_chance)):
            return
        with os.fdopen(os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW), "r+b") as file:
            live = file.read()
            if not last_chance:
                wait_until_still(self.path, live)
            untouched = live == self.successor
            if appended:
                addition = content[len(self.carried) :]
            elif untouched:
                file.truncate(0)
                live, addition = b"", content
            else:
                addition = _new_lines(content, self.carried, live)
            file.write(addition)
        self.carried, self.is_owed = content, False
        self.since, self.was_written = time.monotonic(), True
        if untouched:
            self.successor = live + addition


def _new_lines(content: bytes, carried: bytes, live: bytes) -> bytes:
    """Both files have been edited. Nothing is taken from the new one, and it gets the lines that only the old has."""
    known = {*carried.splitlines(), *live.splitlines()}
    lines = b"".join(line for line in content.splitlines(keepends=True) if line.rstrip(b"\r\n") not in known)
    return b"\n" + lines if lines and live and not live.endswith(b"\n") else lines


class LateWriteGuard:
    def __init__(self) -> None:
        self._held: list[_Replaced] = []
        self._lock, self._looking = threading.Lock(), threading.Lock()
        self._watching = False
        atexit.register(self.finish)

    def keep(self, descriptor: int, path: Path, before: bytes, after: bytes) -> None:
        """Take over the descriptor of a file that held `before`, and was replaced by one that holds `after`."""
        replaced = _Replaced(descriptor, path, before, after, time.monotonic())
        if os.fstat(descriptor).st_size > len(before):  # Until it is carried over, only this process has it.
            with suppress(OSError, FileChanged):
                replaced.carry_over(last_chance=False)
        with self._lock:
            self._held.append(replaced)
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, name="afterwatch", daemon=True).start()
            crowded = len(self._held) > _MOST_HELD
        if crowded:
            self.look()

    def look(self, *, last: bool = False) -> None:
        # Closing a replaced file frees its blocks, which is too slow to keep `keep` waiting for.
        with self._looking:
            with self._lock:
                held, self._held = sorted(self._held, key=lambda one: one.since), []
            # The surplus goes first. A program that keeps a file open most likely has the first that we replaced.
            first = {one.path: one for one in reversed(held)}
            held.sort(key=lambda one: (one.is_owed, one.was_written, first[one.path] is one))
            surplus = len(held) - _MOST_HELD // 2 if len(held) > _MOST_HELD else 0
            kept = [one for at, one in enumerate(held) if self._still_matters(one, last or at < surplus)]
            with self._lock:
                self._held[:0] = kept

    def finish(self) -> None:
        """Before the process ends, give a writer that had just opened a file the time to write."""
        deadline = time.monotonic() + _LAST_CALL_SECONDS
        while self._is_too_soon() and time.monotonic() < deadline:
            time.sleep(0.005)
        self.look(last=True)

    def _is_too_soon(self) -> bool:
        with self._looking, self._lock:
            lately = time.monotonic() - _LOOK_EVERY_SECONDS
            return any(one.since > lately or one.is_owed or is_open_for_writing(one.descriptor) for one in self._held)

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_EVERY_SECONDS)
            self.look()
            with self._looking, self._lock:
                if not self._held:
                    self._watching = False
                    return

    def _still_matters(self, replaced: _Replaced, last_chance: bool) -> bool:
        quiet_since, writers = replaced.since, is_open_for_writing(replaced.descriptor)
        failure = None
        try:
            replaced.carry_over(last_chance=last_chance)
        except FileChanged:
            return True
        except OSError as error:
            failure = error
        is_done = writers is False and not replaced.is_owed
        patience = 0 if last_chance else _LOOK_EVERY_SECONDS if is_done else _LONGEST_SECONDS
        if writers or replaced.since != quiet_since or time.monotonic() - quiet_since < patience:
            return True
        if failure:
            log.warning("Could not carry a late write over to %s: %s", replaced.path, failure)
        os.close(replaced.descriptor)
        return False


late_write_guard = LateWriteGuard()
