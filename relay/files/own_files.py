"""Atomic writes of sayonce's own files. Agents' files need more care, in `relay.files.safe_write`."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Writes a file that only our user can read. A crash or a full disk leaves the old content or the new."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    temp = path.with_name(f".{path.name}.sayonce")
    try:
        temp.unlink(missing_ok=True)  # Left by a crash, or in a shared folder by anyone.
        temp.touch(0o600, exist_ok=False)
        with temp.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temp.replace(path)
    finally:
        temp.unlink(missing_ok=True)
