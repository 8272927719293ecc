"""/cost, and the briefing's figure and warning."""

import json
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from relay.agents.openclaw import usage
from tests.openclaw.stand_in import StandIn, spent

MONDAY, TUESDAY = date(2026, 4, 6), date(2026, 4, 7)
TEAM = {"ops": spent(1_200_000, 1.5), "kelly": spent(40_000, 0.34)}


@pytest.fixture
def openclaw(house, monkeypatch):
    monkeypatch.setattr(usage, "POLL_SECONDS", 0)
    with StandIn(house.root / "stand-in") as stand_in:
        stand_in.install(monkeypatch)
        house.configure(briefing={"run_history": True})
        stand_in.serve_usage({MONDAY: TEAM, TUESDAY: {"ops": spent(900, 0.002)}})
        yield stand_in


def lines(house, said, **how):
    return [line for line in house.say(said, **how).split("\n") if line]


def test_it_shows_today_and_yesterday_by_agent(house, openclaw):
    assert lines(house, "/cost") == [
        "Cost",
        "Tue 7 Apr so far",
        "ops: <$0.01 · 900 tokens",
        "Mon 6 Apr · $1.84 · 1.2M tokens",
        "ops: $1.50 · 1.2M tokens",
        "kelly: $0.34 · 40K tokens",
    ]
    assert house.reply_to("/brief").title.endswith(" · $1.84")


def test_it_takes_a_day_an_agent_or_both(house, openclaw):
    assert lines(house, "/cost kelly") == ["Cost · kelly", "Mon 6 Apr: $0.34 · 40K tokens"]
    assert lines(house, "/cost yesterday kelly") == ["Cost", "Mon 6 Apr", "kelly: $0.34 · 40K tokens"]
    assert lines(house, "/cost 2026-03-01")[1:] == ["Sun 1 Mar", "No model was used."]
    assert "nobody" in house.say("/cost nobody") and "is not a date" in house.say("/cost 2026-13-45")


@pytest.mark.parametrize("said", ["花费 昨天", "昨天花了多少钱？", "How much did they spend yesterday?"])
def test_it_is_reached_in_plain_words(house, openclaw, said):
    house.configure(language="zh")
    assert lines(house, said)[2:] == ["ops：$1.50 · 120 万 token", "kelly：$0.34 · 4 万 token"]


def test_a_missing_price_does_not_read_as_free(house, openclaw):
    openclaw.serve_usage({MONDAY: {"pm": spent(5_000, 0, 3)}})
    assert house.reply_to("/brief").title.endswith(" · 5K tokens")
    assert json.loads(house.run("brief", "--date", "2026-04-06", "--json").stdout)["costs"] == [
        {"agent": "pm", "tokens": 5_000, "dollars": None, "unpriced_calls": 3}
    ]
    answer = house.say("/cost yesterday")
    assert "pm: 5K tokens, no price" in answer and "no price for 3 calls" in answer and "$" not in answer
    openclaw.serve_usage({MONDAY: {"pm": spent(5_000, 0.2, 1)}})
    assert house.reply_to("/brief").title.endswith(" · at least $0.20")


def test_it_waits_for_openclaw_to_count(house, openclaw):
    openclaw.serve_usage({MONDAY: TEAM}, cold_answers=2)
    assert "$1.84" in house.say("/cost yesterday")


def test_zeros_from_a_cold_cache_are_neither_shown_nor_kept(house, openclaw, monkeypatch):
    monkeypatch.setattr(usage, "COUNTING_TIMEOUT_SECONDS", 0)
    openclaw.serve_usage({MONDAY: TEAM}, cold_answers=1)
    assert lines(house, "/cost yesterday")[2:] == [
        "Not known.",
        "Figures may be missing: OpenClaw is still counting; ask again in a minute.",
    ]
    assert "$1.84" in house.say("/cost yesterday")


@pytest.mark.parametrize("answer", [None, {"byAgent": [None, {"agentId": "ops", "totals": {"totalCost": "a lot"}}]}])
def test_a_senseless_answer_costs_no_briefing(house, openclaw, answer):
    openclaw.serve_usage({}, aggregates=answer)
    assert house.reply_to("/brief").title.startswith("Yesterday")
    assert "$" not in house.say("/cost")


