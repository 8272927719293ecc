"""The senders whom `openclaw pairing approve` has let into direct chats. OpenClaw's records are only read."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from relay.openclaw.config import dig, signature

DEFAULT_ACCOUNT = "default"
_OLD_FILE_END = "-allowFrom.json"


class Pairing(NamedTuple):
    account: str
    """As `channel-account`, or `channel` alone for the default one. An old file's name cannot be split."""
    sender: str


class PairingStore:
    """Reads again only when one of its files has changed."""

    def __init__(self, database: Path, credentials: Path) -> None:
        self._database = database
        self._log = database.with_name(f"{database.name}-wal")
        self._credentials = credentials
        self._last: tuple[object, frozenset[Pairing]] = (None, frozenset())

    def read(self) -> frozenset[Pairing] | None:
        """None while they cannot be read."""
        try:
            files = sorted(self._credentials.glob(f"*{_OLD_FILE_END}"))
            state = [(path, signature(path)) for path in (self._database, self._log, *files)]
            if state != self._last[0]:
                self._last = state, frozenset([*self._in_database(), *(one for path in files for one in _in(path))])
        except (OSError, ValueError, sqlite3.Error):
            return None
        return self._last[1]

    def _in_database(self) -> list[Pairing]:
        if not self._database.exists():
            return []
        # With no log, nobody has it open, and an ordinary reader would leave files of its own beside it.
        mode = "mode=ro" if self._log.exists() else "immutable=1"
        with closing(sqlite3.connect(f"{self._database.as_uri()}?{mode}", timeout=0.2, uri=True)) as db:
            if not db.execute("PRAGMA table_info(channel_pairing_allow_entries)").fetchone():
                return []
            rows = db.execute("SELECT channel_key || '-' || account_id, entry FROM channel_pairing_allow_entries")
            return [Pairing(*row) for row in rows]


def _in(path: Path) -> Iterator[Pairing]:
    """A file of 2026.7 or earlier."""
    senders = dig(json.loads(path.read_bytes()), "allowFrom")
    for sender in senders if isinstance(senders, list) else ():
        yield Pairing(path.name.removesuffix(_OLD_FILE_END), str(sender))
