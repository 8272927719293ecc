"""The events that a feature can subscribe to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Connection

from relay.base import Text
from relay.messaging.outbox import OutboxMessage

E = TypeVar("E")


@dataclass(frozen=True)
class Subscription(Generic[E]):
    """A handler for one kind of event. It runs on the thread that publishes the event."""

    event: type[E]
    handle: Callable[[E], None]


@dataclass(frozen=True)
class RulesSynced:
    """The agents' files have had their turn: after a change at the command line, and every few seconds in `serve`."""


@dataclass(frozen=True)
class SendFailed:
    """The dispatcher has given up on a message. `db` is the transaction that records this."""

    db: Connection
    message: OutboxMessage
    cause: Text
