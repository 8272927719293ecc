"""Proposes what the agents have learned on their own as rules for everyone."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection, func, select

from relay.learnings.entries import parse_entries
from relay.learnings.folder import FILES, FOLDER
from relay.learnings.ledger import all_settled, load_record, store_record
from relay.learnings.patterns import NEAR_IDENTICAL, Pattern, Sighting, patterns_in
from relay.learnings.template import KEY_PREFIX
from relay.learnings.wording import usable_rule
from relay.offers import offer
from relay.owners import Owners
from relay.parts import Relay
from relay.phrasing.likeness import likeness, terms
from relay.privacy import Audience
from relay.rules.proposals import Proposal, Proposals, Source
from relay.rules.rule import Rule
from relay.rules.similar import most_similar
from relay.store.schema import outbox, proposals
from relay.text import Text, listed
from relay.workspace.team import Agent

MOST_AT_ONCE = 100
MESSAGES_AN_HOUR = 3

_GIVEN_UP = ("wont_fix", "wontfix", "won't", "wont", "rejected", "obsolete", "superseded", "deprecated")

Logs = Mapping[Agent, Mapping[str, bytes]]
"""Each agent's own text, by file name."""


def propose(relay: Relay, logs: Logs) -> bool:
    """False while a bot waits to be paired: a list offered then would reach nobody."""
    with relay.database.read() as db:
        if relay.options.platforms and not Owners(db, relay.options).private_chats():
            return False
        last = {agent: load_record(db, agent).digest for agent in logs}
    digests = {agent: _digest(files) for agent, files in logs.items()}
    if digests == last:
        return True
    patterns = patterns_in(_sightings(logs))
    # The slow part stays out of the write transaction, behind which messages would queue.
    with relay.database.read() as db:
        found, settled = _sift(db, patterns)
    with relay.database.write() as db:
        book = Proposals(db, relay.now())
        if made := {added: agent for proposal, agent in found if (added := book.add(proposal))}:
            _tell(relay, db, made, is_backlog=not any(last[agent] for agent in made.values()))
        for agent, digest in digests.items():
            record = load_record(db, agent)
            if (
                updated := replace(record, digest=digest, settled=sorted({*record.settled, *settled[agent]}))
            ) != record:
                store_record(db, agent, updated)
    return True


def _digest(files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(b"\0".join(files.get(name, b"") for name in FILES)).hexdigest()


def _sightings(logs: Logs) -> list[Sighting]:
    return [
        Sighting(agent, entry)
        for agent, files in logs.items()
        for name, content in files.items()
        for entry in parse_entries(content, name)
        if entry.status not in _GIVEN_UP and not entry.pattern_key.startswith(KEY_PREFIX)
    ]


def _sift(db: Connection, patterns: Iterable[Pattern]) -> tuple[list[tuple[Proposal, Agent]], dict[Agent, set[str]]]:
    """What is worth proposing, and the marks of each pattern that is thereby, or was already, dealt with."""
    known, offered = all_settled(db), [terms(text) for text in db.scalars(select(proposals.c.text))]
    found: list[tuple[Proposal, Agent]] = []
    settled: dict[Agent, set[str]] = defaultdict(set)
    for pattern in patterns:
        if all(known.isdisjoint(sighting.marks) for sighting in pattern.sightings):
            usable = ((text, one) for one in pattern.sightings if (text := usable_rule(one.entry)))
            if not (pattern.deserves_a_rule and (best := next(usable, None))):
                continue
            text, (agent, entry) = best
            if len(found) < MOST_AT_ONCE and _is_new(db, text, entry.summary, offered):
                found.append((Proposal(text, Source.LEARNINGS, f"{agent.id}/{FOLDER}/{entry.file}"), agent))
                offered.append(terms(text))
        for sighting in pattern.sightings:
            settled[sighting.agent] |= sighting.marks
    return found, settled


def _is_new(db: Connection, text: str, summary: str, offered: Sequence[frozenset[str]]) -> bool:
    """Private rules count too, or an agent's note of one would be proposed for all to see."""
    own = terms(text)
    if any(likeness(own, other) >= NEAR_IDENTICAL for other in offered):
        return False
    return not any(most_similar(db, Rule(0, words), Audience.OWNER, set()) for words in {text, summary})


def _tell(relay: Relay, db: Connection, made: Mapping[Proposal, Agent], *, is_backlog: bool) -> None:
    new, who = list(made), listed(dict.fromkeys(agent.id for agent in made.values()))
    if is_backlog:
        key = "learned-before:"
        opening = Text(
            f"Before sayonce came, {who.en} had logged this in {FOLDER}. Save it for every agent?",
            f"在用 sayonce 之前，{who.zh} 已在 {FOLDER} 里记下这些。要记为所有 Agent 的规则吗？",
        )
    else:
        key = f"learned:{relay.now():%F %H}:"
        opening = Text(
            f"{who.en} logged this in {FOLDER}. Save it for every agent?",
            f"{who.zh} 在 {FOLDER} 里记下了新的经验。要记为所有 Agent 的规则吗？",
        )
        sent = select(func.count()).where(outbox.c.key.startswith(key)).group_by(outbox.c.chat)
        if max(db.scalars(sent), default=0) >= MESSAGES_AN_HOUR:
            return  # These wait in /proposals and the briefing.
    relay.voice.tell_owners(db, key + new[0].id, offer(relay.voice, opening, new))
