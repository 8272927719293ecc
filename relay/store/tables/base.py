"""What every table shares."""

from datetime import UTC, datetime

from sqlalchemy import DateTime, Dialect, Index, MetaData
from sqlalchemy.types import TypeDecorator

metadata = MetaData()


def fingerprint_index(table: str) -> Index:
    """A long Chinese rule is too large for an entry in PostgreSQL's usual kind of index."""
    return Index(f"ix_{table}_fingerprint", "fingerprint", postgresql_using="hash")


class Moment(TypeDecorator[datetime]):
    """An aware time, stored as UTC because SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)
