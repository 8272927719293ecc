"""Words for checks, counts and breaches, which the commands, /why and the briefing share."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from sqlalchemy import Connection

from knowledge.compliance.breaches import Breach, Breaches, Count, Outcome
from knowledge.compliance.checked_rules import CheckedRule, CheckStore, Mode
from relay.agents.runtime import ConnectedRuntime
from relay.agents.team import Agent
from relay.base import Text, counted, format_causes, listed
from relay.base.privacy import Audience
from relay.context import Context
from relay.rules.checks.names import describe
from relay.rules.rule import Rule

OUTCOMES = {
    Outcome.SENT: Text("went out", "已发出"),
    Outcome.RAN: Text("ran", "已执行"),
    Outcome.REVISED: Text("revised first", "已打回重写"),
    Outcome.MENDED: Text("mended first", "发出前已改正"),
    Outcome.BLOCKED: Text("blocked", "已拦下"),
}
_IF_CONFIRMED = Text(
    "Where its condition is in doubt, it is enforced only if the model confirms it.",
    "条件是否成立不确定时，只有模型确认后才会执行。",
)
_MAX_WEEKS = 4


def format_checks(checked: CheckedRule) -> Text:
    return Text("; ", "；").join(map(describe, checked.checks))


def format_evidence(breach: Breach, audience: Audience) -> Text | None:
    words = audience.redacted(breach.evidence)
    return Text(f'"{words}"', f"「{words}」") if audience.may_see(breach) else None


def format_kept(counts: Sequence[Count]) -> Text:
    kept, broken, unsure = (sum(getattr(one, name) for one in counts) for name in ("kept", "broken", "unsure"))
    checks = kept + broken
    totals = Text(f"Kept in {kept:,} of {counted(checks, 'check')}", f"检查 {checks} 次，遵守 {kept} 次")
    undecided = Text(
        f"{unsure:,} more in doubt, as no model has confirmed that the rule applied",
        f"另有 {unsure} 次疑似违反，未经模型确认",
    )
    return totals.with_notes([undecided] * bool(unsure))


def format_trend(counts: Iterable[Count], last_day: date) -> Text:
    """The share of checks that were broken, in the first week with any checks and in the latest ones."""
    weeks: dict[date, list[int]] = {}
    for one in counts:
        week = weeks.setdefault(last_day - timedelta((last_day - one.day).days // 7 * 7), [0, 0])
        week[:] = week[0] + one.broken, week[1] + one.broken + one.kept
    steps = [f"{broken / checks:.0%}" for _, (broken, checks) in sorted(weeks.items()) if checks]
    shown = " → ".join(steps if len(steps) <= _MAX_WEEKS else [steps[0], "…", *steps[1 - _MAX_WEEKS :]])
    return Text(f"broken, week by week: {shown}", f"每周违反比例：{shown}")


def explain_checks(context: Context, db: Connection, rule: Rule) -> list[Text]:
    """The part of /why that says what is checked, and with what result."""
    checked, store = CheckStore(db).of(rule), Breaches(db)
    if checked.mode is Mode.OFF:
        return [
            Text(f"Not checked: switched off. /watch {rule.id}", f"未检查：已关闭。如需开启，请发「监督 {rule.id}」。")
        ]
    lines, what = [], format_checks(checked)
    if checked.is_enforced:
        lines.append(Text(f"Enforced: {what.en}.", f"强制执行：{what.zh}。"))
        lines += [*format_condition(context, checked), *format_runtime_limits(context, checked)]
    elif checked.checks:
        lines.append(Text(f"Checked: {what.en}.", f"检查内容：{what.zh}。"))
    lines += [] if checked.complete else [_format_unchecked(context, checked)]
    if cases := len(checked.exceptions):
        lines.append(
            Text(f"It allows {counted(cases, 'case')} that you called fine.", f"已放行你认可的 {cases} 种情况。")
        )
    if counts := store.counts(rule=rule.number):
        totals, who = format_kept(counts), listed(dict.fromkeys(one.agent for one in counts if one.broken))
        more = Text(f" Broken by {who.en}: /breaches {rule.id}", f"{who.zh} 违反过，发「违规 {rule.id}」查看。")
        lines.append(Text(f"{totals.en}.", f"{totals.zh}。").then(more if who.en else Text("", "")))
    elif checked.checks:
        lines.append(Text("No output has been checked yet.", "还没有检查过任何输出。"))
    return lines + [
        Text(f"To stop checking: /watch {rule.id} off", f"如需停止检查，请发「监督 {rule.id} 取消」。")
    ] * bool(checked.checks)


def format_condition(context: Context, checked: CheckedRule) -> list[Text]:
    """What enforcing does where the rule's condition is in doubt. Empty if it has none."""
    if not checked.is_conditional:
        return []
    if checked.rule.private:
        why = Text("none is shown a private rule", "私密规则不会发给模型")
    elif not (context.model or context.model.borrows):
        why = Text("there is none", "现在没有模型")
    else:
        return [_IF_CONFIRMED]
    return [
        Text(
            f"Only a model can tell whether its condition holds, and {why.en}. So such a breach goes ahead, and is "
            "counted as in doubt. To have it stopped, word the rule without the condition.",
            f"条件是否成立只有模型能判断，而{why.zh}，所以这类违规不会被拦下，只记为疑似违反。"
            "如需拦下，请去掉规则里的条件。",
        )
    ]


def format_runtime_limits(context: Context, checked: CheckedRule) -> list[Text]:
    """What enforcing the rule cannot do in the connected runtimes that have it."""
    agents = (agent for agent in context.team.everyone if checked.rule.applies_to(agent.id))
    return format_causes((limit, one.label) for one in agents for limit in _limits(context, checked, one))


def _limits(context: Context, checked: CheckedRule, agent: Agent) -> Iterator[Text]:
    if not isinstance(agent.runtime, ConnectedRuntime):
        return
    if not (hooks := agent.runtime.hooks):
        yield Text("not checked at all, as it has no hooks", "它没有钩子，完全不会被检查")
        return
    if not all(check.is_for_tools for check in checked.checks):
        if checked.rule.private:
            yield Text("its replies are not held to a private rule", "私密规则不约束它的回复")
        elif not hooks.revise(""):
            yield Text("its replies are only watched, as it cannot revise one", "它的回复无法打回，只能监督")
    if not hooks.ask_user("") and any(check.ask_first for check in checked.checks):
        yield Text("the call is blocked, and allowed after your next message", "调用会先被拦下，你再发一条消息后放行")
    if context.model.borrows and checked.is_conditional:
        yield Text(
            "a breach that depends on a condition goes ahead, as a borrowed model may not read its work",
            "借用的模型不能读它的输出，所以需要判断条件的违规不会被拦下",
        )


def _format_unchecked(context: Context, checked: CheckedRule) -> Text:
    what = Text("The rest", "其余部分") if checked.checks else Text("It", "这条规则")
    if checked.rule.private:
        return Text(
            f"{what.en} is not checked: that needs a model, and none is shown a private rule.",
            f"{what.zh}没有检查：这需要模型，而私密规则不会发给模型。",
        )
    if not context.model:
        return Text(f"{what.en} is not checked: that needs a model.", f"{what.zh}没有检查：这需要模型。")
    return Text(
        f"{what.en} is judged by the model, on a sample of each day's output.", f"{what.zh}由模型每晚抽查当天的输出。"
    )
