"""Reads OpenClaw's stored state, and never writes it: its database, and the pairings that it has approved."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from relay.base.nested import dig_list
from relay.files.signature import signature

DEFAULT_ACCOUNT = "default"
_OLD_FILE_SUFFIX = "-allowFrom.json"


def read_rows(database: Path, table: str, columns: str, clauses: str = "") -> list[tuple[Any, ...]]:
    """Empty for a database or a table that this release does not have."""
    if not database.exists():
        return []
    # With no write-ahead log, nobody has it open, and an ordinary reader would leave files of its own beside it.
    mode = "mode=ro" if Path(f"{database}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{database.as_uri()}?{mode}", timeout=0.2, uri=True)) as db:
        if not db.execute(f"PRAGMA table_info({table})").fetchone():
            return []
        return db.execute(f"SELECT {columns} FROM {table} {clauses}").fetchall()


class Pairing(NamedTuple):
    account: str
    """As `channel-account`, or `channel` alone for the default one. An old file's name cannot be split."""
    sender: str


class PairingStore:
    """The senders whom `openclaw pairing approve` has let into direct chats, cached until their files change."""

    def __init__(self, database: Path, credentials: Path) -> None:
        self._database = database
        self._wal = Path(f"{database}-wal")
        self._credentials = credentials
        self._cache: tuple[object, frozenset[Pairing]] = (None, frozenset())

    def read(self) -> frozenset[Pairing] | None:
        """None while they cannot be read."""
        try:
            files = sorted(self._credentials.glob(f"*{_OLD_FILE_SUFFIX}"))
            state = [(path, signature(path, follow_symlinks=True)) for path in (self._database, self._wal, *files)]
            if state != self._cache[0]:
                self._cache = state, frozenset(self._load(files))
        except (OSError, ValueError, sqlite3.Error):
            return None
        return self._cache[1]

    def _load(self, old_files: Sequence[Path]) -> Iterator[Pairing]:
        rows = read_rows(self._database, "channel_pairing_allow_entries", "channel_key || '-' || account_id, entry")
        yield from map(Pairing._make, rows)
        for path in old_files:  # Of 2026.7 or earlier.
            for sender in dig_list(json.loads(path.read_bytes()), "allowFrom"):
                yield Pairing(path.name.removesuffix(_OLD_FILE_SUFFIX), str(sender))
