"""Waits until nobody seems to be writing a file. A save in place empties it first, and an editor may move it away."""

import time
from collections import deque
from pathlib import Path

from relay.files.errors import FileChanged
from relay.files.signature import Signature, signature

_STABLE_SECONDS = 0.1
# On a busy machine, a program can stall this long between emptying a file and filling it.
_STABLE_IF_EMPTY_SECONDS = 1.0
_POLL_SECONDS = 0.01

_own_writes: deque[tuple[Path, int, float]] = deque(maxlen=1024)


def wait_until_stable(path: Path, content: bytes | None) -> None:
    """Return once the file, just read as `content`, has been left alone for a while, or raise FileChanged."""
    state = _state(path)
    if (state[1] if state else None) != (None if content is None else len(content)):
        raise FileChanged
    if not (dated := state or _state(path.parent)):  # A file's removal dates its folder.
        return
    changed_at, needed = dated[2] / 1e9, _STABLE_SECONDS if content else _STABLE_IF_EMPTY_SECONDS
    remaining = min(needed, changed_at + needed - time.time())
    if remaining <= 0 or _is_own_write(path, content, changed_at):
        return
    deadline = time.monotonic() + remaining
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        if _state(path) != state:
            raise FileChanged


def record_own_write(path: Path, content: bytes) -> None:
    """Remembers a write of ours, so that the next one need not wait for the file to be stable."""
    _own_writes.append((path, hash(content), time.time()))


def _is_own_write(path: Path, content: bytes | None, changed_at: float) -> bool:
    written = (path, hash(content))
    return any(changed_at <= one[2] and one[:2] == written for one in reversed(_own_writes.copy()))


def _state(path: Path) -> Signature:
    """Inode, size and mtime. A change of mode or attributes moves only the ctime, and is no write."""
    return signature(path)[:3]
