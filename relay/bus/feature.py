"""How a package plugs into the bus. Features are registered in `sayonce.wiring.app`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection

from relay.bus.events import Subscription
from relay.bus.scheduler import Job
from relay.bus.status import Finding
from relay.chat.reply import Reply
from relay.commands.command import Command
from relay.commands.intent import Recogniser

Input = TypeVar("Input", bound=BaseModel)


@dataclass(frozen=True)
class Route(Generic[Input]):
    """An HTTP route under /v1, behind the API's token."""

    method: Literal["GET", "POST"]
    path: str
    schema: type[Input]
    """Validates the query of a GET, or the JSON body of a POST."""
    answer: Callable[[Input], object]
    """Returns the response's JSON. It may block."""


@dataclass(frozen=True)
class Feature:
    """All that a package adds to the relay, which knows none of them by name."""

    commands: Sequence[Command] = ()
    composers: Mapping[str, Callable[..., Reply]] = field(default_factory=dict)
    """They write deferred replies. The outbox stores their names and their parameters' names, so neither can change."""
    jobs: Sequence[Job] = ()
    findings: Sequence[Callable[[Connection], Finding]] = ()
    """Its parts of the status."""
    periodic_tasks: Sequence[Callable[[], None]] = ()
    """Run after receipts, and every few seconds, so each must be cheap when there is nothing to do."""
    model_tasks: Sequence[Callable[[], None]] = ()
    """Run every few seconds, each on a thread of its own, so they may wait for a model."""
    routes: Sequence[Route[Any]] = ()
    subscriptions: Sequence[Subscription[Any]] = ()
    recognisers: Sequence[Recogniser] = ()
    """Each is offered every typed message that is no command, so it must pass over the rest quickly."""
