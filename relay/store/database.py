"""Opens the database, brings it up to date, and hands out transactions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, bindparam, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError, DBAPIError, OperationalError

from relay.store.schema import REVISION
from relay.text import Problem, Text

_SQLITE_SETTINGS = ("busy_timeout=5000", "journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "foreign_keys=ON")
_IF_UNREACHABLE = Text("Check the disk and `database_url`.", "请检查磁盘和 `database_url`。")
_IF_DAMAGED = Text(
    "Stop sayonce, move that file aside along with any -wal and -shm file beside it, and run `sayonce restore`.",
    "请先停止 sayonce，把这个文件连同旁边的 -wal、-shm 文件一起移走，再运行 `sayonce restore`。",
)


class DatabaseUnavailable(Problem):
    """Nothing was stored, and the same request may work later."""


def is_outage(error: Exception) -> bool:
    """Locked, full, unreachable or corrupt, as opposed to a statement of ours being wrong."""
    return type(error) in (OperationalError, DatabaseError, DatabaseUnavailable)


class Database:
    def __init__(self, url: str | URL) -> None:
        # Parameters hold users' words, which have no place in a log.
        self._engine = create_engine(url, hide_parameters=True)
        self._is_sqlite = self._engine.dialect.name == "sqlite"
        if self._is_sqlite:
            event.listen(self._engine, "connect", _set_up_sqlite)
        if self._stored_revision() != REVISION:
            self._migrate()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Writers take turns from their first statement, so a read followed by a write cannot race."""
        with self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, sqlite_begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as db:
                if self._is_sqlite:
                    db.exec_driver_sql(sqlite_begin)
                yield db
        except DBAPIError as error:
            if not is_outage(error):
                raise
            place, cause = self._engine.url.database, error.orig
            is_damaged = getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT"))
            fault = Text(f"The database {place} cannot be used: {cause}. ", f"数据库 {place} 无法使用：{cause}。")
            raise DatabaseUnavailable(fault.then(_IF_DAMAGED if is_damaged else _IF_UNREACHABLE)) from error

    def _stored_revision(self) -> str | None:
        with self.read() as db:
            if not inspect(db).has_table("alembic_version"):
                return None
            return db.execute(text("SELECT version_num FROM alembic_version")).scalar()

    def _migrate(self) -> None:
        # Alembic takes longer to import than most commands take to run.
        from alembic import command, config, util

        steps = config.Config()
        steps.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.write() as db:
            steps.attributes["connection"] = db
            try:
                command.upgrade(steps, "head")
            except util.CommandError as error:
                raise Problem(
                    Text(
                        "The database was written by a newer sayonce and was left untouched. Upgrade sayonce.",
                        "数据库由更新版本的 sayonce 写入，未作改动。请升级 sayonce。",
                    )
                ) from error


def _set_up_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # The driver's own BEGIN comes too late, and skips schema changes.
    for setting in _SQLITE_SETTINGS:
        connection.execute(f"PRAGMA {setting}")


def put(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, replacing any with the same primary key."""
    if rows:
        db.execute(table.delete().where(*(key == bindparam(key.name) for key in table.primary_key)), rows)
        db.execute(table.insert(), rows)
