"""How a package plugs into the bus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from relay.base.text import Text
from relay.bus.scheduler import Job
from relay.bus.status import Finding
from relay.chat.reply import Reply
from relay.commands.command import Command
from relay.messaging.outbox import OutboxMessage


@dataclass(frozen=True)
class Feature:
    """What another package hands to the bus."""

    commands: Sequence[Command] = ()
    composers: Mapping[str, Callable[..., Reply]] = field(default_factory=dict)
    jobs: Sequence[Job] = ()
    findings: Sequence[Callable[[Connection], Finding]] = ()
    periodic_tasks: Sequence[Callable[[], None]] = ()
    """Run after receipts, and every few seconds, so each must be cheap when there is nothing to do."""
    follow_ups: Sequence[Callable[[], None]] = ()
    """Chores that a change of rules calls for, and that a one-off command therefore does too."""
    on_giving_up: Sequence[Callable[[Connection, OutboxMessage, Text], None]] = ()
