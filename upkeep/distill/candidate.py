"""What a day's notes offer for an agent's memory, before it is compared with what is there."""

from dataclasses import dataclass, field
from datetime import date

from relay.agents.team import Agent
from relay.base.redaction import MASK, holds_credential
from relay.sync.distilled.entry import DistilledEntry, Topic

_MIN_BYTES = 10
MAX_CHARS = 300


@dataclass(frozen=True)
class DistillCandidate:
    """A would-be entry or rule. The field names are stored while it waits to be proposed."""

    text: str
    topic: Topic | None
    """None for an owner's order, which can only become a rule."""
    day: date
    source: str
    trusted: bool = True
    scope: tuple[str, ...] = ()
    """An order's agents. Empty for the whole team."""
    replaces: str = ""
    """The text of the entry that it outdates."""
    evidence: tuple[str, ...] = field(default=(), compare=False)
    """The lines that a model cited for it, or with no model its words without their heading."""

    def entry_for(self, agent: Agent, topic: Topic) -> DistilledEntry:
        return DistilledEntry(agent.host, agent.id, topic, self.text, self.day, self.source)


def is_storable(text: str) -> bool:
    """Whether it is one short, visible line with no comment and no credential, masked or not."""
    is_short_line = len(text.encode()) >= _MIN_BYTES and len(text) <= MAX_CHARS and text.isprintable()
    return is_short_line and not (MASK in text or "<!--" in text or holds_credential(text))
