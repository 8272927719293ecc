"""The database id in each block's marker. A block with an unknown id is another database's, and is left alone."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, select

from relay.store.database import put
from relay.store.tables.workspaces import identities

_ALL = select(identities)


@dataclass(frozen=True)
class Identity:
    own: str
    known: frozenset[str]


def load_identity(db: Connection) -> Identity:
    rows = db.execute(_ALL).all()
    return Identity(next((row.id for row in rows if not row.adopted), ""), frozenset(row.id for row in rows))


def create_identity(db: Connection) -> None:
    if not load_identity(db).own:
        put(db, identities, [{"id": secrets.token_hex(3), "adopted": False}])


def adopt_identities(db: Connection, others: Iterable[str]) -> None:
    put(db, identities, [{"id": other, "adopted": True} for other in others])
