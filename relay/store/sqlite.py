"""The backend for a SQLite file in the home folder."""

import sqlite3
from contextlib import closing, suppress
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, DBAPIError, OperationalError

from relay.base import Text

_SETTINGS = (
    "busy_timeout=5000",
    "journal_mode=WAL",
    "synchronous=FULL",
    "fullfsync=ON",
    "foreign_keys=ON",
    "secure_delete=ON",
)
_WRONG_FILE = ("no such table", "no such column", "unsupported file format")
_IF_UNREACHABLE = Text("Check the disk and `database_url`.", "请检查磁盘和 `database_url`。")
_IF_DAMAGED = Text(
    "Stop sayonce, move that file aside along with any -wal and -shm file beside it, and run `sayonce restore`.",
    "请先停止 sayonce，把这个文件连同旁边的 -wal、-shm 文件一起移走，再运行 `sayonce restore`。",
)


class SQLite:
    def __init__(self, url: URL) -> None:
        # Parameters hold users' words, which have no place in a log.
        # The connection used last comes first: another's write empties a connection's cache of pages.
        self.engine = create_engine(url, hide_parameters=True, max_overflow=-1, pool_use_lifo=True)
        event.listen(self.engine, "connect", _set_up)

    def begin(self, db: Connection, *, to_write: bool) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE" if to_write else "BEGIN")

    def end_write(self, db: Connection) -> None:
        """Nothing to do: other processes poll for changes."""

    def scrub(self) -> None:
        """Empties the write-ahead log. If anyone is using it, this does nothing rather than hold up a writer."""
        with suppress(sqlite3.Error), closing(sqlite3.connect(self.engine.url.database or "", timeout=0)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def advice(self, error: DBAPIError) -> Text | None:
        code = getattr(error.orig, "sqlite_errorname", "")
        # SQLITE_ERROR is for a statement that can never work, unless the file was replaced under us.
        is_our_fault = code == "SQLITE_ERROR" and not str(error.orig).startswith(_WRONG_FILE)
        if is_our_fault or type(error) not in (OperationalError, DatabaseError):
            return None
        return _IF_DAMAGED if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")) else _IF_UNREACHABLE


def _set_up(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # The driver's own BEGIN comes too late, and skips schema changes.
    for setting in _SETTINGS:
        connection.execute(f"PRAGMA {setting}")
