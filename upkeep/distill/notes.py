"""Reads one agent's notes of a day, and marks which lines may go into memory without asking."""

from dataclasses import dataclass
from datetime import date

from knowledge.notes.files import NoteFolder
from knowledge.notes.model import ItemKind
from knowledge.notes.reader import read_day
from relay.agents.openclaw.plugin import Trust
from relay.agents.team import Agent
from relay.agents.trust import trust_of
from relay.base import Text
from relay.context import Context
from relay.rules.private import PrivateTexts
from relay.sync.distilled.entry import Topic

_TOPICS = {ItemKind.decision: Topic.DECISION, ItemKind.lesson: Topic.LESSON, ItemKind.todo: Topic.FOLLOW_UP}


@dataclass(frozen=True)
class NoteLine:
    kind: ItemKind
    text: str
    source: str
    trusted: bool
    topic: Topic | None
    """None for a line that is not distilled, unless a model finds a lasting fact in it."""


def read_lines(
    context: Context, agent: Agent, day: date, *, with_workspace: bool
) -> tuple[list[NoteLine], tuple[Text, ...]]:
    """The lines, most important first, and what could not be read."""
    own = read_day(NoteFolder(agent.workspace), day) if with_workspace else None
    with context.database.read() as db:
        private = PrivateTexts(db)
    # It would go to the model, or be proposed for every agent.
    items = [item for item in (own.items if own else ()) if not private.are_repeated_in(item.text, item.whole)]
    # Asked after the reading, so that nothing read was written after the answer.
    files = {item.source: item.source.rpartition(":")[0] for item in items}
    trust = trust_of(context.openclaw, agent, sorted(set(files.values())))
    lines = [
        NoteLine(item.kind, item.text, item.source, trust[files[item.source]] is Trust.TRUSTED, _TOPICS.get(item.kind))
        for item in items
    ]
    unverified = read_day(NoteFolder(context.options.home / "journals" / agent.id), day)
    lines += [
        NoteLine(item.kind, item.text, f"unverified journal, {item.source}", False, _TOPICS.get(item.kind))
        for item in unverified.items
        if not private.are_repeated_in(item.text)
    ]
    return lines, (*(own.skipped if own else ()), *unverified.skipped)
