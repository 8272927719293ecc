"""What one reader may see of the index, and each item as they see it."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from knowledge.notes.citations import cited_agents
from knowledge.recall.access import RecallAudience, is_shareable
from knowledge.recall.collections import BRIEFING, Collection, FolderCollection, RuleCollection
from knowledge.recall.facts import FactCollection
from knowledge.recall.matching import IndexRow
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts


@dataclass(frozen=True)
class Hit:
    text: str
    agent: str
    """Empty for what is no one agent's."""
    date: datetime.date
    source: str
    """`memory/2026-04-07.md:12`, `R12` or `F12`."""
    kind: str
    withheld_from_models: bool = False
    written_from: frozenset[str] = frozenset()
    """The agents whose notes or conversations it comes from. It goes only to a model that may read them all."""

    @property
    def agents(self) -> list[str]:
        return self.agent.split(", ") if self.agent else []

    def as_json(self) -> dict[str, str]:
        return {
            "text": self.text,
            "agent": self.agent,
            "date": str(self.date),
            "source": self.source,
            "kind": self.kind,
        }


class View:
    """The collections that an audience may see, without the `withheld` agents' notes and facts."""

    def __init__(
        self,
        context: Context,
        every: Mapping[int, Collection],
        audience: RecallAudience,
        withheld: Iterable[str],
        *,
        for_an_agent: bool = False,
    ) -> None:
        self._context, self._audience, self._withheld = context, audience, frozenset(withheld)
        self._is_for_an_agent = for_an_agent
        self.is_owners = audience is RecallAudience.OWNER
        self.collections = {key: one for key, one in every.items() if self._may_see(one)}

    def hit(self, row: IndexRow) -> Hit | None:
        """None if the reader may not see it, or it no longer stands."""
        collection = self.collections[row.collection]
        if isinstance(collection, RuleCollection):
            return self._rule(int(row.path), collection)
        is_open = self._audience is RecallAudience.OPEN
        # A wiki page cites its agents, and does so until the wiki next runs even if one has stopped sharing.
        if (is_open and row.private) or self._withheld.intersection(_cited_in(row)):
            return None
        is_secret = not is_shareable(self._private_texts, row.path, row.text, row.whole)
        if is_open and is_secret:
            return None
        text, day = self._audience.redacted(row.text), datetime.date.fromisoformat(row.day)
        if isinstance(collection, FolderCollection):
            source, kind = self._audience.redacted(f"{row.path}:{row.line}"), collection.kind
            agents = collection.agents or _cited_in(row) or [one.id for one in self._context.team.agents]
            is_withheld = is_secret or kind == BRIEFING
            return Hit(text, ", ".join(collection.agents), day, source, kind, is_withheld, frozenset(agents))
        agent = collection.agent_told(row.path, for_the_owner=self.is_owners and not self._is_for_an_agent)
        if agent is None or agent in self._withheld:
            return None
        return Hit(text, agent, day, row.path, collection.kind, is_secret, frozenset([agent] if agent else []))

    def repeats_a_private_rule(self, text: str) -> bool:
        return self._private_texts.are_repeated_in(text)

    @cached_property
    def _private_texts(self) -> PrivateTexts:
        with self._context.database.read() as db:
            return PrivateTexts(db, self._context.now())

    def _rule(self, number: int, collection: RuleCollection) -> Hit | None:
        with self._context.database.read() as db:  # The index may lag, and a forgotten rule must not.
            book = RuleBook(db)
            rule = book.get(number)
            if not (rule and rule.active and rule.private == collection.private):
                return None
            day = book.history.first_origin(rule.number).said_at.astimezone(self._context.options.timezone).date()
        text = self._audience.redacted(rule.text, is_rule=True)
        return Hit(text, ", ".join(rule.scope), day, rule.id, collection.kind, withheld_from_models=rule.private)

    def _may_see(self, collection: Collection) -> bool:
        is_owner, is_open = self.is_owners, self._audience is RecallAudience.OPEN
        if isinstance(collection, RuleCollection):
            return is_owner or not collection.private
        if isinstance(collection, FactCollection):
            return is_owner or (is_open and not collection.private)
        if collection.kind == BRIEFING:  # It quotes every agent, in lines that were cut before anyone could check them.
            return is_owner
        return (is_owner or is_open) and self._withheld.isdisjoint(collection.agents)


def _cited_in(row: IndexRow) -> list[str]:
    """The agents that a line of a wiki page gives as its sources."""
    return cited_agents(f"{row.text} {row.whole}")
