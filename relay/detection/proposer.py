"""Turns an overheard message's candidates into proposals, unless they were offered or declined before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from relay.base import HOOK, UserError, compiled, shortened
from relay.base.model import Model
from relay.base.redaction import MASK
from relay.commands.command import Request
from relay.commands.proposing import ask_about, source_of
from relay.context import Context
from relay.detection.candidate import Candidate
from relay.detection.queue import Overheard
from relay.nlp.asides import is_confided
from relay.nlp.dates import end_of_day
from relay.nlp.folding import folded
from relay.nlp.markers import CHINESE_FUTURE, ENGLISH_FUTURE
from relay.nlp.similarity import similarity, terms
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposal, ProposalDetails, Proposals, ProposalSource
from relay.rules.rule import fingerprint, validate_rule_text

_MAX_KNOWN = 12
_MAX_KNOWN_CHARS = 120
_MAX_RULES_COMPARED = 500
# With this many questions unanswered, the owner is not interrupted again. Further ones wait for the briefing.
_MAX_UNANSWERED = 3
_EMPHASIS = rf"\b(?:{ENGLISH_FUTURE}|always|please)\b|{CHINESE_FUTURE}|一律|永远|[都请,]"
_BAN = r"\b(?:never|dont|do not)\b|别|不要|不许|不准|禁止"


def model_for(context: Context, heard: Overheard) -> Model:
    """The model that may read the message. If we do not know whom it was said to, it may have been any agent."""
    agents = {*heard.agents, heard.message.agent} - {""}
    return context.model.for_agents(sorted(agents) or [agent.id for agent in context.team.in_chats])


def known_texts(context: Context, db: Connection, batch: Sequence[Overheard]) -> dict[str, str]:
    """By id, the rules and proposals that these messages to one agent are most likely to repeat."""
    agents, store, is_private = batch[0].agents, Proposals(db, context.now()), PrivateTexts(db).are_repeated_in
    rules = [
        rule
        for rule in RuleBook(db).active()[-_MAX_RULES_COMPARED:]
        if not rule.private and (not rule.scope or (agents and set(agents) <= set(rule.scope)))
    ]
    offered = [
        one
        for one in (*store.declined(), *store.waiting())
        if one.source is ProposalSource.HEARD and not one.once_approved.private and not one.details.suggested_by
        # Words from another agent's conversation go only to a model that may read that too.
        if not one.details.said_to or context.model.for_agents(sorted({one.details.said_to, *agents}))
    ]
    said = [terms(f"{heard.message.text[:1_000]} {heard.turn.reply[:300]}") for heard in batch]
    texts = {**{rule.id: rule.text for rule in rules}, **{one.id: one.text for one in offered}}
    # Among equals the newest come first: a rewording may share no word.
    ranked = sorted(texts, key=lambda name: max(similarity(terms(texts[name]), words) for words in said))[::-1]
    return {
        name: shortened(texts[name], _MAX_KNOWN_CHARS) for name in ranked[:_MAX_KNOWN] if not is_private(texts[name])
    }


def propose(context: Context, db: Connection, heard: Overheard, candidates: Sequence[Candidate]) -> None:
    """Asks the owner about the sure ones now. The others wait in /proposals and the briefing."""
    if not candidates:
        return
    store, request = Proposals(db, context.now()), Request(context, db, heard.message, "")
    asked = {one.where for one in store.waiting() if one.source is ProposalSource.HEARD and not one.details.unasked}
    may_interrupt = len(asked) < _MAX_UNANSWERED
    urgent = []
    for candidate, proposal in _proposals(request, heard, candidates):
        if may_interrupt and candidate.sure and not candidate.same_as:
            urgent.append(proposal)
        else:
            store.add(replace(proposal, details=proposal.details.model_copy(update={"unasked": True})))
    ask_about(request, urgent)


def _proposals(
    request: Request, heard: Overheard, candidates: Sequence[Candidate]
) -> Iterator[tuple[Candidate, Proposal]]:
    message, now, team = heard.message, request.context.local_now(), {agent.id for agent in request.agents}
    store, is_private = Proposals(request.db, now), PrivateTexts(request.db).are_repeated_in
    refused, waiting = {_bare(one.text) for one in store.declined()}, {one.id: one for one in store.waiting()}
    is_aside = is_confided(message.text) or is_private(message.text)
    agents = tuple(agent for agent in heard.agents if agent in team)
    for candidate in candidates:
        if _bare(candidate.text) in refused or MASK in candidate.text:
            continue
        ends_at = candidate.last_day and end_of_day(candidate.last_day, now.tzinfo)
        if ends_at and ends_at <= now:
            continue
        # A name that the owner typed outweighs the model's guess.
        is_for_team = candidate.for_team or message.chat.platform == HOOK
        text, scope = candidate.text, () if is_for_team and not heard.called else agents
        if candidate.same_as.startswith("P"):
            earlier = waiting.get(candidate.same_as)
            if not earlier or not earlier.scope or (scope and set(scope) <= set(earlier.scope)):
                continue
            text = earlier.text  # It waits for other agents than these.
        elif candidate.same_as and (rule := request.book.get(int(candidate.same_as[1:]))) and rule.active:
            text, scope = rule.text, rule.scope  # So that a yes counts as a repeat.
        try:
            text = validate_rule_text(text)
        except UserError:
            continue
        is_secret = is_aside or is_private(text)
        # With no model, what the message answers is quoted whole, and stays as private as it was.
        quotes_the_chat = message.private and bool(message.quoted) and shortened(message.quoted, 200) in text
        details = ProposalDetails(
            said_to=agents[0] if agents else "",
            quote="" if fingerprint(candidate.quote) in fingerprint(text) else candidate.quote,
            shared_once_approved=message.private and not (is_secret or quotes_the_chat),
            ends_at=ends_at,
            setting=candidate.setting,
        )
        private = message.private or is_secret
        yield candidate, Proposal(text, ProposalSource.HEARD, source_of(message), scope, private, details=details)


def _bare(text: str) -> str:
    """Equal for wordings that differ only in how they say "from now on" or "never"."""
    return fingerprint(compiled(_BAN).sub("¬", compiled(_EMPHASIS).sub(" ", folded(text))))
