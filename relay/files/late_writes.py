"""Recovers late writes: a program that opened a file before we replaced it goes on writing to the old one."""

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

from relay.files.debounce import wait_until_stable
from relay.files.errors import FileChanged
from relay.files.signature import Signature, signature_of

_POLL_SECONDS = 0.05
_EXIT_TIMEOUT_SECONDS = 3.0
_MAX_HOLD_SECONDS = 600.0  # Where the system cannot say that the writers are gone.
_MAX_HELD_FILES = 96  # Each costs a descriptor, and macOS allows 256.

log = logging.getLogger(__name__)


def is_open_for_writing(descriptor: int) -> bool | None:
    """None where the system cannot tell. Linux can: it grants a read lease only if the file has no writer."""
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
class _ReplacedFile:
    descriptor: int
    path: Path
    carried: bytes
    """The content that the new file accounts for."""
    new_content: bytes
    """What the new file holds, unless someone has changed it since."""
    since: float
    """When it was replaced, or last written to."""
    was_written: bool = False
    pending: bool = False
    """Whether a write has yet to be carried over."""
    _seen: Signature = ()

    def carry_over(self, *, last_chance: bool) -> None:
        """Do to the new file what has been done to the old, at a moment when that overwrites nobody."""
        status = os.fstat(self.descriptor)
        previous, self._seen = self._seen, signature_of(status)
        if self._seen == previous and not self.pending:
            return
        content = os.pread(self.descriptor, status.st_size, 0)
        self.pending = content not in (self.carried, b"")  # An emptied file is the first half of a save.
        appended = bool(self.carried) and content.startswith(self.carried)
        if not (self.pending and (appended or self._seen == previous or last_chance)):
            return
        with os.fdopen(os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW), "r+b") as file:
            live = file.read()
            if not last_chance:
                wait_until_stable(self.path, live)
            untouched = live == self.new_content
            if appended:
                addition = content[len(self.carried) :]
            elif untouched:
                file.truncate(0)
                live, addition = b"", content
            else:
                addition = _new_lines(content, self.carried, live)
            file.write(addition)
        self.carried, self.pending = content, False
        self.since, self.was_written = time.monotonic(), True
        if untouched:
            self.new_content = live + addition


def _new_lines(content: bytes, carried: bytes, live: bytes) -> bytes:
    """Both files have been edited. Nothing is taken from the new one, and it gets the lines that only the old has."""
    known = {*carried.splitlines(), *live.splitlines()}
    lines = b"".join(line for line in content.splitlines(keepends=True) if line.rstrip(b"\r\n") not in known)
    return b"\n" + lines if lines and live and not live.endswith(b"\n") else lines


class LateWriteGuard:
    """Holds replaced files open for a while, and copies whatever is still written to them into their replacements."""

    def __init__(self) -> None:
        self._held: list[_ReplacedFile] = []
        self._lock = threading.Lock()
        self._poll_lock = threading.Lock()
        self._holds_any = threading.Event()
        self._watcher: threading.Thread | None = None
        atexit.register(self.finish)

    def hold(self, descriptor: int, path: Path, before: bytes, after: bytes) -> None:
        """Take over the descriptor of a file that held `before`, and was replaced by one that holds `after`."""
        replaced = _ReplacedFile(descriptor, path, before, after, time.monotonic())
        if os.fstat(descriptor).st_size > len(before):  # Until it is carried over, only this process has it.
            with suppress(OSError, FileChanged):
                replaced.carry_over(last_chance=False)
        with self._lock:
            self._held.append(replaced)
            self._holds_any.set()
            if not (self._watcher and self._watcher.is_alive()):
                self._watcher = threading.Thread(target=self._watch, name="late-write-guard", daemon=True)
                self._watcher.start()
            is_over_limit = len(self._held) > _MAX_HELD_FILES
        if is_over_limit:
            self.poll()

    def poll(self, *, last: bool = False) -> None:
        # Closing a replaced file frees its blocks, which is too slow to make `hold` wait for.
        with self._poll_lock:
            with self._lock:
                held, self._held = sorted(self._held, key=lambda one: one.since), []
            # The surplus goes first. A program that keeps a file open most likely has the first that we replaced.
            first = {one.path: one for one in reversed(held)}
            held.sort(key=lambda one: (one.pending, one.was_written, first[one.path] is one))
            surplus = len(held) - _MAX_HELD_FILES // 2 if len(held) > _MAX_HELD_FILES else 0
            kept = [one for at, one in enumerate(held) if self._poll_file(one, last or at < surplus)]
            with self._lock:
                self._held[:0] = kept

    def finish(self) -> None:
        """Before the process ends, give a writer that had just opened a file the time to write."""
        deadline = time.monotonic() + _EXIT_TIMEOUT_SECONDS
        while self._may_get_writes() and time.monotonic() < deadline:
            time.sleep(0.005)
        self.poll(last=True)

    def _may_get_writes(self) -> bool:
        with self._poll_lock, self._lock:
            recent = time.monotonic() - _POLL_SECONDS
            return any(one.since > recent or one.pending or is_open_for_writing(one.descriptor) for one in self._held)

    def _watch(self) -> None:
        """Never ends, because starting a thread takes as long as replacing several files."""
        while self._holds_any.wait():
            time.sleep(_POLL_SECONDS)
            self.poll()
            with self._poll_lock, self._lock:
                if not self._held:
                    self._holds_any.clear()

    def _poll_file(self, replaced: _ReplacedFile, last_chance: bool) -> bool:
        """Carries over its late writes. Returns whether to go on holding it, and closes it if not."""
        quiet_since, writers = replaced.since, is_open_for_writing(replaced.descriptor)
        failure = None
        try:
            replaced.carry_over(last_chance=last_chance)
        except FileChanged:
            return True
        except OSError as error:
            failure = error
        is_done = writers is False and not replaced.pending
        timeout = 0 if last_chance else _POLL_SECONDS if is_done else _MAX_HOLD_SECONDS
        if writers or replaced.since != quiet_since or time.monotonic() - quiet_since < timeout:
            return True
        if failure:
            log.warning("Could not carry a late write over to %s: %s", replaced.path, failure)
        os.close(replaced.descriptor)
        return False


late_write_guard = LateWriteGuard()
