"""Connections to the index file. One is kept between searches, as opening takes longer than most queries."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay.files.signature import Signature, signature


class ConnectionPool:
    """Gives each transaction a connection to itself, and uses one again only while the file is unchanged."""

    def __init__(self, path: Path) -> None:
        self._path, self._log = path, Path(f"{path}-wal")
        self._lock = threading.Lock()
        self._kept: tuple[sqlite3.Connection, Signature] | None = None

    @contextmanager
    def transaction(self, *, write: bool, timeout: float) -> Iterator[sqlite3.Connection]:
        file, may_keep = signature(self._path, follow_symlinks=True), False
        db = self._take(file) or self._connect(timeout)
        try:
            db.execute(f"PRAGMA busy_timeout = {timeout * 1000:.0f}")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield db
            db.commit()
            may_keep = not (write or self._has_log())
            if not may_keep:
                _empty_log(db)
        finally:
            if may_keep:
                self._keep((db, file))
            else:
                db.close()

    def close(self) -> None:
        self._keep(None)

    def _connect(self, timeout: float) -> sqlite3.Connection:
        uri = f"{self._path.absolute().as_uri()}?mode=rw"
        db = sqlite3.connect(uri, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True)
        try:
            db.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            db.close()
            raise
        return db

    def _take(self, file: Signature) -> sqlite3.Connection | None:
        with self._lock:
            kept, self._kept = self._kept, None
        if kept and kept[1] != file:
            kept[0].close()
            return None
        return kept[0] if kept else None

    def _keep(self, new: tuple[sqlite3.Connection, Signature] | None) -> None:
        with self._lock:
            old, self._kept = self._kept, new
        if old:
            old[0].close()

    def _has_log(self) -> bool:
        try:
            return self._log.stat().st_size > 0
        except FileNotFoundError:
            return False


def _empty_log(db: sqlite3.Connection) -> None:
    """Others notice a change by the file itself, and deleted text must not linger in its write-ahead log.

    Closing would not do it while any process keeps a connection. If one is in use, it does this when it has finished.
    """
    db.execute("PRAGMA busy_timeout = 0")
    with suppress(sqlite3.OperationalError):  # The transaction stands, even if the disk is now full.
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