def test_a_finished_day_is_read_once_and_kept(house, openclaw):
    house.say("/brief")
    openclaw.serve_usage({})
    assert house.reply_to("/brief").title.endswith("$1.84") and openclaw.usage_queries() == []
    openclaw.stop()
    assert "missing" not in house.say("/cost yesterday")


def test_a_day_read_before_its_end_is_read_again_and_loses_no_deleted_session(house, openclaw):
    house.say("/cost today")
    house.wait(days=1)
    openclaw.serve_usage({TUESDAY: {"pm": spent(2_000, 0.5)}})
    assert lines(house, "/cost yesterday")[2:] == ["pm: $0.50 · 2K tokens", "ops: <$0.01 · 900 tokens"]


def test_with_the_gateway_down_it_says_how_old_its_figures_are(house, openclaw):
    house.say("/cost today")
    openclaw.stop()
    house.wait(days=1)
    assert "gateway is not running (last read 2026-04-07 10:00)" in house.say("/cost yesterday")
    assert "$" not in house.reply_to("/brief").title


def test_a_group_sees_nothing_of_an_unshared_agent(house, openclaw):
    house.configure(briefing={"run_history": True}, agents={"kelly": {"share": False}})
    assert lines(house, "/cost yesterday", group=True)[1:] == ["Mon 6 Apr", "ops: $1.50 · 1.2M tokens"]
    assert "not shown in this chat" in house.say("/cost kelly", group=True)
    assert house.reply_to("/brief", group=True).title.endswith("$1.50")
    assert "$0.34" in house.say("/cost kelly")


def test_a_group_for_some_agents_sees_only_theirs(house, openclaw):
    house.configure(briefing={"targets": {"writing": {"to": "telegram:-100", "agents": ["kelly"]}}})
    assert lines(house, "/cost yesterday", group=True)[2:] == ["kelly: $0.34 · 40K tokens"]


def test_days_are_the_owners(house, openclaw):
    house.configure(timezone="America/St_Johns")
    house.now = datetime(2026, 3, 9, 12, tzinfo=ZoneInfo("America/St_Johns"))
    for day in ("2026-03-07", "2026-03-08"):
        house.say(f"/cost {day}")
    asked = [(query["utcOffset"], query.get("timeZone")) for query in openclaw.usage_queries()]
    assert asked == [("UTC-3:30", None), ("UTC-2:30", "America/St_Johns")]


USUAL = {"ops": spent(500_000, 1), "pm": spent(500_000, 1)}
UNPRICED = {"ops": spent(500_000, 0, 9)}
HEAVY = {"ops": spent(9_000_000, 12.4), "pm": spent(500_000, 1)}


@pytest.mark.parametrize(
    ("week", "monday", "warning"),
    [
        ([USUAL] * 7, HEAVY, "ops: used $12.40, against $1.00 on a usual day"),
        ([USUAL] * 7, dict.fromkeys(USUAL, spent(10**6, 4)), "ops, pm: the day cost 4 times the usual"),
        ([UNPRICED] * 7, {"ops": spent(8 * 10**6, 0, 99)}, "ops: used 8M tokens, against 500K tokens on a usual day"),
        ([USUAL] * 7, dict.fromkeys(USUAL, spent(10**6, 2)), None),
        ([{"ops": spent(900, 0.05)}] * 7, {"ops": spent(9_000, 0.5)}, None),
        ([{}] * 5 + [USUAL] * 2, HEAVY, None),
        ([HEAVY] + [USUAL] * 6, HEAVY, None),
        ([UNPRICED] * 7, {"ops": spent(500_000, 5)}, None),
    ],
    ids=["one agent", "all", "no prices", "a little more", "cents", "a new team", "a weekly job", "a new price"],
)
def test_a_day_that_cost_far_more_than_usual_is_raised(house, openclaw, week, monday, warning):
    days = [date.fromordinal(MONDAY.toordinal() - back) for back in range(7, -1, -1)]
    openclaw.serve_usage(dict(zip(days, [*week, monday], strict=True)))
    briefing = house.say("/brief")
    assert f"N1 {warning}" in briefing if warning else "N1" not in briefing
