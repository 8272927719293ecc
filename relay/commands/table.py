"""Every command of the relay's own, in the order that help shows them."""

from relay.commands import changing, conflicts, giving, listing, proposing
from relay.commands.starters import STARTERS

RULE_COMMANDS = (
    giving.REMEMBER,
    giving.PRIVATE,
    *listing.COMMANDS,
    *changing.COMMANDS,
    *conflicts.COMMANDS,
    *proposing.COMMANDS,
    STARTERS,
)
