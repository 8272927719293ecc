"""Turns a message's words into unnumbered rules, with their end dates, and such a draft into a proposal."""

from collections.abc import Callable
from dataclasses import replace

from relay.base import Text, UsageError, shortened
from relay.base.redaction import masked
from relay.commands.command import Request
from relay.commands.proposing import source_of
from relay.nlp.lists import separate_rules
from relay.nlp.periods import Period, period_in
from relay.rules.proposals import Proposal, ProposalDetails, ProposalSource
from relay.rules.rule import MAX_RULE_CHARS, Rule, identity_of, validate_rule_text

MAX_RULES_PER_MESSAGE = 50
_MAX_LIST_CHARS = 20_000


def proposal_of(request: Request, draft: Rule, replaces: str = "") -> Proposal:
    details = ProposalDetails(ends_at=draft.expires_at, replaces=replaces)
    where = source_of(request.message)
    return Proposal(draft.text, ProposalSource.HEARD, where, draft.scope, draft.private, details=details)


def with_quote(request: Request) -> str:
    """The words, and the message that they point at. A quote from a private chat must stay private."""
    return f'{request.argument} ("{shortened(masked(request.message.quoted), 200)}")'


def period_of(request: Request, words: str) -> Period | None:
    """Counted from when the words were said, which may be long before they arrive."""
    said_at = request.message.sent_at.astimezone(request.context.options.timezone)
    return period_in(words, said_at) if len(words) <= MAX_RULE_CHARS else None


def dated(request: Request, draft: Rule) -> Rule:
    """The draft with the end that "this week" gives it, and with the date of "tomorrow" after its words."""
    if not (period := period_of(request, draft.text)):
        return draft
    text = draft.text + period.date_note
    end = period.ends_at or draft.expires_at
    return replace(draft, text=text if len(text) <= MAX_RULE_CHARS else draft.text, expires_at=end)


def drafts_from(
    request: Request,
    words: str,
    scope: tuple[str, ...],
    *,
    private: bool = False,
    separate: Callable[[str], list[str]] = separate_rules,
) -> list[Rule]:
    """One unnumbered rule for each item of a list. If any is bad, none is made."""
    items = separate(words) if words.strip() and len(words) <= _MAX_LIST_CHARS else [words]
    if len(items) > MAX_RULES_PER_MESSAGE:
        raise UsageError(
            Text(
                f"Not saved: one message can give {MAX_RULES_PER_MESSAGE} rules at most. `sayonce import` takes more.",
                f"没有保存：一条消息最多 {MAX_RULES_PER_MESSAGE} 条规则。更多请用 `sayonce import`。",
            )
        )
    scoped = [(scope, item) if scope or len(items) == 1 else request.names.split(item) for item in items]
    drafts = [Rule(0, validate_rule_text(text), own_scope, private) for own_scope, text in scoped]
    return list({identity_of(draft): draft for draft in drafts}.values())
