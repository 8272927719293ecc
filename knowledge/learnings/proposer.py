"""Proposes what the agents have learned on their own as rules for everyone."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection, select

from knowledge.learnings.entries import parse_entries
from knowledge.learnings.folder import FILES, FOLDER
from knowledge.learnings.patterns import Occurrence, Pattern, patterns_in
from knowledge.learnings.rule_text import usable_rule
from knowledge.learnings.state import load_state, store_state
from knowledge.learnings.template import KEY_PREFIX
from relay.agents.team import Agent
from relay.base import Text, listed
from relay.base.privacy import Audience
from relay.context import Context
from relay.messaging.offers import offer
from relay.messaging.owners import Owners
from relay.nlp.similarity import NEAR_IDENTICAL
from relay.rules.book import RuleBook
from relay.rules.matcher import RuleMatcher
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposal, Proposals, ProposalSource
from relay.rules.rule import Rule
from relay.rules.similar import most_similar
from relay.store.tables.chats import outbox
from relay.store.tables.rules import proposals
from relay.store.tables.workspaces import learnings_read

_MAX_PROPOSALS_PER_RUN = 100
_DAYTIME_HOURS = range(8, 22)

_DISMISSED_STATUSES = ("wont_fix", "wontfix", "won't", "wont", "rejected", "obsolete", "superseded", "deprecated")

Logs = Mapping[Agent, Mapping[str, bytes]]
"""Each agent's own text, by file name."""


def propose(context: Context, logs: Logs) -> bool:
    """Returns False, having done nothing, at night and while a bot waits to be paired: an offer can wait."""
    if context.local_now().hour not in _DAYTIME_HOURS:
        return False
    with context.database.read() as db:
        if context.options.platforms and not Owners(db, context.options).private_chats():
            return False
        last = {agent: load_state(db, agent).digest for agent in logs}
    digests = {agent: _digest(files) for agent, files in logs.items()}
    if digests == last:
        return True
    patterns = patterns_in(_occurrences(logs))
    # The slow part stays out of the write transaction, behind which messages would queue.
    with context.database.read() as db:
        found, settled = _select_proposals(db, patterns)
    with context.database.write() as db:
        book = Proposals(db, context.now())
        if made := {added: agent for proposal, agent in found if (added := book.add(proposal))}:
            _notify_owners(context, db, made, is_backlog=not any(last[agent] for agent in made.values()))
        for agent, digest in digests.items():
            state = load_state(db, agent)
            updated = replace(state, digest=digest, settled=sorted({*state.settled, *settled[agent]}))
            if updated != state:
                store_state(db, agent, updated)
    return True


def _digest(files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(b"\0".join(files.get(name, b"") for name in FILES)).hexdigest()


def _occurrences(logs: Logs) -> list[Occurrence]:
    return [
        Occurrence(agent, entry)
        for agent, files in logs.items()
        for name, content in files.items()
        for entry in parse_entries(content, name)
        if entry.status not in _DISMISSED_STATUSES and not entry.pattern_key.startswith(KEY_PREFIX)
    ]


def _select_proposals(
    db: Connection, patterns: Iterable[Pattern]
) -> tuple[list[tuple[Proposal, Agent]], dict[Agent, set[str]]]:
    """What is worth proposing, and the hashes of each pattern that is now, or was already, dealt with."""
    book = RuleBook(db)
    known = {one for hashes in db.scalars(select(learnings_read.c.settled)) for one in hashes}
    texts = db.scalars(select(proposals.c.text).where(proposals.c.source != ProposalSource.UNVERIFIED))
    offered = RuleMatcher(texts, threshold=NEAR_IDENTICAL)
    private = PrivateTexts(db)
    found: list[tuple[Proposal, Agent]] = []
    settled: dict[Agent, set[str]] = defaultdict(set)
    for pattern in patterns:
        is_known = any(not known.isdisjoint(occurrence.hashes) for occurrence in pattern.occurrences)
        fresh = [one for one in pattern.occurrences if not is_known or (one.is_correction and not one.hashes <= known)]
        usable = ((text, one) for one in fresh if (text := usable_rule(one.entry)))
        if pattern.deserves_a_rule and (best := next(usable, None)):
            text, (agent, entry) = best
            # Similarity cannot tell a repeat from an opposite, and the owner must hear of what goes against a rule.
            may_contradict = best[1].is_correction and most_similar(db, Rule(0, text), Audience.SHARED, set())
            is_repeat = not may_contradict and (is_known or offered.resembles(text, min_terms=1))
            # An agent's note of a private rule must not be proposed for all to see.
            is_rule = any(book.ever_had(words) or private.are_repeated_in(words) for words in {text, entry.summary})
            if len(found) < _MAX_PROPOSALS_PER_RUN and not (is_repeat or is_rule):
                where = f"{agent.id}/{FOLDER}/{entry.file}"
                found.append((Proposal(text, ProposalSource.LEARNINGS, where, private=True), agent))
                offered.add(text)
        elif not is_known:
            continue
        for occurrence in pattern.occurrences:
            settled[occurrence.agent] |= occurrence.hashes
    return found, settled


def _notify_owners(context: Context, db: Connection, made: Mapping[Proposal, Agent], *, is_backlog: bool) -> None:
    new, who = [proposal.once_approved for proposal in made], listed(dict.fromkeys(agent.id for agent in made.values()))
    if is_backlog:
        key = "learned-before:"
        opening = Text(
            f"Before sayonce came, {who.en} had logged this in {FOLDER}. Save it for every agent?",
            f"在用 sayonce 之前，{who.zh} 已在 {FOLDER} 里记下这些。要记为所有 Agent 的规则吗？",
        )
    else:
        key = f"learned:{context.local_now():%F}:"
        opening = Text(
            f"{who.en} logged this in {FOLDER}. Save it for every agent?",
            f"{who.zh} 在 {FOLDER} 里记下了新的经验。要记为所有 Agent 的规则吗？",
        )
        if db.execute(select(outbox.c.id).where(outbox.c.key.startswith(key))).first():
            return  # One message a day. The rest wait in /proposals and the briefing.
    context.notifier.tell_owners(db, key + new[0].id, offer(context.notifier, opening, new))
