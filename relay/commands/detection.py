"""Detects corrections in plain words. One addressed to us is saved, and one overheard is proposed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from relay.agents.names import AgentNames
from relay.base import Text, UserError, shortened
from relay.base.model import Model
from relay.base.redaction import masked
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands.command import Answer, Request
from relay.commands.remember import drafts_from, remember_rule
from relay.context import Context
from relay.messaging.offers import offer
from relay.messaging.outbox import DeferredReply
from relay.messaging.owners import Owners
from relay.nlp.corrections.classifier import Verdict, classify, depends_on_context
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposal, Proposals, ProposalSource
from relay.rules.rule import Rule, fingerprint, validate_rule_text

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

_CLASSIFY_PROMPT = (
    "The owner of a team of AI agents wrote `message` in a chat. Is it a standing correction: an instruction that the "
    "agents should follow from now on? Questions, small talk, one-off requests, reported speech and words meant for "
    "another person are not."
)
_REWORD_PROMPT = (
    "The owner of a team of AI agents answered an agent's message, `replied_to`, with `correction`. Write the rule "
    "that they mean as one short imperative sentence that makes sense alone, in the language of `correction`."
)


# The names of these two classes are sent to the model, in their schemas.
class _Opinion(BaseModel):
    standing_correction: bool


class _Wording(BaseModel):
    rule: str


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


def model_detects_rule(model: Model, detection: Detection) -> bool:
    opinion = model.ask(_CLASSIFY_PROMPT, {"message": detection.words}, _Opinion)
    return bool(opinion and opinion.standing_correction)


def take_correction(request: Request) -> Answer:
    message = request.message
    if not message.addressed:
        return propose(request)
    if not depends_on_context(request.argument):
        return remember_rule(request, private=_sounds_private(request))
    if message.quoted:
        return propose(request)
    return request.reply(
        Text(
            "Not saved: the agents would not know what that means. Say the rule in full, or see /help.",
            "没有保存：Agent 不知道这指的是什么。请把规则说完整，或发「帮助」。",
        )
    )


def _sounds_private(request: Request) -> bool:
    """Plain words must not publish what the owner is confiding, or has confided before."""
    confided = request.book.given(Rule(0, request.argument.strip(), request.scope, private=True)).number
    return bool(_PRIVATE_ASIDE.match(request.argument) or (confided and request.message.private))


def withdraw_proposals(request: Request, still_meant: Sequence[str] = ()) -> None:
    """Dismiss an edited message's proposals, except those that it still says."""
    store = Proposals(request.db, request.context.now())
    for earlier in store.waiting():
        if earlier.where == _source_of(request.message) and earlier.text not in still_meant:
            store.dismissed(earlier)


def _source_of(message: Message) -> str:
    return f"{message.chat}#{message.id}"


def propose(request: Request) -> Answer:
    """Propose the rule to the sender in private. Nothing goes to the group, not even an error."""
    message, words, context = request.message, request.argument, ""
    if depends_on_context(words):
        if not message.quoted:
            return None
        context = shortened(masked(message.quoted), 600)
        words = f'{words} ("{shortened(context, 200)}")'
    try:
        drafts = drafts_from(request, words, request.scope)
    except UserError:
        if message.addressed:
            raise
        return None
    withdraw_proposals(request, [draft.text for draft in drafts])
    wanted = {fingerprint(draft.text) for draft in drafts}
    store, where = Proposals(request.db, request.context.now()), _source_of(message)
    # Words quoted from a private chat stay as private as they were.
    private = (bool(context) and message.private) or bool(_PRIVATE_ASIDE.match(words))
    made = [store.add(Proposal(draft.text, ProposalSource.HEARD, where, draft.scope, private)) for draft in drafts]
    numbers = [proposal.number for proposal in made if proposal]
    if message.private and message.addressed:  # It is asked again, even if it was waiting already.
        numbers = [one.number for one in store.waiting() if fingerprint(one.text) in wanted]
    if not numbers:
        return None
    if context and PrivateTexts(request.db).are_repeated_in(message.quoted, request.argument):
        context = ""  # It is only for the model.
    question = DeferredReply("proposal", {"numbers": numbers, "correction": request.argument, "context": context})
    if message.private and message.addressed:
        return question
    own_chats = Owners(request.db, request.context.options).private_chats_of(message)
    request.context.notifier.tell(request.db, own_chats, f"proposal:{numbers[0]}", question)
    asked = Text("I have asked you about that in private.", "已私聊你确认。")
    return request.reply(asked) if message.addressed else None


def compose_proposal(relay_context: Context, numbers: Sequence[int], correction: str, context: str) -> Reply:
    better = _reworded(relay_context.options.model, correction, context) if context and len(numbers) == 1 else None
    with relay_context.database.write() as db:
        store = Proposals(db, relay_context.now())
        for proposal in store.waiting():
            if better and proposal.number in numbers:
                store.reword(proposal, better)
        waiting = [proposal for proposal in store.waiting() if proposal.number in numbers]
    if not waiting:
        return Reply()
    return offer(relay_context.notifier, Text("Should the agents remember this?", "要让 Agent 记住这条吗？"), waiting)


def _reworded(model: Model, correction: str, context: str) -> str | None:
    wording = model.ask(_REWORD_PROMPT, {"correction": correction, "replied_to": context}, _Wording)
    try:
        return validate_rule_text(wording.rule) if wording and not depends_on_context(wording.rule) else None
    except UserError:
        return None
