"""Each owner's last action that /undo must not reach past, such as /enforce or an answer to the briefing."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from relay.commands.command import Answer, Request
from relay.rules.marks import Mark, Marks


@dataclass(frozen=True)
class Action:
    revision: int
    """The revision of the rules' history when it was done."""
    at: datetime
    sender: str
    reverse: str
    """The command that takes it back, such as `enforce R3 off`. Empty if none is known."""


def run_as_action(run: Callable[[Request], Answer], request: Request, reverse: str = "") -> Answer:
    """Runs a handler. Unless it changes a rule, that becomes the sender's last action."""
    revision, sender = request.book.history.revision(), request.origin.sender
    answer = run(request)
    if request.book.history.revision() == revision:
        marks = Marks(request.db)
        marks.remove(Mark.LAST_ACTION, [key for key, one in _stored(marks).items() if one.sender == sender])
        marks.add(Mark.LAST_ACTION, [json.dumps([revision, sender, reverse])], request.context.now())
    return answer


def last_action(request: Request) -> Action | None:
    """The action that came after the last change that the sender could undo, if there is one."""
    origin, change = request.origin, request.book.history.last_for(request.origin)
    # As for changes, only others on the same platform are known to be someone else.
    later = [
        one
        for one in _stored(Marks(request.db)).values()
        if one.revision >= (change.id if change else 0)
        and (one.sender == origin.sender or not one.sender.startswith(f"{origin.platform}:"))
    ]
    return max(later, key=lambda one: (one.revision, one.at), default=None)


def _stored(marks: Marks) -> dict[str, Action]:
    actions = {}
    for key, marked in marks.of(Mark.LAST_ACTION).items():
        revision, sender, reverse = json.loads(key)
        actions[key] = Action(revision, marked.at, sender, reverse)
    return actions
