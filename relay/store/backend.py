"""What differs from one kind of database to another."""

from typing import Protocol

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from relay.base.text import Text


class Backend(Protocol):
    engine: Engine

    def begin(self, db: Connection, *, to_write: bool) -> None:
        """A reader sees one moment throughout. A writer first waits until it is the only one."""

    def end_write(self, db: Connection) -> None:
        """Just before the commit."""

    def advice(self, error: DBAPIError) -> Text | None:
        """The fix for an outage, or None when it is a statement of ours that is wrong."""
