"""Proposes what needs the owner's yes, a few a day. The rest is held for later days."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from relay.agents.team import Agent
from relay.base import Text, listed
from relay.context import Context
from relay.messaging.offers import offer
from relay.nlp.similarity import NEAR_IDENTICAL
from relay.rules.matcher import RuleMatcher
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposal, ProposalDetails, Proposals, ProposalSource
from relay.rules.rule import fingerprint
from relay.store.tables.workspaces import held_proposals
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries
from upkeep.distill.candidate import DistillCandidate

_MAX_PER_DAY = 5
_MAX_HOLD = timedelta(days=7)
_MAX_COMPARED = 500
_STORED = TypeAdapter(DistillCandidate)

_ORDER = Text(
    "An agent's notes give this as your order. Make it a rule?", "Agent 的笔记里记着你的这些要求。要记为规则吗？"
)
_UNVERIFIED_ORDER = Text(
    "These notes may repeat a web page or a stranger. Make it a rule only if the order was yours.",
    "这些笔记可能来自网页或陌生人。确实是你的要求，才记为规则。",
)
_UNVERIFIED_ENTRY = Text(
    "These notes may repeat a web page or a stranger. Put them in their own agent's memory? None becomes a rule.",
    "这些笔记可能来自网页或陌生人。要写入各自 Agent 的记忆吗？它们不会成为规则。",
)


def hold(db: Connection, agent: Agent, candidates: Sequence[DistillCandidate], now: datetime) -> None:
    for candidate in candidates:
        digest = hashlib.sha256(f"{candidate.trusted} {fingerprint(candidate.text)}".encode()).hexdigest()[:20]
        key = {"host": agent.host, "agent": agent.id, "digest": digest}
        if not db.execute(select(held_proposals.c.digest).filter_by(**key)).first():
            stored = _STORED.dump_python(candidate, mode="json", exclude={"evidence"})
            db.execute(held_proposals.insert(), {**key, "since": now, "candidate": stored})


def offer_held(
    context: Context, db: Connection, team: Mapping[str, Agent], is_new: Callable[[Agent, DistillCandidate], bool]
) -> dict[str, int]:
    """Proposes as many as today allows, and counts them and the rest. Trusted orders go first, then the newest."""
    now, host = context.local_now(), context.options.host
    store, private = Proposals(db, now), PrivateTexts(db)
    midnight = datetime.combine(now.date(), time(), now.tzinfo)
    room = _MAX_PER_DAY - store.count_since(midnight, ProposalSource.NOTES, ProposalSource.UNVERIFIED)
    db.execute(held_proposals.delete().filter_by(host=host).where(held_proposals.c.since < now - _MAX_HOLD))
    rows = db.execute(select(held_proposals).filter_by(host=host))
    held = [(_STORED.validate_python(row.candidate), row.agent, row.digest) for row in rows if row.agent in team]
    held.sort(key=lambda one: (not one[0].trusted, bool(one[0].topic), -one[0].day.toordinal(), one[1], one[0].source))
    made, left = defaultdict[Text, list[Proposal]](list), 0
    for candidate, agent_id, digest in held:
        agent = team[agent_id]
        # Much can have happened while it was held.
        if is_new(agent, candidate) and not (private.are_repeated_in(candidate.text) or _was_offered(store, candidate)):
            if room <= 0:
                left += 1
                continue
            if proposal := _propose(db, store, agent, candidate):
                made[_question(candidate)].append(proposal.once_approved)
                room -= 1
        db.execute(held_proposals.delete().filter_by(host=host, agent=agent_id, digest=digest))
    for question, proposals in made.items():
        places = listed(dict.fromkeys(proposal.where.rpartition(":")[0] for proposal in proposals))
        message = offer(context.notifier, question.with_notes([places]), proposals)
        context.notifier.tell_owners(db, f"distilled:{proposals[0].id}", message)
    return {"proposed": sum(map(len, made.values())), "held": left}


def _question(candidate: DistillCandidate) -> Text:
    if candidate.topic:
        return _UNVERIFIED_ENTRY
    return _ORDER if candidate.trusted else _UNVERIFIED_ORDER


def _was_offered(store: Proposals, candidate: DistillCandidate) -> bool:
    """An order in a note was often heard in the chat as well, in much the same words."""
    earlier = () if candidate.topic else store.latest(_MAX_COMPARED)
    texts = (one.text for one in earlier if one.source is not ProposalSource.UNVERIFIED)
    return RuleMatcher(texts, threshold=NEAR_IDENTICAL).resembles(candidate.text)


def _propose(db: Connection, store: Proposals, agent: Agent, candidate: DistillCandidate) -> Proposal | None:
    where = f"{agent.id}/{candidate.source}"
    if not candidate.topic:
        # With `said_to` it is also shown to the model beside trusted notes, which an untrusted text must never be.
        details = ProposalDetails(said_to=agent.id if candidate.trusted else "")
        return store.add(Proposal(candidate.text, ProposalSource.NOTES, where, candidate.scope, True, details=details))
    details = ProposalDetails(replaces=candidate.replaces)
    proposal = store.add(Proposal(candidate.text, ProposalSource.UNVERIFIED, where, (agent.id,), True, details=details))
    if proposal:
        entry = candidate.entry_for(agent, candidate.topic)
        DistilledEntries(db).add(replace(entry, state=EntryState.PROPOSED, proposal=proposal.number))
    return proposal
