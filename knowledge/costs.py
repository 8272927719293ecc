"""Each agent's tokens and cost by the owner's day. OpenClaw prunes old sessions, so what we read is stored."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from sqlalchemy import Connection, select

from relay.agents.openclaw.usage import Usage, usage_by_agent
from relay.base import Text, UserError
from relay.context import Context
from relay.store.database import put
from relay.store.tables.costs import cost_days

USUAL_DAYS = 7
_PARALLEL_CALLS = 3
_GATEWAY_CACHE = timedelta(minutes=1)


@dataclass(frozen=True)
class AgentCost:
    day: date
    agent: str
    usage: Usage


@dataclass(frozen=True)
class CostDay:
    """What was last read of one host's day."""

    read_at: datetime
    agents: dict[str, Usage]


def total_of(costs: Iterable[AgentCost]) -> Usage:
    return sum((one.usage for one in costs), Usage())


def week_before(day: date) -> list[date]:
    """The days that tell what is usual, oldest first."""
    return [day - timedelta(back) for back in range(USUAL_DAYS, 0, -1)]


def stored_days(db: Connection, host: str, days: Collection[date]) -> dict[date, CostDay]:
    rows = db.execute(select(cost_days).filter_by(host=host).where(cost_days.c.day.in_(days)).order_by(cost_days.c.day))
    return {row.day: CostDay(row.read_at, {who: Usage(**its) for who, its in row.agents.items()}) for row in rows}


def stored_costs(db: Connection, host: str, days: Collection[date]) -> tuple[AgentCost, ...]:
    stored = stored_days(db, host, days).items()
    return tuple(AgentCost(day, agent, usage) for day, one in stored for agent, usage in sorted(one.agents.items()))


def unsettled_days(context: Context, days: Collection[date]) -> list[date]:
    """Those for which OpenClaw may know more than is stored."""
    if not context.team.in_openclaw:
        return []
    today = context.local_now().date()
    with context.database.read() as db:
        stored = stored_days(db, context.options.host, days)

    def is_settled(day: date) -> bool:
        end = datetime.combine(day + timedelta(1), time(), context.options.timezone)
        return day in stored and stored[day].read_at >= end + _GATEWAY_CACHE

    return [day for day in days if day <= today and not is_settled(day)]


def read_costs(context: Context, days: Collection[date], earlier: Collection[date] = ()) -> Text | None:
    """Stores this host's costs, or says why it could not. The `earlier` days are only for comparison."""
    wanted = unsettled_days(context, days)
    try:
        # The first alone, so that the others neither wait for OpenClaw's count nor fail with it.
        _read_days(context, wanted[:1])
        _read_days(context, wanted[1:])
    except UserError as error:
        return error.text
    with suppress(UserError):
        _read_days(context, unsettled_days(context, earlier))
        _read_days(context, _worth_repricing(context, [day for day in days if day not in wanted]))
    return None


def _worth_repricing(context: Context, days: Collection[date]) -> list[date]:
    """Yesterday, if it lacked a price: the owner may have added one on reading that."""
    yesterday = context.local_now().date() - timedelta(1)
    with context.database.read() as db:
        costs = stored_costs(db, context.options.host, [yesterday] if yesterday in days else [])
    return [yesterday] if total_of(costs).unpriced_calls else []


def _read_days(context: Context, days: Collection[date]) -> None:
    host, now = context.options.host, context.now()
    with ThreadPoolExecutor(_PARALLEL_CALLS) as pool:
        answers = pool.map(lambda day: usage_by_agent(context.openclaw, day, context.options.timezone), days)
        for day, found in zip(days, answers, strict=True):
            with context.database.write() as db:
                before = stored_days(db, host, [day]).get(day, CostDay(now, {})).agents
                # A session that has been deleted since was still paid for.
                kept = {who: its for who, its in before.items() if its.tokens > found.get(who, Usage()).tokens}
                agents = {who: vars(its) for who, its in (found | kept).items()}
                put(db, cost_days, [{"host": host, "day": day, "read_at": now, "agents": agents}])
