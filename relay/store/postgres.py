"""The backend for a PostgreSQL server, which several hosts can share."""

import time
from typing import Any

from psycopg.abc import Buffer
from psycopg.errors import LockNotAvailable
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import URL, Connection, String, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import CreateColumn
from sqlalchemy.sql.compiler import DDLCompiler

from relay.base import Text
from relay.store.advisory import NOTIFY_CHANNEL, SILENCE_SECONDS, WRITE_LOCK, end_silent_holders

# Without these, a call on a link that has silently died waits for a quarter of an hour.
_CLIENT_TIMEOUTS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 1,
    "keepalives_count": 5,
    "tcp_user_timeout": 10_000,
}
# The same for the server's end, so that a host that has vanished keeps no lock of any kind, even a reader's.
_SERVER_KEEPALIVES = f"""
    SET tcp_keepalives_idle = {SILENCE_SECONDS // 2};
    SET tcp_keepalives_interval = 1;
    SET tcp_keepalives_count = {SILENCE_SECONDS // 2};
    SET tcp_user_timeout = '{SILENCE_SECONDS}s'
"""
_READ = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
_WRITE_TIMEOUT_SECONDS = SILENCE_SECONDS + 4
_WRITE = f"""
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '{SILENCE_SECONDS}s';
    SET LOCAL synchronous_commit = on
"""
# A writer queues only briefly, then asks again. Else each queued writer of a lost host would get the lock in turn.
_LOCK = f"""
    SET LOCAL lock_timeout = '500ms';
    SELECT pg_advisory_xact_lock({WRITE_LOCK}, 0);
    SET LOCAL lock_timeout = '{_WRITE_TIMEOUT_SECONDS}s'
"""
# Only a write that changed something notifies, or the hosts would keep each other awake.
_NOTIFY_HOSTS = f"SELECT pg_notify('{NOTIFY_CHANNEL}', '') WHERE pg_current_xact_id_if_assigned() IS NOT NULL"
_TOO_LARGE = "54000"
_READ_ONLY = "25006"
_NO_PRIVILEGE = "42501"
_IF_UNREACHABLE = Text(
    "Check the server, its disk and `database_url`.", "请检查数据库服务器、它的磁盘和 `database_url`。"
)
_IF_FORBIDDEN = Text(
    "Make the user in `database_url` the database's owner: ALTER DATABASE name OWNER TO user;",
    "请让 `database_url` 里的用户成为这个数据库的所有者：ALTER DATABASE 库名 OWNER TO 用户名;",
)


class Postgres:
    def __init__(self, url: URL) -> None:
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            max_overflow=-1,
            connect_args={key: value for key, value in _CLIENT_TIMEOUTS.items() if key not in url.query}
            | {"client_encoding": "utf8"},
        )
        event.listen(self.engine, "connect", _set_up)

    def begin(self, db: Connection, *, to_write: bool) -> None:
        if to_write:
            _begin_write(db)
        else:
            db.exec_driver_sql(_READ)

    def end_write(self, db: Connection) -> None:
        db.exec_driver_sql(_NOTIFY_HOSTS)

    def scrub(self) -> None:
        """Nothing to do: the server vacuums in its own time."""

    def advice(self, error: DBAPIError) -> Text | None:
        state = getattr(error.orig, "sqlstate", None)
        if state == _NO_PRIVILEGE:
            return _IF_FORBIDDEN
        is_outage = isinstance(error, OperationalError) or error.connection_invalidated or state == _READ_ONLY
        return _IF_UNREACHABLE if is_outage and state != _TOO_LARGE else None


def _begin_write(db: Connection) -> None:
    deadline, statements = time.monotonic() + _WRITE_TIMEOUT_SECONDS, [_WRITE, _LOCK]
    while True:
        try:
            db.exec_driver_sql(";".join(statements))
            return
        except OperationalError as error:
            if not isinstance(error.orig, LockNotAvailable) or time.monotonic() > deadline:
                raise
        db.exec_driver_sql("ROLLBACK AND CHAIN")
        statements = [_WRITE, end_silent_holders(WRITE_LOCK), _LOCK]


class _WithoutNul(StrDumperUnknown):
    """Replaces NUL characters, which PostgreSQL's text cannot hold."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


def _set_up(connection: Any, _record: object) -> None:
    connection.adapters.register_dumper(str, _WithoutNul)
    connection.execute(_SERVER_KEEPALIVES)
    connection.commit()


@compiles(CreateColumn, "postgresql")
def _sorted_as_in_sqlite(create: CreateColumn, compiler: DDLCompiler, **options: Any) -> str:
    """Keys are compared by range, and a language's collation skips their punctuation."""
    definition: str = compiler.visit_create_column(create, **options)  # type: ignore[no-untyped-call]
    return f'{definition} COLLATE "C"' if isinstance(create.element.type, String) else definition
