"""The /cost command."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from briefing.costs.figures import format_usage
from briefing.costs.hosts import costs_of_hosts
from briefing.day_and_agent import day_and_agent
from knowledge.costs import AgentCost, total_of, week_before
from knowledge.recall.access import listed_agents, unshared_agents
from relay.base import Chat, Text, counted
from relay.base.privacy import Audience
from relay.chat.reply import Reply, Section
from relay.commands.command import Answer, Command, Request
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.nlp.dates import DAY, day_name, parse_day

_WITHHELD = Text(
    "That agent's costs are not shown in this chat. Ask me in a private chat.",
    "这个 Agent 的花费不在这个聊天里显示，请私聊问我。",
)


def _cost(request: Request) -> Answer:
    day, agent = day_and_agent(request.argument, request.names)
    arguments = {
        "day": day and str(parse_day(day, request.context.local_now().date())),
        "agents": list(request.names.scope_of([agent]) if agent else request.scope),
        "chat": str(request.message.chat),
        "audience": request.audience.value,
    }
    return DeferredReply("cost", arguments)


COST = Command(
    "cost",
    ("花费", "花費", "费用", "費用", "costs"),
    Text("[date] [agent]", "[日期] [Agent]"),
    Text("Show each agent's tokens and cost", "查看各 Agent 的 token 用量和花费"),
    _cost,
    bare=rf"(?:\S+\s+)?(?:{DAY})",
    takes_agent=True,
    after="brief",
)


def compose_cost(context: Context, day: str, agents: Sequence[str], chat: str, audience: str) -> Reply:
    """With no day: today and yesterday, or for one agent the last eight days."""
    language, today = context.options.language, context.local_now().date()
    is_owner = Audience(audience) is Audience.OWNER
    with context.database.read() as db:
        listed = None if is_owner else listed_agents(context, db, Chat.parse(chat))
    is_one_agents_week = len(agents) == 1 and not day
    days = [date.fromisoformat(day)] if day else [today, today - timedelta(1)]
    days = [today, *reversed(week_before(today))] if is_one_agents_week else days
    parts, unshared = costs_of_hosts(context, days), unshared_agents(context)
    unshared = unshared.union(*(part.unshared or () for part in parts))

    def may_see(agent: str) -> bool:
        # As in the briefing, a chat whose target names an agent gets it even with `share = false`.
        return is_owner or (agent not in unshared if listed is None else agent in listed)

    if agents and not any(map(may_see, agents)):
        return Reply(_WITHHELD[language])
    labels = {(agent.host, agent.id): agent.label for agent in context.team.everyone}
    costs = [
        replace(one, agent=labels.get((part.host, one.agent), one.agent))
        for part in parts
        for one in part.costs
        if may_see(one.agent) and (not agents or one.agent in agents) and (is_owner or part.unshared is not None)
    ]
    gaps = [part.missing for part in parts if part.missing]
    title = Text("Cost", "花费")
    if is_one_agents_week:
        title, blocks = title.then(Text.verbatim(agents[0]), " · "), [(Text("", ""), _by_day(costs, days))]
    else:
        blocks = [_by_agent([one for one in costs if one.day == when], when, today, bool(gaps)) for when in days]
    blocks.append((Text("", ""), _remarks(costs, gaps)))
    sections = (
        Section(heading[language], Audience(audience).redacted(Text.lines(lines)[language]))
        for heading, lines in blocks
        if lines
    )
    return Reply("", title[language], tuple(sections))


def _by_agent(costs: Sequence[AgentCost], day: date, today: date, has_gaps: bool) -> tuple[Text, list[Text]]:
    heading = day_name(day).then(Text(" so far", "（截至目前）") if day == today else Text("", ""))
    if not costs:
        return heading, [Text("Not known.", "未知。") if has_gaps else Text("No model was used.", "没有调用模型。")]
    ordered = sorted(costs, key=lambda one: (-one.usage.dollars, -one.usage.tokens, one.agent))
    lines = [Text(f"{one.agent}: ", f"{one.agent}：").then(format_usage(one.usage)) for one in ordered]
    return heading.then(format_usage(total_of(costs)), " · ") if len(costs) > 1 else heading, lines


def _by_day(costs: Sequence[AgentCost], days: Sequence[date]) -> list[Text]:
    totals = {day: total_of(one for one in costs if one.day == day) for day in days}
    lines = [day_name(day).then(Text(": ", "：")).then(format_usage(its)) for day, its in totals.items() if its.tokens]
    return lines or [Text(f"Nothing is recorded since {days[-1]}.", f"{days[-1]} 以来没有记录。")]


def _remarks(costs: Sequence[AgentCost], gaps: Sequence[Text]) -> list[Text]:
    remarks = [Text(f"Figures may be missing: {why.en}.", f"数据可能不全：{why.zh}。") for why in gaps]
    if calls := total_of(costs).unpriced_calls:
        remarks.append(
            Text(
                f"OpenClaw has no price for {counted(calls, 'call')}. Give the model a `cost` in openclaw.json.",
                f"有 {calls} 次调用 OpenClaw 不知道价格。请在 openclaw.json 里给该模型设置 `cost`。",
            )
        )
    return remarks
