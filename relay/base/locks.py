"""File locks between processes. The kernel releases one when its holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Lock a folder, or a lock file made on demand. Without `wait`, a held lock raises BlockingIOError."""
    descriptor = os.open(path, os.O_RDONLY | (os.O_CREAT if path.suffix == ".lock" else 0), 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, wait=False):
            return False
    except BlockingIOError:
        return True
