"""Registers the relay's own commands, in the order that help shows them, and the composers of their replies."""

from collections.abc import Callable
from functools import partial

from relay.chat.reply import Reply
from relay.commands import conflicts, edit, proposals
from relay.commands.acknowledgement import compose_announcement, compose_burst_announcement
from relay.commands.burst_receipts import compose_burst_receipt
from relay.commands.entry_receipts import compose_entry_receipt
from relay.commands.follow_ups import compose_conflict
from relay.commands.listing import RULES, compose_rules
from relay.commands.proposing import compose_proposal
from relay.commands.receipts import compose_receipt
from relay.commands.remember import PRIVATE, REMEMBER
from relay.commands.review import REVIEW
from relay.commands.review_questions import compose_review
from relay.commands.starters import STARTERS
from relay.commands.suggestions import SUGGESTIONS
from relay.context import Context

RULE_COMMANDS = (
    REMEMBER,
    PRIVATE,
    RULES,
    *edit.COMMANDS,
    *conflicts.COMMANDS,
    REVIEW,
    *proposals.COMMANDS,
    SUGGESTIONS,
    STARTERS,
)


def composers(context: Context) -> dict[str, Callable[..., Reply]]:
    return {
        "receipt": partial(compose_receipt, context),
        "receipts": partial(compose_burst_receipt, context),
        "announcement": partial(compose_announcement, context),
        "announcements": partial(compose_burst_announcement, context),
        "proposal": partial(compose_proposal, context),
        "conflict": partial(compose_conflict, context),
        "rules": partial(compose_rules, context),
        "review": partial(compose_review, context),
        "entries": partial(compose_entry_receipt, context),
    }
