"""The one way to write a file of sayonce's own. Agents' files need more care, in `relay.files.safe_write`."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """For our user's eyes only. A crash or a full disk leaves the old content or the new, never half."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.sayonce")
    try:
        draft.unlink(missing_ok=True)  # Left by a crash, or in a shared folder by anyone.
        draft.touch(0o600, exist_ok=False)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
