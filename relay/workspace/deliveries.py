"""What was last read back from each agent's files. Receipts and status are built from this alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, select

from relay.store.database import put
from relay.store.schema import deliveries
from relay.text import Text

Place = tuple[str, str, str]
"""Host, agent id and file name."""


class State(StrEnum):
    DELIVERED = "delivered"
    PENDING = "pending"
    FAILED = "failed"


@dataclass(frozen=True)
class Delivery:
    state: State = State.PENDING
    revision: int = 0
    """The rules' revision when the file was last read back, and `numbers` the rules that it held then."""
    numbers: tuple[int, ...] = ()
    created: bool = False
    """We made the file, so it goes when nothing is left in it."""
    remark: Text | None = None
    """Why it is not delivered, or a warning although it is."""


_ALL = select(deliveries)


def load_deliveries(db: Connection) -> dict[Place, Delivery]:
    return {
        (host, agent, file): Delivery(State(state), revision, tuple(numbers), created, remark and Text(**remark))
        for host, agent, file, revision, state, numbers, created, remark in db.execute(_ALL)
    }


def store_deliveries(db: Connection, changed: Mapping[Place, Delivery]) -> None:
    rows = [
        {**vars(one), "host": host, "agent": agent, "file": file, "remark": one.remark and vars(one.remark)}
        for (host, agent, file), one in changed.items()
    ]
    put(db, deliveries, rows)
