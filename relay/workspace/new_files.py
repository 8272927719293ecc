"""Creates a file whole or not at all, where an empty or half-written one would pass for someone's own."""

import os
from collections.abc import Callable
from pathlib import Path

from relay.openclaw.plugin import FileChanged
from relay.workspace.exchange import rename_unless_taken
from relay.workspace.files import remove_spare, replace_file
from relay.workspace.stillness import note_own_write


def create_whole(path: Path, content: bytes, mode: Callable[[int], int] = lambda usual: usual) -> None:
    """Raises FileChanged if the name is taken. `mode` gets the permissions that the umask allows."""
    spare = path.with_name(f".{path.name}.sayonce")
    remove_spare(path)
    try:
        replace_file(spare, None, b"")
        spare.chmod(mode(spare.stat().st_mode & 0o777))
        with spare.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename_unless_taken(str(spare), str(path))
    except FileExistsError:
        raise FileChanged from None
    finally:
        remove_spare(path)
    note_own_write(path, content)


def write_file(path: Path, before: bytes | None, after: bytes) -> None:
    """As `replace_file`, but a new file appears whole too."""
    if before is None:
        create_whole(path, after)
    else:
        replace_file(path, before, after)
