"""Registers the relay's own commands, in the order that help shows them, and the composers of their replies."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from relay.chat.reply import Reply
from relay.commands import conflicts, edit, proposals
from relay.commands.acknowledgement import compose_announcement, compose_burst_announcement
from relay.commands.burst_receipts import compose_burst_receipt
from relay.commands.command import Answer, Command, Request
from relay.commands.entry_receipts import compose_entry_receipt
from relay.commands.follow_ups import compose_conflict
from relay.commands.last_action import run_as_action
from relay.commands.listing import RULES, compose_rules
from relay.commands.proposing import compose_proposal
from relay.commands.receipts import compose_receipt
from relay.commands.remember import PRIVATE, REMEMBER
from relay.commands.review import REVIEW
from relay.commands.review_questions import compose_review
from relay.commands.starters import STARTERS
from relay.commands.suggestions import SUGGESTIONS
from relay.commands.undo import undo_command
from relay.context import Context

_RULE_COMMANDS = (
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


def commands_with(added: Sequence[Command]) -> list[Command]:
    """The relay's own commands, and those that features add."""
    commands = list(_RULE_COMMANDS)
    for command in (undo_command({one.name: one for one in added}), *map(_recorded, added)):
        names = [one.name for one in commands]
        commands.insert(names.index(command.after) + 1 if command.after else len(names), command)
    return commands


def _recorded(command: Command) -> Command:
    """One that has a reverse becomes the sender's last action, for /undo to find."""
    if not (reverse := command.reverse):
        return command

    def run(request: Request) -> Answer:
        return run_as_action(command.run, request, reverse(request)) if request.argument else command.run(request)

    return replace(command, run=run)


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
