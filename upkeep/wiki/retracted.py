"""What the owner has taken back. The notes still say it, and recall would hand it to agents from a page."""

import hashlib
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from knowledge.notes.model import ItemKind
from relay.agents.team import Agent
from relay.rules.matcher import RuleMatcher
from relay.store.tables.rules import rule_versions, rules
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries
from upkeep.distill.matching import repeats_struck
from upkeep.wiki.store import WikiFact

_ACTIVE = select(rules.c.text).where(rules.c.active)
_WITHDRAWN = select(rule_versions.c.text).except_(_ACTIVE)


class Retracted:
    """Struck entries and withdrawn rules, of any agent, since all agents share a page."""

    def __init__(self, db: Connection, team: Sequence[Agent]) -> None:
        struck = DistilledEntries(db).of(team, EntryState.STRUCK) if team else []
        self._struck = sorted({entry.text for entry in struck})
        withdrawn = sorted(db.scalars(_WITHDRAWN))
        self._withdrawn = RuleMatcher(withdrawn)
        successors = sorted(text for text in db.scalars(_ACTIVE) if self._withdrawn.repeated_in(text, loosely=True))
        self._successors = RuleMatcher(successors)
        self.digest = hashlib.sha256(repr((self._struck, withdrawn, successors)).encode()).hexdigest()[:10]

    def remaining(self, facts: Iterable[WikiFact]) -> list[WikiFact]:
        return [fact for fact in facts if not self._covers(fact)]

    def _covers(self, fact: WikiFact) -> bool:
        if any(repeats_struck(fact.text, struck) for struck in self._struck):
            return True
        # Work may well share a rule's subject.
        is_repeat = self._withdrawn.repeated_in(fact.text, loosely=fact.kind not in (ItemKind.todo, ItemKind.done))
        return is_repeat and not self._successors.repeated_in(fact.text, loosely=False)
