"""/proposals, /yes and /no: list, approve and dismiss proposals."""

import re
from collections.abc import Sequence
from dataclasses import replace

from relay.base import Text, UsageError, UserError, counted, half_width, listed
from relay.base.privacy import Audience
from relay.chat.reply import Reply
from relay.commands.command import Answer, Command, Request
from relay.commands.entry_receipts import entries_changed
from relay.commands.remember import save_rules
from relay.messaging.offers import offer
from relay.messaging.outbox import DeferredReply
from relay.rules.proposals import Proposal, Proposals, ProposalSource
from relay.rules.rule import Rule, identity_of
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries

_ID_OR_RANGE = re.compile(r"p?([0-9]{1,9})(?![0-9])(?:-p?([0-9]{1,9})(?![0-9]))?[\s,、.。]*", re.IGNORECASE)
_IDS = f"(?:{_ID_OR_RANGE.pattern})+"


def _store(request: Request) -> Proposals:
    return Proposals(request.db, request.context.now())


def _list(request: Request) -> Reply:
    waiting = _store(request).waiting()
    if not waiting:
        return request.reply(Text("No proposal is waiting.", "没有待确认的建议。"))
    opening = Text(f"{counted(len(waiting), 'proposal')} waiting.", f"有 {len(waiting)} 条建议待确认。")
    if request.audience is Audience.SHARED:
        return request.reply(Text(f"{opening.en} Ask me in a private chat.", f"{opening.zh}请私聊问我。"))
    if ids := [one.id for one in waiting if one.source is ProposalSource.UNVERIFIED]:
        which = listed(ids)
        opening = Text(
            f"{opening.en} Unverified notes, each for one agent's memory and not a rule: {which.en}.",
            f"{opening.zh}其中 {which.zh} 是未经核实的笔记，只会写入对应 Agent 的记忆，不会成为规则。",
        )
    return offer(request.context.notifier, opening, [one.once_approved for one in waiting])


def _named(request: Request, written: str) -> list[Proposal]:
    if not re.fullmatch(_IDS, written, re.IGNORECASE):
        raise UsageError(Text("Name the proposal by its id, such as P3.", "请写建议的编号，例如 P3。"))
    ranges = [range(int(first), int(last or first) + 1) for first, last in _ID_OR_RANGE.findall(written)]
    named = [one for one in _store(request).waiting() if any(one.number in numbers for numbers in ranges)]
    if not named:
        raise UserError(
            Text(
                "That proposal has been answered or has lapsed. /proposals lists those that wait.",
                "这条建议已经处理过，或已过期。发「建议」可查看待确认的。",
            )
        )
    return named


def _yes(request: Request) -> Answer:
    if not request.argument:
        return _list(request)
    written = half_width(request.argument)
    ids = re.match(_IDS, written, re.IGNORECASE)
    whom = written[ids.end() :] if ids else ""
    named, entries = _named(request, written.removesuffix(whom)), DistilledEntries(request.db)
    for_rules = [proposal for proposal in named if proposal.source is not ProposalSource.UNVERIFIED]
    ended = _replaced_by(request, for_rules)
    if whom:
        for_rules = [replace(proposal, scope=request.names.scope_in(whom)) for proposal in for_rules]
    receipt = _make_rules(request, for_rules, ended) if for_rules else None
    kept: list[DistilledEntry] = []
    for proposal in named:
        if entry := entries.for_proposal(proposal.number):
            entries.move(entry, EntryState.KEPT)
            _store(request).saved(proposal.number)
            kept.append(entry)
    return entries_changed(request, kept, Text("added", "添加"), receipt) if kept else receipt


def _replaced_by(request: Request, proposals: Sequence[Proposal]) -> list[Rule]:
    """The rules that these end. Of several in the same words, only the one for the same agents."""
    ended, kept = dict[int, Rule](), {"", *(one.text for one in proposals)}
    for proposal in (one for one in proposals if one.details.replaces not in kept):
        alike = [rule for rule in request.book.active() if rule.text == proposal.details.replaces]
        ended |= {rule.number: rule for rule in alike if len(alike) == 1 or rule.scope == proposal.scope}
    return [replace(rule, active=False) for rule in ended.values()]


def _make_rules(request: Request, proposals: Sequence[Proposal], ended: Sequence[Rule]) -> DeferredReply:
    drafts = {
        one: Rule(0, one.text, one.scope, one.once_approved.private, expires_at=one.details.ends_at)
        for one in proposals
    }
    receipt = save_rules(request, list({identity_of(draft): draft for draft in drafts.values()}.values()), ended=ended)
    for proposal, draft in drafts.items():
        _store(request).saved(proposal.number, request.book.given(draft).number)
    return receipt


def _no(request: Request) -> Answer:
    if not request.argument:
        return _list(request)
    return ignore_proposals(request, _named(request, half_width(request.argument)))


def ignore_proposals(request: Request, proposals: Sequence[Proposal]) -> Reply:
    for proposal in proposals:
        _store(request).dismissed(proposal)
    ids = listed(proposal.id for proposal in proposals)
    return request.reply(Text(f"✓ Ignored {ids.en}.", f"✓ 已忽略 {ids.zh}。"))


COMMANDS = (
    Command("proposals", ("建议", "建議"), None, Text("List what waits for your answer", "查看待确认的建议"), _list),
    Command(
        "yes",
        ("同意",),
        Text("P3 [names | all]", "P3 [名字｜全部]"),
        Text("Make a proposal a rule", "把建议记为规则"),
        _yes,
        bare=rf"{_IDS}|(?=p){_IDS}\S+",
    ),
    Command("no", ("忽略",), Text.verbatim("P3"), Text("Ignore a proposal", "忽略一条建议"), _no, bare=_IDS),
)
