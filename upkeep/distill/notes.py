"""One agent's day, each line with whether it may go into memory unasked."""

from dataclasses import dataclass
from datetime import date

from knowledge.notes.files import Notebook
from knowledge.notes.model import Kind
from knowledge.notes.reader import read_day
from relay.agents.openclaw.plugin import Trust
from relay.agents.team import Agent
from relay.agents.trust import standings
from relay.base.text import Text
from relay.context import Relay
from relay.rules.private import PrivateMatters
from relay.sync.distilled.entry import Topic

_TOPICS = {Kind.decision: Topic.DECISION, Kind.lesson: Topic.LESSON, Kind.todo: Topic.FOLLOW_UP}


@dataclass(frozen=True)
class Line:
    kind: Kind
    text: str
    source: str
    trusted: bool
    topic: Topic | None
    """None for what is not carried, unless a model finds a lasting fact in it."""


def lines_of(relay: Relay, agent: Agent, day: date, *, with_workspace: bool) -> tuple[list[Line], tuple[Text, ...]]:
    """Most important first, and what could not be read."""
    own = read_day(Notebook(agent.workspace), day) if with_workspace else None
    with relay.database.read() as db:
        private = PrivateMatters(db)
    # It would go to the model, or be proposed for every agent.
    items = [item for item in (own.items if own else ()) if not private.told_in(item.text, item.whole)]
    # Asked after the reading, so that nothing read was written after the answer.
    files = {item.source: item.source.rpartition(":")[0] for item in items}
    trust = standings(relay.openclaw, agent, sorted(set(files.values())))
    lines = [
        Line(item.kind, item.text, item.source, trust[files[item.source]] is Trust.TRUSTED, _TOPICS.get(item.kind))
        for item in items
    ]
    unverified = read_day(Notebook(relay.options.home / "journals" / agent.id), day)
    lines += [
        Line(item.kind, item.text, f"unverified journal, {item.source}", False, _TOPICS.get(item.kind))
        for item in unverified.items
        if not private.told_in(item.text)
    ]
    return lines, (*(own.skipped if own else ()), *unverified.skipped)
