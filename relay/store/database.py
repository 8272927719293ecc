"""Opens the database, brings it up to date, and hands out transactions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Engine, Executable, Table, bindparam, inspect, make_url, select, text
from sqlalchemy.exc import DBAPIError

from relay.base import Text, UserError
from relay.nlp.similarity import terms
from relay.store.schema import REVISION
from relay.store.sqlite import SQLite
from relay.store.tables.rules import rule_terms, rules

POSTGRESQL = "postgresql"


class DatabaseUnavailable(UserError):
    """Nothing was stored, and the same request may work later."""


class _Backend(Protocol):
    """What differs between SQLite and PostgreSQL."""

    engine: Engine

    def begin(self, db: Connection, *, to_write: bool) -> None:
        """A reader sees one moment throughout. A writer first waits until it is the only one."""

    def end_write(self, db: Connection) -> None:
        """Just before the commit."""

    def scrub(self) -> None: ...

    def advice(self, error: DBAPIError) -> Text | None:
        """The fix for an outage, or None when it is a statement of ours that is wrong."""


def is_shared(db: Connection) -> bool:
    """Whether other hosts may be using it too."""
    return db.dialect.name == POSTGRESQL


class Database:
    """The SQLite or PostgreSQL database, migrated to the current schema when it is opened."""

    def __init__(self, url: str | URL) -> None:
        self.url = make_url(url)
        self.shared = self.url.get_backend_name() == POSTGRESQL
        self._backend = _postgres(self.url) if self.shared else SQLite(self.url)
        if self._stored_revision() != REVISION:
            self._migrate()

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction(to_write=False)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A write transaction. Writers are serialised from the start, so a read followed by a write cannot race."""
        with self._transaction(to_write=True) as db:
            yield db
            self._backend.end_write(db)

    def scrub(self) -> None:
        """Removes the remains of deleted rows from the disk, as far as the backend can."""
        self._backend.scrub()

    def is_outage(self, error: Exception) -> bool:
        """Locked, full, unreachable or corrupt, as opposed to a statement of ours being wrong."""
        if isinstance(error, DBAPIError):
            return self._backend.advice(error) is not None
        return isinstance(error, DatabaseUnavailable)

    def session(self) -> Any:
        """A connection of the driver's that is the caller's to close, for locks that outlive a transaction."""
        pooled = self._backend.engine.raw_connection()
        connection = pooled.driver_connection
        pooled.detach()
        return connection

    def close(self) -> None:
        self._backend.engine.dispose()

    @contextmanager
    def _transaction(self, *, to_write: bool) -> Iterator[Connection]:
        try:
            with self._backend.engine.begin() as db:
                self._backend.begin(db, to_write=to_write)
                yield db
        except DBAPIError as error:
            if not (advice := self._backend.advice(error)):
                raise
            name, cause = self.url.database, str(error.orig).partition("\n")[0]
            message = Text(f"The database {name} cannot be used: {cause}. ", f"数据库 {name} 无法使用：{cause}。")
            raise DatabaseUnavailable(message.then(advice)) from error

    def _stored_revision(self) -> str | None:
        with self.read() as db:
            if not inspect(db).has_table("alembic_version"):
                return None
            return db.execute(text("SELECT version_num FROM alembic_version")).scalar()

    def _migrate(self) -> None:
        # Alembic takes longer to import than most commands take to run.
        from alembic import command, config, util

        alembic = config.Config()
        alembic.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.write() as db:
            alembic.attributes["connection"] = db
            try:
                command.upgrade(alembic, "head")
            except util.CommandError as error:
                raise UserError(
                    Text(
                        "The database was written by a newer sayonce and was left untouched. Upgrade sayonce.",
                        "数据库由更新版本的 sayonce 写入，未作改动。请升级 sayonce。",
                    )
                ) from error
            _refill_term_index(db)


def _refill_term_index(db: Connection) -> None:
    """Indexes the rules with today's tokeniser if a migration has emptied the index."""
    if db.execute(select(rule_terms).limit(1)).first() is None:
        active = db.execute(select(rules.c.number, rules.c.text).where(rules.c.active))
        if rows := [{"term": term, "number": rule.number} for rule in active for term in terms(rule.text)]:
            db.execute(rule_terms.insert(), rows)


def _postgres(url: URL) -> _Backend:
    try:
        from relay.store.postgres import Postgres
    except ImportError:
        raise UserError(
            Text(
                "PostgreSQL needs its driver. Install sayonce again, with the extra: sayonce[postgres]",
                "使用 PostgreSQL 需要驱动。请带上扩展重新安装：sayonce[postgres]",
            )
        ) from None
    return Postgres(url)


def put(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, replacing any with the same primary key."""
    if rows:
        for statement in _replacing_statements(table):
            db.execute(statement, rows)


@cache
def _replacing_statements(table: Table) -> tuple[Executable, Executable]:
    return table.delete().where(*(key == bindparam(key.name) for key in table.primary_key)), table.insert()
