"""The facts that a model finds in overheard messages, and the stored ones that it is shown beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from relay.context import Context
from relay.detection.queue import Overheard
from relay.nlp.similarity import similarity, terms
from relay.rules.private import PrivateTexts
from relay.store.facts import Fact, Facts

OWNER = "the owner 主人"
"""What a fact calls the owner."""

_MAX_KNOWN = 12
_MAX_COMPARED = 2_000


@dataclass(frozen=True)
class FactCandidate:
    """A would-be fact, whose quotation has been found in its message."""

    text: str
    when: str = ""
    """The owner's words, such as "tomorrow", that a date in the text stands for."""
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class FactsHeard:
    """The event for a message in which a model found facts. `db` is the transaction that deletes the message."""

    db: Connection
    heard: Overheard
    candidates: Sequence[FactCandidate]
    batch: Sequence[Overheard]
    """All the messages that the model read in that call."""
    known: Mapping[str, Fact]
    """By id, the facts that it was shown."""


def may_replace(text: str, older: Fact) -> bool:
    """Whether they share a subject. Otherwise both are kept, whatever the model says."""
    return bool(terms(text) & terms(older.text) - terms(OWNER))


def listener_of(context: Context, heard: Overheard) -> str:
    """The agent whose fact it is. Among several, one with `share = false` decides."""
    agents = [agent for agent in (heard.message.agent, *heard.called) if agent]
    return min(agents, key=lambda agent: _shares(context, agent), default="")


def facts_beside(context: Context, db: Connection, agent: str) -> list[Fact]:
    """The facts that one told to this agent can repeat or replace. An agent with `share = false` keeps its own."""
    return [
        fact
        for fact in Facts(db).where(active=True)
        if fact.agent == agent or (_shares(context, agent) and _shares(context, fact.agent))
    ]


def known_facts(context: Context, db: Connection, batch: Sequence[Overheard]) -> dict[str, Fact]:
    """By id, the facts that these messages to one agent are most likely to repeat or replace."""
    agent, is_private = listener_of(context, batch[0]), PrivateTexts(db).are_repeated_in
    stored = facts_beside(context, db, agent)[-_MAX_COMPARED:]
    # Words from another agent's conversation go only to a model that may read that too.
    readers = {agent, *batch[0].agents} if agent else {one.id for one in context.team.in_chats}
    told = {fact: _listener_label(context, fact) for fact in stored}
    readable = {one for one in set(told.values()) if context.model.for_agents(sorted({one, *readers} - {""}))}
    said = [terms(f"{heard.message.text[:1_000]} {heard.turn.reply[:300]}") for heard in batch]

    def closeness(fact: Fact) -> float:
        subject = terms(fact.text)
        return max(similarity(subject, words) for words in said)

    # Among equals the newest come first: "make that 40" shares no word with what it corrects.
    ranked = sorted((fact for fact in stored if told[fact] in readable), key=closeness)[::-1]
    return {fact.id: fact for fact in ranked[:_MAX_KNOWN] if not is_private(fact.text)}


def _listener_label(context: Context, fact: Fact) -> str:
    return fact.agent if fact.host == context.options.host or not fact.agent else f"{fact.agent}@{fact.host}"


def _shares(context: Context, agent: str) -> bool:
    return agent not in context.options.agents or context.options.agents[agent].shares
