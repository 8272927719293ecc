"""How far a large piece of indexing has come, kept in a file so that `sayonce status` can say it too."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay.base import Text
from relay.files.own_files import write_atomically


class Progress(NamedTuple):
    """In files, of which a rule or a fact counts as one."""

    done: int
    total: int

    @property
    def percent(self) -> int:
        return 100 * self.done // self.total

    @property
    def text(self) -> Text:
        return Text(
            f"Indexing for recall: {self.done:,} of {self.total:,} files.",
            f"正在为回忆建立索引：{self.done:,}/{self.total:,} 个文件。",
        )


class ProgressFile:
    """Exists only while there is much to index. It is only for show, so a failure to use it is ignored."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._written: int | None = None

    def read(self) -> Progress | None:
        with suppress(OSError, ValueError, TypeError):
            return Progress(*map(int, json.loads(self._path.read_bytes())))
        return None

    def write(self, progress: Progress) -> None:
        if progress.percent != self._written:
            self._written = progress.percent
            with suppress(OSError):
                write_atomically(self._path, json.dumps(progress).encode())

    def remove(self) -> None:
        self._written = None
        with suppress(OSError):
            self._path.unlink()
