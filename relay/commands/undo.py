"""/undo: takes back the sender's last change or action, or asks first if it might hit the wrong one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from relay.base import TERMINAL, Text, UsageError, UserError
from relay.chat.reply import Reply
from relay.commands.acknowledgement import acknowledge
from relay.commands.command import Answer, Command, Request
from relay.commands.last_action import last_action, run_as_action
from relay.commands.receipts import quoted, undo_button

_CHANGE_ID = r"[cC]([0-9]{1,9})"
_NOTHING = Text("There is nothing to undo.", "没有可以撤销的操作。")
_NO_RULE_CHANGED = Text("What you did last changed no rule.", "你最后一步操作没有改动规则。")
_USAGE = Text(
    "/undo takes back your last change. To remove a certain rule: /forget R12",
    "「撤销」用于收回上一步。要删除某条规则：忘掉 R12",
)


def undo_command(commands: Mapping[str, Command]) -> Command:
    """`commands` are, by name, those that may take an action back."""

    def undo(request: Request) -> Answer:
        if request.argument or not (action := last_action(request)):
            return _undo_change(request)
        name, _, argument = action.reverse.partition(" ")
        if name in commands:
            with suppress(UserError):  # Its rule may have ended since.
                return run_as_action(commands[name].run, replace(request, argument=argument))
        if request.book.history.last_for(request.origin) is None:
            raise UserError(_NOTHING)
        if request.origin.platform == TERMINAL:  # A script must be able to tell that nothing was undone.
            raise UserError(Text.verbatim(offer_undo(request).text))
        return offer_undo(request)

    summary = Text("Take back your last change", "收回上一步")
    return Command("undo", ("撤销", "撤銷"), None, summary, undo, bare=_CHANGE_ID, after="forget")


def _undo_change(request: Request) -> Answer:
    history = request.book.history
    if not request.argument:
        change = history.last_for(request.origin)
    elif named := re.fullmatch(_CHANGE_ID, request.argument):
        change = history.change(int(named[1]))
    else:
        raise UsageError(_USAGE)
    if change is None:
        raise UserError(_NOTHING)
    return acknowledge(request, request.book.undo(change, request.origin))


def offer_undo(request: Request) -> Reply:
    """Shows the last change to the rules, with a button that undoes it."""
    change = request.book.history.last_for(request.origin)
    if change is None:
        return request.reply(_NOTHING)
    names = [quoted(rule, request.audience) for rule in change.rules[:3]]
    question = Text(
        f"Nothing is changed yet. Undo the last change, with /undo C{change.id}? For another rule: /forget R12",
        f"还没有改动。要撤销上一步吗？请发「撤销 C{change.id}」。要删除别的规则：忘掉 R12",
    )
    opening = [_NO_RULE_CHANGED] if last_action(request) else []
    return request.reply(Text.lines([*opening, question, *names]), undo_button(change.id))
