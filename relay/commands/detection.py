"""Detects corrections in overheard words, and proposes them."""

import re
from dataclasses import dataclass

from relay.agents.names import AgentNames
from relay.base import UserError, shortened
from relay.base.redaction import masked
from relay.chat.message import Message
from relay.commands.command import Answer, Request
from relay.commands.proposing import ask_about, source_of, withdraw_proposals
from relay.commands.remember import drafts_from
from relay.nlp.corrections.classifier import Verdict, classify, depends_on_context
from relay.rules.proposals import Proposal, ProposalSource

_MAX_CLASSIFIED_CHARS = 4_000
_PRIVATE_ASIDE = re.compile(
    # An aside to us, as opposed to a rule about private keys or about contacting customers 私下.
    r"""\s*(?: private(?:ly)?(?:\s*[,:;.，：–—]|\s+(?:-|(?:never|always|don['’]?t|do\ not|stop|please|from\ now|I)\b))
             | private\ (?:rule|note)\b | privately\b(?![ -](?:held|run|\w+ed)\b)
             | (?:just\ )?between\ (?:us(?!\ and\b)|you\ and\ me)\b
             | (?:私下|悄悄)[里裡地的]?
               (?:[\s,:，：]|[说說讲講]|(?:[跟和对對给給]你|告[诉訴]你|提醒)|[记記][住一下]))""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Detection:
    verdict: Verdict
    scope: tuple[str, ...] = ()
    words: str = ""


def detect(message: Message, names: AgentNames) -> Detection:
    scope, words = names.called(message.text)
    if (
        message.forwarded
        or words.lstrip().startswith(("/", "／"))
        or (message.for_someone_else and not (scope and message.text.startswith("@")))
    ):
        return Detection(Verdict.CHAT)
    return Detection(classify(words[:_MAX_CLASSIFIED_CHARS], addressed=message.addressed), scope, words)


def is_private_aside(words: str) -> bool:
    return bool(_PRIVATE_ASIDE.match(words))


def propose(request: Request) -> Answer:
    """Propose the rule to the sender in private. Nothing goes to the group, not even an error."""
    message, words = request.message, request.argument
    if is_vague := depends_on_context(words):
        if not message.quoted:
            return None
        words = f'{words} ("{shortened(masked(message.quoted), 200)}")'
    try:
        drafts = drafts_from(request, words, request.scope)
    except UserError:
        if message.addressed:
            raise
        return None
    withdraw_proposals(request, [draft.text for draft in drafts])
    # Words quoted from a private chat stay as private as they were.
    private = (is_vague and message.private) or is_private_aside(words)
    where = source_of(message)
    return ask_about(request, [Proposal(one.text, ProposalSource.HEARD, where, one.scope, private) for one in drafts])
