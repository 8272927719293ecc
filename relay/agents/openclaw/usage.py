"""Reads each agent's tokens and cost on a day from the gateway."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import Program
from relay.base import Text, UserError
from relay.base.nested import dig, dig_list, dig_str

TIMEOUT_SECONDS = 60
COUNTING_TIMEOUT_SECONDS = 30.0
POLL_SECONDS = 1.0


@dataclass(frozen=True)
class Usage:
    tokens: int = 0
    dollars: float = 0.0
    """For the calls whose model has a price."""
    unpriced_calls: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.tokens + other.tokens, self.dollars + other.dollars, self.unpriced_calls + other.unpriced_calls
        )


def usage_by_agent(openclaw: OpenClaw, day: date, zone: tzinfo) -> dict[str, Usage]:
    """The agents that used a model on that day. It waits for OpenClaw to count, as until then the answer is too low."""
    program, deadline = Program(openclaw), time.monotonic() + COUNTING_TIMEOUT_SECONDS
    while dig(answer := _ask(program, day, zone), "cacheStatus", "status") not in (None, "fresh"):
        if time.monotonic() >= deadline:
            raise UserError(
                Text("OpenClaw is still counting; ask again in a minute", "OpenClaw 还在统计，请过一分钟再问")
            )
        time.sleep(POLL_SECONDS)
    if not isinstance(dig(answer, "aggregates", "byAgent"), list):
        raise UserError(Text("OpenClaw's usage report is in an unknown format", "无法识别 OpenClaw 用量报告的格式"))
    found = {dig_str(one, "agentId"): _usage(dig(one, "totals")) for one in dig_list(answer, "aggregates", "byAgent")}
    return {agent: usage for agent, usage in found.items() if agent and (usage.tokens or usage.dollars)}


def _ask(program: Program, day: date, zone: tzinfo) -> dict[str, Any]:
    start, noon, end = (datetime(day.year, day.month, day.day, hour, tzinfo=zone) for hour in (0, 12, 23))
    minutes = (noon.utcoffset() or timedelta()) // timedelta(minutes=1)
    offset = f"UTC{'-' if minutes < 0 else '+'}{abs(minutes) // 60}:{abs(minutes) % 60:02}"
    # The totals cover every session, whatever the limit.
    query = {"agentScope": "all", "startDate": str(day), "endDate": str(day), "limit": 1}
    query |= {"mode": "specific", "utcOffset": offset}
    if start.utcoffset() != end.utcoffset():
        with suppress(UserError):  # Older releases refuse a zone's name, and are then an hour out.
            return _call(program, query | {"timeZone": str(zone)})
    return _call(program, query)


def _call(program: Program, query: dict[str, object]) -> dict[str, Any]:
    arguments = ("sessions.usage", "--params", json.dumps(query), "--timeout", "30000")
    return program.ask("gateway", "call", *arguments, seconds=TIMEOUT_SECONDS)


def _usage(totals: object) -> Usage:
    def amount(key: str) -> float:
        value = dig(totals, key)
        return value if isinstance(value, int | float) and 0 < value < 1e15 else 0

    return Usage(int(amount("totalTokens")), float(amount("totalCost")), int(amount("missingCostEntries")))
