"""The commands that change rules."""

import re
from dataclasses import replace

from relay.commands.command import Answer, Command, Request
from relay.commands.receipts import quoted, receipt_for, undo_button
from relay.commands.scope import Names
from relay.outbox.letters import Later
from relay.owners import TERMINAL
from relay.privacy import Audience
from relay.rules.history import Change
from relay.rules.rule import RULE_ID, Rule, checked_wording
from relay.text import Problem, Text, UsageProblem, half_width
from relay.workspace.adopt import adopt_blocks

_CHANGE_ID = r"[cC]([0-9]{1,9})"
_MOST_RULES_ANNOUNCED = 10


def give_rule(request: Request, *, private: bool = False, agent_names: tuple[str, ...] = ()) -> Later:
    names = Names(request.agents)
    scope, said = (names.scope_of(agent_names), request.argument) if agent_names else names.split(request.argument)
    taken_from_reply = not said.strip()
    text = checked_wording(request.message.quoted if taken_from_reply else said)
    change = request.book.record("remember", request.origin, [request.book.given(text, scope, private=private)])
    return acknowledged(request, change, echo=taken_from_reply)


def forget(request: Request) -> Later:
    written = re.split(r"[\s,、]+(?=[#rR0-9])(?<![rR]\s)", half_width(request.argument))
    rules = dict.fromkeys(replace(request.rule(rule_id), active=False) for rule_id in written)
    return acknowledged(request, request.book.record("forget", request.origin, rules), echo=True)


def adopt(request: Request) -> Answer:
    change = adopt_blocks(request.db, request.relay.team.agents, request.origin)
    if not change.rules:
        return request.relay.voice.reply(Text("Those rules were all here already.", "那些规则这里都已经有了。"))
    return acknowledged(request, change, echo=True)


def _undo(request: Request) -> Later:
    history = request.book.history
    if not request.argument:
        change = history.last_for(request.origin)
    elif named := re.fullmatch(_CHANGE_ID, request.argument):
        change = history.change(int(named[1]))
    else:
        raise UsageProblem(
            Text(
                "/undo takes back your last change. To remove a certain rule: /forget R12",
                "「撤销」用于收回上一步。要删除某条规则：忘掉 R12",
            )
        )
    if change is None:
        raise Problem(Text("There is nothing to undo.", "没有可以撤销的操作。"))
    return acknowledged(request, request.book.undo(change, request.origin), echo=True)


def acknowledged(request: Request, change: Change, *, echo: bool) -> Later:
    """Agents can run the command line too, so the owners hear of whatever is changed there."""
    if change.origin.platform == TERMINAL:
        lines = [Text("Changed from the command line:", "有人通过命令行改动了规则：")]
        lines += map(_described, change.rules[:_MOST_RULES_ANNOUNCED])
        if more := len(change.rules[_MOST_RULES_ANNOUNCED:]):
            lines.append(Text.verbatim(f"+{more}"))
        choices = [] if change.kind == "undo" else [undo_button(change)]
        request.relay.voice.tell_owners(
            request.db, f"change:{change.id}", request.relay.voice.reply(Text.lines(lines), *choices)
        )
    return receipt_for(change, request.audience, echo=echo)


def _described(rule: Rule) -> Text:
    if rule.active:
        return Text.verbatim(f"+ {rule.id} {rule.text}")
    name = quoted(rule, Audience.OWNER)
    return Text(f"Removed: {name.en}", f"已删除：{name.zh}")


_TEXT = Text("TEXT", "内容")

REMEMBER = Command(
    "remember",
    ("记住", "記住"),
    _TEXT,
    Text("Give every agent a rule", "让每个 Agent 记住一条规则"),
    give_rule,
    takes_text=True,
)
PRIVATE = Command(
    "private",
    ("私下记住", "私下記住"),
    _TEXT,
    Text("Give a rule that stays out of groups", "记一条不会出现在群里的规则"),
    lambda request: give_rule(request, private=True),
    takes_text=True,
)
FORGET = Command(
    "forget",
    ("忘掉", "忘记", "忘記"),
    Text.verbatim("R12"),
    Text("Remove a rule", "删除一条规则"),
    forget,
    bare=rf"(?:{RULE_ID}(?![0-9])[\s,、]*)+",
)
UNDO = Command("undo", ("撤销", "撤銷"), None, Text("Take back your last change", "收回上一步"), _undo, bare=_CHANGE_ID)
