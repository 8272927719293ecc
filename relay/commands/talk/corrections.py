"""Saves a clear correction in the owner's own words, and proposes or asks about a doubtful one."""

from collections.abc import Sequence
from dataclasses import replace

from relay.base import Text
from relay.commands.acknowledgement import wording_warnings
from relay.commands.command import Answer, Request
from relay.commands.drafts import dated, period_of, proposal_of, with_quote
from relay.commands.proposing import ask_about, withdraw_proposals
from relay.commands.receipts import quoted
from relay.commands.remember import remember_rule, save_rules
from relay.commands.talk.clarity import is_clear, points_elsewhere, reads_as_a_rule, reworded, without_opening_no
from relay.commands.talk.second_thoughts import Revision, successor
from relay.commands.talk.splitting import separate_corrections
from relay.nlp.asides import is_confided
from relay.nlp.lists import separate_rules
from relay.nlp.periods import puts_on_hold
from relay.rules.proposals import Proposal
from relay.rules.rule import Rule, validate_rule_text

SAY_IT_IN_FULL = Text(
    "Not saved: the agents would not know what that points at, and I cannot see pictures. What should they do, or "
    "not do? Say the rule in full.",
    "没有保存：Agent 不知道这指的是什么，我也看不了图片。它们该怎么做，或不该怎么做？请把规则说完整。",
)


def is_clear_correction(request: Request) -> bool:
    words = _without_period(request)
    return is_clear(words, has_an_end=words != request.argument)


def _without_period(request: Request) -> str:
    """The words without their end date: "no deploys this week" is as much a rule as "no deploys"."""
    period = period_of(request, request.argument)
    return period.rest if period and period.ends_at else request.argument


def save_correction(request: Request) -> Answer:
    if request.message.edited_at:
        withdraw_proposals(request)
    private = sounds_private(request)
    request = replace(request, argument=without_opening_no(request.argument))
    return remember_rule(request, private=private, separate=separate_rules if private else separate_corrections)


def sounds_private(request: Request) -> bool:
    """Whether the owner confides the words, or has before. Plain words must not publish those."""
    wordings = {request.argument, without_opening_no(request.argument)}
    confided = any(request.book.given(Rule(0, one.strip(), request.scope, private=True)).number for one in wordings)
    is_marked = any(map(is_confided, wordings))
    return is_marked or bool(confided and request.message.private)


def revise(request: Request, revision: Revision) -> Answer:
    old = revision.old
    if not revision.text:
        name = quoted(old, request.audience)
        return request.reply(
            Text(
                f"What should {name.en} say instead? Give all of it: /edit {old.id} TEXT",
                f"{name.zh} 要改成什么？请写完整：修改 {old.id} 内容",
            )
        )
    draft = replace(successor(revision), text=validate_rule_text(revision.text))
    if not revision.is_sure:
        return _propose_draft(request, draft, replaces=old.text)
    if request.book.given(draft).number == old.number:
        return save_rules(request, [draft])
    ended = [replace(old, active=False)]
    return save_rules(request, [dated(request, draft)], caveats=wording_warnings(request), ended=ended)


def doubtful_correction(request: Request) -> Answer:
    """A proposal or a question, or None if the words are no correction at all."""
    private, request = sounds_private(request), replace(request, argument=without_opening_no(request.argument))
    words, message = request.argument, request.message
    draft = Rule(0, words, request.scope, private)
    if shorter := reworded(words):
        return _propose_draft(request, replace(draft, text=shorter))
    if not reads_as_a_rule(_without_period(request)):
        is_a_pause = _without_period(request) != words and puts_on_hold(words)
        return _propose_draft(request, draft) if is_a_pause else None
    if not points_elsewhere(_without_period(request)):
        return _propose_draft(request, draft)
    if not message.quoted:
        return request.reply(SAY_IT_IN_FULL)
    return _propose_draft(request, replace(draft, text=with_quote(request), private=draft.private or message.private))


def _propose_draft(request: Request, draft: Rule, replaces: str = "") -> Answer:
    draft = dated(request, replace(draft, text=validate_rule_text(draft.text)))
    return propose(request, [proposal_of(request, draft, replaces)])


def propose(request: Request, proposals: Sequence[Proposal]) -> Answer:
    """Asks about the proposals, and withdraws any others that this message gave before."""
    withdraw_proposals(request, [proposal.text for proposal in proposals])
    waiting = Text("That is waiting for your answer already: /proposals", "这条已经在等你确认了：发「建议」查看")
    return ask_about(request, proposals) or request.reply(waiting)
