"""What every table shares."""

from datetime import UTC, datetime

from sqlalchemy import DateTime, Dialect, Index, MetaData
from sqlalchemy.types import TypeDecorator

metadata = MetaData()


def fingerprint_index(table: str) -> Index:
    """The index on `fingerprint`. PostgreSQL's migration makes it a hash index: a long rule is too large for a B-tree.

    To say so here would import that dialect for every command.
    """
    return Index(f"ix_{table}_fingerprint", "fingerprint")


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time, stored as UTC because SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)
