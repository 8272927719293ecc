"""The senders whom `openclaw pairing approve` has let into direct chats. OpenClaw's records are only read."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from relay.agents.openclaw.config import dig
from relay.agents.openclaw.state import log_of, rows_in
from relay.files.signature import signature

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
        self._log = log_of(database)
        self._credentials = credentials
        self._last: tuple[object, frozenset[Pairing]] = (None, frozenset())

    def read(self) -> frozenset[Pairing] | None:
        """None while they cannot be read."""
        try:
            files = sorted(self._credentials.glob(f"*{_OLD_FILE_END}"))
            state = [(path, signature(path, follow_symlinks=True)) for path in (self._database, self._log, *files)]
            if state != self._last[0]:
                self._last = state, frozenset([*self._in_database(), *(one for path in files for one in _in(path))])
        except (OSError, ValueError, sqlite3.Error):
            return None
        return self._last[1]

    def _in_database(self) -> list[Pairing]:
        rows = rows_in(self._database, "channel_pairing_allow_entries", "channel_key || '-' || account_id, entry")
        return [Pairing(*row) for row in rows]


def _in(path: Path) -> Iterator[Pairing]:
    """A file of 2026.7 or earlier."""
    senders = dig(json.loads(path.read_bytes()), "allowFrom")
    for sender in senders if isinstance(senders, list) else ():
        yield Pairing(path.name.removesuffix(_OLD_FILE_END), str(sender))
