"""A temporary file for contents that would not fit in memory. It has no name, so a kill leaves nothing behind."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from relay.base import Text, UserError

_MAX_BYTES_IN_MEMORY = 1 << 20


class Span(NamedTuple):
    start: int
    size: int


class Spool:
    """Byte strings that are appended, and read back by their spans. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        """Give it a folder of ours: the system's temporary folder is often held in memory."""
        self._file = SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY, dir=str(folder))  # noqa: SIM115
        self._folder, self._lock, self._size = folder, threading.Lock(), 0
        self._failure: Text | None = None
        self._is_finished = False

    def add(self, content: bytes) -> Span:
        with self._lock:
            return self._append(content)

    def read(self, span: Span) -> bytes:
        with self._lock:
            if self._failure:
                raise UserError(self._failure)
            self._file.seek(span.start)
            return self._file.read(span.size)

    def finish(self, ending: Iterable[bytes]) -> IO[bytes]:
        """All of it, to be read from the start. A thread that outlived its time limit adds nothing to the end."""
        with self._lock:
            for part in ending:
                self._append(part)
            self._is_finished = True
            self._file.seek(0)
            return self._file

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._file.close()

    def _append(self, content: bytes) -> Span:
        if self._is_finished:
            raise ValueError("The spool is finished")
        if not self._failure:  # After a failed write, nothing in it can be relied on.
            try:
                self._file.seek(self._size)
                self._file.write(content)
                self._file.flush()
            except OSError as error:
                self._failure = Text(
                    f"no temporary file could be written in {self._folder} ({error.strerror}); check the disk",
                    f"无法在 {self._folder} 写入临时文件（{error.strerror}）；请检查磁盘",
                )
        if self._failure:
            raise UserError(self._failure)
        self._size += len(content)
        return Span(self._size - len(content), len(content))
