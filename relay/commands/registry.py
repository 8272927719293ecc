"""Registers the relay's own commands, in the order that help shows them, and the composers of their replies."""

from collections.abc import Callable
from functools import partial

from relay.chat.reply import Reply
from relay.commands import conflicts, edit, proposals
from relay.commands.acknowledgement import compose_announcement, compose_burst_announcement
from relay.commands.burst_receipts import compose_burst_receipt
from relay.commands.detection import compose_proposal
from relay.commands.entry_receipts import compose_entry_receipt
from relay.commands.listing import RULES
from relay.commands.receipts import compose_receipt
from relay.commands.remember import PRIVATE, REMEMBER
from relay.commands.starters import STARTERS
from relay.context import Context

RULE_COMMANDS = (REMEMBER, PRIVATE, RULES, *edit.COMMANDS, *conflicts.COMMANDS, *proposals.COMMANDS, STARTERS)


def composers(context: Context) -> dict[str, Callable[..., Reply]]:
    return {
        "receipt": partial(compose_receipt, context),
        "receipts": partial(compose_burst_receipt, context),
        "announcement": partial(compose_announcement, context),
        "announcements": partial(compose_burst_announcement, context),
        "proposal": partial(compose_proposal, context),
        "entries": partial(compose_entry_receipt, context),
    }
