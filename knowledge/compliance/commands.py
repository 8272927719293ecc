"""/breaches, /fine, /enforce and /watch."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from knowledge.compliance.breaches import Breach, Breaches
from knowledge.compliance.checked_rules import CheckedRule, CheckStore, Mode
from knowledge.compliance.fine import FINE
from knowledge.compliance.formatting import (
    OUTCOMES,
    explain_checks,
    format_checks,
    format_condition,
    format_evidence,
    format_kept,
    format_runtime_limits,
)
from knowledge.compliance.plugin import only_openclaw, plugin_problem
from knowledge.compliance.run import RUN_NAMES, run_kind_of
from knowledge.recall.access import withheld_agents
from relay.base import Text, UsageError, UserError, half_width
from relay.base.privacy import Audience
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.commands.edit import OFF
from relay.commands.receipts import quoted
from relay.messaging.notifier import Choice
from relay.rules.marks import wording_key
from relay.rules.private import PrivateTexts
from relay.rules.rule import RULE_ID, Rule

_LISTED_DAYS = 30
_MAX_LISTED = 10

_TOOLS = Text(
    "A call that breaks it is blocked, with the rule as the reason. Another way of doing the same thing is not caught.",
    "违反它的工具调用会被拦下，并告知原因。换一种做法达到同样目的则拦不住。",
)
_APPROVAL = Text(
    "OpenClaw asks you before such a call. In a scheduled job it cannot ask, so the call is refused.",
    "遇到这类调用，OpenClaw 会先征求你的同意；定时任务里没法问，会直接拒绝。",
)
_REPLIES = Text(
    "A reply that breaks it goes back for revision, or is mended as it leaves. If both fail, it goes out and is "
    "reported; in the web chat, neither works once the agent has used a tool. "
    "The cost: no agent's replies stream any more.",
    "违反它的回复会被打回重写，或在发出前改正；两者都不成时照常发出并记录。网页聊天里，Agent 用过工具之后就拦不住了。"
    "代价：所有 Agent 的回复不再逐字显示。",
)


def breach_buttons(breach: Breach, checked: CheckedRule, audience: Audience) -> list[Choice]:
    """Only a breach whose words are shown can be called fine."""
    rule = checked.rule.id
    enforce = (Text(f"Enforce {rule}", f"强制执行 {rule}"), f"/enforce {rule}")
    is_offered = checked.mode is Mode.WATCH and checked.can_be_enforced and checked.rule.active
    fine = (Text(f"{breach.id} was fine", f"{breach.id} 没问题"), f"/fine {breach.id}")
    return [enforce] * is_offered + [fine] * audience.may_see(breach)


def breach_filter(request: Request) -> tuple[dict[str, Any], Callable[[str], bool]]:
    """The rule that the argument names, as a filter, and whether an agent is asked about and may be shown."""
    wanted, named = {}, tuple[str, ...]()
    if re.fullmatch(RULE_ID, half_width(request.argument)) and not request.names.knows(request.argument):
        wanted["rule"] = request.rule_and_rest(removed_too=True)[0].number
    elif request.argument:
        named = request.names.listed_in(request.argument)
    withheld = () if request.message.private else withheld_agents(request.context, request.db, request.message.chat)
    return wanted, lambda agent: agent not in withheld and (not named or agent in named)


def _list(request: Request) -> Reply:
    context, store, audience = request.context, Breaches(request.db), request.audience
    wanted, is_shown = breach_filter(request)
    since = context.local_now().date() - timedelta(_LISTED_DAYS)
    counts = [one for one in store.counts(since, **wanted) if is_shown(one.agent)]
    rules = {rule.number: rule for rule in map(request.book.get, {one.rule for one in counts}) if rule}
    rules = {number: rule for number, rule in rules.items() if audience.may_see(rule)}
    if not (counts := [one for one in counts if one.rule in rules]):
        why = f"R{wanted.get('rule', 12)}"
        return request.reply(
            Text(
                f"Nothing was checked in the last {_LISTED_DAYS} days. /why {why} says whether a rule has a check.",
                f"最近 {_LISTED_DAYS} 天没有做过检查。发「为什么 {why}」可查看规则是否有检查。",
            )
        )
    found = [one for one in store.listed(since, **wanted) if is_shown(one.agent) and one.rule in rules]
    is_private, totals = PrivateTexts(request.db, context.now()).are_repeated_in, format_kept(counts)
    shown = [replace(one, private=one.private or is_private(one.evidence)) for one in found[:_MAX_LISTED]]
    lines = [Text(f"{totals.en}, in the last {_LISTED_DAYS} days.", f"最近 {_LISTED_DAYS} 天：{totals.zh}。")]
    for number in dict.fromkeys(one.rule for one in shown):
        lines.append(quoted(rules[number], audience))
        lines += (_format_breach(request, one, rules[number]) for one in shown if one.rule == number)
    if more := len(found) - len(shown):
        lines.append(Text(f"+{more} more: `sayonce breaches --json`", f"另有 {more} 次：`sayonce breaches --json`"))
    if not all(map(audience.may_see, shown)):
        lines.append(Text("Ask me in a private chat for the missing words.", "未显示的原话请私聊问我。"))
    buttons = breach_buttons(shown[0], CheckStore(request.db).of(rules[shown[0].rule]), audience) if shown else []
    return request.reply(Text.lines(lines), *buttons)


def _format_breach(request: Request, breach: Breach, rule: Rule) -> Text:
    opening = f"{breach.id} {breach.at.astimezone(request.context.options.timezone):%m-%d %R} {breach.agent}"
    notes = [RUN_NAMES[run_kind_of(breach.run)], OUTCOMES[breach.outcome]]
    notes += [Text("before it was reworded", "规则改写之前")] * (breach.wording != wording_key(rule))
    line = Text.verbatim(opening).with_notes(notes + [Text("model-judged", "模型判定")] * breach.by_model)
    return Text(": ", "：").join(filter(None, [line, format_evidence(breach, request.audience)]))


def _rule_and_switch(request: Request, command: str, chinese: str) -> tuple[Rule, bool]:
    rule, words = request.rule_and_rest()
    is_off = bool(re.fullmatch(OFF, half_width(words), re.IGNORECASE))
    if not is_off and half_width(words).lower() not in ("", "on", "开启", "開啟"):
        raise UsageError(
            Text(
                f"Send /{command} {rule.id}, or /{command} {rule.id} off.",
                f"请发「{chinese} {rule.id}」或「{chinese} {rule.id} 取消」。",
            )
        )
    return rule, not is_off


def _enforce(request: Request) -> Reply:
    (rule, is_on), store = _rule_and_switch(request, "enforce", "强制"), CheckStore(request.db)
    checked = store.of(rule)
    if not is_on:
        store.set_mode(rule, Mode.OFF if checked.mode is Mode.OFF else Mode.WATCH)
        return request.reply(Text(f"{rule.id} is not enforced.", f"{rule.id} 不再强制执行。"))
    if not checked.can_be_enforced:
        raise UserError(_why_not_enforced(request, checked))
    store.set_mode(rule, Mode.ENFORCE)
    checks, what = [check for check in checked.checks if check.can_be_enforced], format_checks(checked)
    is_for_chats = not rule.scope or any(agent.id in rule.scope for agent in request.context.team.in_chats)
    problems = _problems(request) if is_for_chats else []
    state = (
        Text(f"{rule.id} is enforced once the problem below is mended", f"解决下面的问题后，{rule.id} 就会强制执行")
        if problems and not request.context.team.connected
        else Text(f"✓ {rule.id} is enforced", f"✓ {rule.id} 已强制执行")
    )
    detail = Text(f": {what.en}.", f"：{what.zh}。") if request.audience.may_see(rule) else Text(".", "。")
    lines = [state.then(detail)]
    if is_for_chats:
        lines += dict.fromkeys(
            _APPROVAL if one.ask_first else _TOOLS if one.is_for_tools else _REPLIES for one in checks
        )
        lines += [*format_condition(request.context, checked), *problems]
    elif not request.context.model.borrows:  # The runtimes' limits say what a borrowed model cannot do.
        lines += format_condition(request.context, checked)
    lines += format_runtime_limits(request.context, checked)
    return request.reply(Text.lines(lines), (Text("Stop enforcing", "取消强制"), f"/enforce {rule.id} off"))


def _problems(request: Request) -> list[Text]:
    if not (problem := plugin_problem(request.context)):
        return []
    where = only_openclaw(request.context)
    return [Text(f"⚠ Not in effect yet{where.en}: {problem.en}.", f"⚠ {where.zh}暂未生效：{problem.zh}。")]


def _why_not_enforced(request: Request, checked: CheckedRule) -> Text:
    rule = checked.rule.id
    if checked.checks:
        return Text(
            f"{rule} can only be watched: to hold a message back would be to drop it. Change the job's schedule, or "
            "the heartbeat's `activeHours`, in OpenClaw.",
            f"{rule} 只能监督：扣下消息就等于丢掉它。请在 OpenClaw 里调整任务的时间，或心跳的 `activeHours`。",
        )
    if checked.awaits_model and request.context.model:
        return Text(
            f"{rule} has no check yet. The model makes one, if it can, within a minute or so of `sayonce serve` seeing "
            f"the rule. Then /why {rule} shows it.",
            f"{rule} 还没有检查项。`sayonce serve` 看到规则后约一分钟，模型会尽量生成；之后可发「为什么 {rule}」查看。",
        )
    return Text(
        f"{rule} cannot be enforced, as no program can check it. "
        f"Name the words, limit, command or path: /edit {rule} …",
        f"{rule} 无法由程序检查，所以不能强制执行。请写明具体的词、字数、命令或路径：修改 {rule} …",
    )


def _watch(request: Request) -> Reply:
    (rule, is_on), store = _rule_and_switch(request, "watch", "监督"), CheckStore(request.db)
    if is_on:
        store.set_mode(rule, Mode.ENFORCE if store.of(rule).mode is Mode.ENFORCE else Mode.WATCH)
        how = explain_checks(request.context, request.db, rule) if request.audience.may_see(rule) else []
        return request.reply(Text.lines([Text(f"Checking is on for {rule.id}.", f"已开启 {rule.id} 的检查。"), *how]))
    store.set_mode(rule, Mode.OFF)
    Breaches(request.db).forget_raised(rule.number)
    return request.reply(
        Text(
            f"{rule.id} is neither checked nor enforced. The agents still have it.",
            f"不再检查或强制执行 {rule.id}。规则本身仍然有效。",
        )
    )


def _reverse(command: str, request: Request) -> str:
    """The command that gives a rule back its present mode, once /enforce or /watch has run."""
    rule = request.rule_and_rest()[0]
    return {
        Mode.ENFORCE: f"enforce {rule.id}",
        Mode.WATCH: f"enforce {rule.id} off" if command == "enforce" else f"watch {rule.id}",
        Mode.OFF: f"watch {rule.id} off",
    }[CheckStore(request.db).of(rule).mode]


_SWITCH, _BARE_SWITCH = Text("R12 [off]", "R12 [取消]"), rf"r\s?[0-9]{{1,9}}\s*(?:{OFF})?"
COMMANDS = (
    Command(
        "breaches",
        ("违规", "違規"),
        Text("[R12 | agent]", "[R12｜名字]"),
        Text("See which rules were broken", "查看哪些规则被违反了"),
        _list,
        bare=RULE_ID,
        takes_agent=True,
        after="why",
    ),
    Command(
        "enforce",
        ("强制", "強制"),
        _SWITCH,
        Text("Stop what breaks a rule", "拦下违反某条规则的行为"),
        _enforce,
        bare=_BARE_SWITCH,
        after="breaches",
        reverse=partial(_reverse, "enforce"),
    ),
    FINE,
    Command(
        "watch",
        ("监督", "監督"),
        _SWITCH,
        Text("Switch a rule's check on or off", "开启或关闭某条规则的检查"),
        _watch,
        bare=_BARE_SWITCH,
        after="fine",
        in_menu=False,
        reverse=partial(_reverse, "watch"),
    ),
)
