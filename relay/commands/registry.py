"""Every command of the relay's own, in the order that help shows them."""

from relay.commands import conflicts, edit, listing, proposals, remember
from relay.commands.starters import STARTERS

RULE_COMMANDS = (
    remember.REMEMBER,
    remember.PRIVATE,
    *listing.COMMANDS,
    *edit.COMMANDS,
    *conflicts.COMMANDS,
    *proposals.COMMANDS,
    STARTERS,
)
