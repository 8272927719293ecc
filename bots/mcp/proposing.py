"""Stores an MCP client's proposal, and asks the owners about it."""

import re
from collections.abc import Sequence
from datetime import timedelta

from relay.base import Text, UserError, shortened
from relay.base.redaction import masked
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.nlp.similarity import NEAR_IDENTICAL
from relay.rules.matcher import RuleMatcher
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposal, ProposalDetails, Proposals, ProposalSource
from relay.rules.rule import validate_rule_text

MAX_PROPOSALS_PER_DAY = 5
MAX_UNANSWERED = 3
_MAX_NAME_CHARS = 30

_EMPTY = Text("The rule is empty. Give its words in `text`.", "规则是空的。请把内容写在 `text` 里。")
_TOO_MANY = Text(
    f"Not passed on: the limit is {MAX_PROPOSALS_PER_DAY} proposals in 24 hours, for all MCP clients together. "
    "Try again tomorrow.",
    f"没有转达：所有 MCP 客户端 24 小时内合计最多提 {MAX_PROPOSALS_PER_DAY} 条建议。请明天再试。",
)


def propose(context: Context, client: str, words: str, agents: Sequence[str]) -> None:
    """A repeat gets the same answer as a new proposal and counts as one, so a client cannot probe for private rules."""
    if not words.strip():
        raise UserError(_EMPTY)
    text = validate_rule_text(words)
    scope = context.agent_names.scope_of(agents)
    # A client chooses its own name, which must not pass for a command or a line of ours.
    name = shortened("-".join(re.findall(r"\w+", masked(client))), _MAX_NAME_CHARS) or "?"
    with context.database.write() as db:
        now = context.now()  # Only now, or what another process stored while we waited would go uncounted.
        store = Proposals(db, now)
        if store.count_since(now - timedelta(days=1), ProposalSource.MCP) >= MAX_PROPOSALS_PER_DAY:
            raise UserError(_TOO_MANY)
        details = ProposalDetails(
            suggested_by=name,
            shared_once_approved=not PrivateTexts(db).are_repeated_in(text),
            unasked=sum(one.source is ProposalSource.MCP for one in store.waiting()) >= MAX_UNANSWERED,
        )
        # Private while it waits, so that no group's briefing shows a client's words.
        proposal = Proposal(text, ProposalSource.MCP, f"mcp:{name}", scope, private=True, details=details)
        declined = RuleMatcher((one.text for one in store.declined()), threshold=NEAR_IDENTICAL)
        if declined.resembles(text) or not (added := store.add(proposal)):
            store.add_repeat(proposal)
        elif not details.unasked:
            question = DeferredReply("proposal", {"numbers": [added.number]})
            context.notifier.tell_owners(db, f"proposal:{added.number}", question)
