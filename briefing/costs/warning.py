"""The action item for a day that cost far more than usual."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from statistics import median

from briefing.costs.figures import format_dollars, format_tokens
from briefing.report import ActionItem
from knowledge.costs import total_of, week_before
from knowledge.run_history import RunHistory
from relay.agents.openclaw.usage import Usage
from relay.base import Text

_WEIGHT = 82
_MIN_DAYS = 3
_MIN_RATIO = 3
_MIN_WEEKLY_RATIO = 1.5
_MAIN_SHARE = 0.7


@dataclass(frozen=True)
class _Measure:
    of: Callable[[Usage], float]
    min_excess: float
    format: Callable[[float], Text]


_DOLLARS = _Measure(lambda usage: usage.dollars, 1, lambda amount: Text.verbatim(format_dollars(amount)))
_TOKENS = _Measure(lambda usage: usage.tokens, 1_000_000, lambda amount: format_tokens(round(amount)))


def unusual_cost(history: RunHistory, day: date) -> Iterator[ActionItem]:
    """In money, or in tokens where money cannot tell because prices are missing."""
    total = total_of(history.costs_on(day))
    item = _compare(history, day, _DOLLARS)
    if item is None and (total.unpriced_calls or not total.dollars):
        item = _compare(history, day, _TOKENS)
    yield from filter(None, [item])


def _compare(history: RunHistory, day: date, measure: _Measure) -> ActionItem | None:
    def spent(when: date, agent: str | None = None) -> float:
        return measure.of(total_of(one for one in history.costs_on(when) if agent in (None, one.agent)))

    earlier = week_before(day)
    if len(active := list(filter(spent, earlier))) < _MIN_DAYS:
        return None
    amount, usual = spent(day), median(map(spent, active))
    # A heavy weekly job is usual too.
    if amount < max(usual * _MIN_RATIO, usual + measure.min_excess, spent(earlier[0]) * _MIN_WEEKLY_RATIO):
        return None
    usual_of = {one.agent: median(spent(when, one.agent) for when in active) for one in history.costs_on(day)}
    excess = {agent: spent(day, agent) - its for agent, its in usual_of.items()}
    agents = sorted((agent for agent in excess if excess[agent] > 0), key=lambda agent: (-excess[agent], agent))
    if agents and excess[agents[0]] >= (amount - usual) * _MAIN_SHARE:
        agents, its, its_usual = agents[:1], measure.format(spent(day, agents[0])), usual_of[agents[0]]
        normally = measure.format(its_usual) if its_usual else Text("nothing", "没有花费")
        words = Text(
            f"used {its.en}, against {normally.en} on a usual day; check what it ran",
            f"用了 {its.zh}，平时一天 {normally.zh}；请查看它跑了什么",
        )
    else:  # No amounts: a group may see only some of these agents.
        words = Text(
            f"the day cost {amount / usual:.0f} times the usual; /cost {day} shows who spent it",
            f"当天花费是平时的 {amount / usual:.0f} 倍；发「花费 {day}」查看明细",
        )
    return ActionItem("cost", tuple(agents), str(day), words, _WEIGHT)
