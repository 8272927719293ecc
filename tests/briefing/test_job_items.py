"""Jobs that failed, were skipped or never ran, as the briefing tells of them."""

import json
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from briefing.job_items import about_jobs
from briefing.report import span_of
from knowledge.run_history import run_history
from relay.rules.private import PrivateTexts
from tests.household import SHANGHAI
from tests.openclaw.stand_in import StandIn, entry

pytestmark = pytest.mark.small_team("ops")

HOUR = 3_600_000
SKIPPED = {"status": "skipped", "error": "model provider is not reachable"}


@pytest.fixture
def openclaw(house, monkeypatch):
    with StandIn(house.root / "stand-in") as stand_in:
        stand_in.install(monkeypatch)
        house.configure(briefing={"run_history": True})
        yield stand_in


def at(day, hour, minute=0):
    return datetime(2026, 4, day, hour, minute, tzinfo=SHANGHAI)


def ms(time):
    return round(time.timestamp() * 1000)


def cron(expression, tz="Asia/Shanghai", **fields):
    return {"kind": "cron", "expr": expression, "tz": tz, **fields}


def every(hours, anchor):
    return {"kind": "every", "everyMs": hours * HOUR, "anchorMs": ms(anchor)}


def job(schedule, name="digest", agent="ops", created=None, state=(), **fields):
    """A job as OpenClaw lists it. `state` holds times."""
    created = ms(created or at(1, 0))
    listed = {"id": f"{agent}-{name}", "agentId": agent, "name": name, "enabled": True, "schedule": schedule}
    listed |= {"createdAtMs": created, "updatedAtMs": created, "configRevision": "sha256:1"}
    return listed | {"state": {key: ms(time) for key, time in dict(state).items()}} | fields


def ran(*times, **fields):
    return [entry("ops", "digest", time, **fields) for time in times]


def found(house, day=6):
    context, span = house.app.context, span_of(date(2026, 4, day), SHANGHAI)
    history = run_history(context, span.start, span.end)
    with context.database.read() as db:
        return list(about_jobs(history, span, PrivateTexts(db)))


def items(house, day=6):
    return [item.full_words.en for item in found(house, day)]


SEVEN, AT_SEVEN = cron("0 7 * * *"), "did not run at 07:00"
HOURLY = [at(6, hour, 3) for hour in range(24)]
MISSED = {
    "daily": (job(SEVEN), ran(at(5, 7)), AT_SEVEN),
    "back the next day": (job(SEVEN), ran(at(5, 7), at(7, 7)), AT_SEVEN),
    "in its own zone": (job(cron("0 9 * * 1", "America/New_York")), [], "did not run at 21:00"),
    "in the gateway's zone": (
        job(cron("0 1 * * *", None), state={"nextRunAtMs": at(8, 9)}),
        [],
        "did not run at 09:00",
    ),
    "a nickname": (job(cron("@daily")), [], "did not run at 00:00"),
    "one of two": (job(cron("0 7,19 * * *")), ran(at(6, 19)), AT_SEVEN),
    "hourly": (job(cron("0 * * * *")), ran(*HOURLY[:20]), "missed 4 runs between 20:00 and 23:00"),
    "an interval": (job(every(24, at(1, 7))), [], AT_SEVEN),
    "an interval from its last run": (job(every(24, at(1, 3))), ran(at(5, 7)), AT_SEVEN),
    "once": (job({"kind": "at", "at": "2026-04-05T23:00:00.000Z"}), [], AT_SEVEN),
    "created that morning": (job(SEVEN, created=at(6, 6)), [], AT_SEVEN),
    "unknown syntax, overdue": (job(cron("0 7 6 * +1"), state={"nextRunAtMs": at(6, 7)}), [], AT_SEVEN),
    "updated by a later run": (
        job(SEVEN, state={"lastRunAtMs": at(7, 7)}, updatedAtMs=ms(at(7, 7))),
        ran(at(7, 7)),
        AT_SEVEN,
    ),
}
FINE = {
    "on time": (job(SEVEN), ran(at(6, 7))),
    "not that day": (job(cron("0 7 * * 2-5")), []),
    "disabled": (job(SEVEN, enabled=False), []),
    "created later": (job(SEVEN, created=at(6, 12)), []),
    "enabled later": (job(SEVEN, state={"scheduleActivatedAtMs": at(6, 12)}), []),
    "edited later": (job(SEVEN, updatedAtMs=ms(at(6, 12))), []),
    "perhaps edited, on an older release": (
        job(SEVEN, state={"lastRunAtMs": at(7, 7)}, updatedAtMs=ms(at(7, 7)), configRevision=None),
        ran(at(7, 7)),
    ),
    "caught up": (job(SEVEN), ran(at(6, 15))),
    "caught up the next morning": (job(SEVEN), ran(at(7, 5))),
    "staggered": (job(cron("0 * * * *", staggerMs=300_000)), ran(*HOURLY)),
    "staggered into tomorrow": (job(cron("0 23 * * *", staggerMs=12 * HOUR)), []),
    "a short gap": (job(cron("0 * * * *")), ran(*HOURLY[:5], *HOURLY[7:])),
    "still running": (job(SEVEN, state={"runningAtMs": at(6, 7)}), []),
    "busy with the run before": (job(cron("0 7,12 * * *")), ran(at(6, 7), seconds=6 * 3600)),
    "gone from the history": (job(SEVEN, state={"lastRunAtMs": at(6, 7)}), []),
    "an interval moved by a late run": (job(every(48, at(2, 7))), ran(at(5, 9), at(7, 9))),
    "an interval enabled again": (job(every(24, at(1, 7)), state={"scheduleActivatedAtMs": at(6, 8)}), ran(at(2, 10))),
    "a condition": (job(SEVEN, trigger={"script": "check()"}), []),
    "paced": (job(every(1, at(1, 0)), pacing={"max": "3d"}), []),
    "a heartbeat": (job(every(1, at(1, 0)), payload={"kind": "heartbeat"}), []),
    "OpenClaw's own": (job(SEVEN, declarationKey="skill-collection-review:ops"), []),
    "on an event": (job({"kind": "on-exit", "command": "make"}), []),
    "an unknown gateway zone": (job(cron("0 7 * * *", None), state={"nextRunAtMs": at(7, 20, 30)}), []),
    "an unknown zone": (job(cron("0 7 * * *", "../Mars")), []),
    "nonsense": (job({"kind": "every", "everyMs": "often"}), []),
    "a vast interval": (job({"kind": "every", "everyMs": 2e14}, created=at(1, 0)), ran(at(2, 0))),
}


@pytest.mark.parametrize("case", MISSED)
def test_a_job_that_was_due_and_never_ran_is_raised(house, openclaw, case):
    listed, runs, words = MISSED[case]
    openclaw.serve(runs, [listed])
    assert items(house) == [f'"digest" {words}']


@pytest.mark.parametrize("case", FINE)
def test_no_false_alarm(house, openclaw, case):
    listed, runs = FINE[case]
    openclaw.serve(runs, [listed])
    assert items(house) == []


def test_the_briefing_counts_and_names_it_in_both_languages(house, openclaw):
    openclaw.serve([entry("pm", "sync", at(6, 2), error="full"), entry("pm", "sync", at(6, 3))], [job(SEVEN)])
    briefing = house.reply_to("/brief")
    assert briefing.title.endswith("2 runs, 1 failed, 1 never ran")
    assert briefing.sections[0].text == 'N1 ops: "digest" did not run at 07:00'
    assert "digest: did not run at 07:00" in house.say("/brief ops")
    assert json.loads(house.run("brief", "--date", "2026-04-06", "--json").stdout)["never_ran"] == [
        {"agent": "ops", "job": "digest", "due": "2026-04-05T23:00:00+00:00", "times": 1}
    ]
    house.configure(briefing={"run_history": True}, language="zh")
    assert "「digest」在 07:00 没有运行" in house.say("简报")


def test_a_time_that_the_clocks_skip_is_never_due(house, openclaw):
    berlin = ZoneInfo("Europe/Berlin")
    house.now = datetime(2026, 3, 30, 12, tzinfo=berlin)
    openclaw.serve([], [job(cron("30 2 * * *", "Europe/Berlin"), created=datetime(2026, 3, 1, tzinfo=UTC))])
    history = run_history(house.app.context, at(1, 0) - timedelta(4), at(1, 0) - timedelta(1))
    assert [one.first_due.astimezone(berlin).day for one in history.missed] == [28, 30]


def test_today_a_job_has_time_to_start_and_is_let_off_once_it_has(house, openclaw):
    once = job({"kind": "at", "at": at(7, 9, 55).isoformat()})
    openclaw.serve([], [once])
    assert items(house, 7) == []
    house.wait(minutes=30)
    assert items(house, 7) == ['"digest" did not run at 09:55']
    openclaw.serve(ran(at(7, 10, 20)), [])  # OpenClaw deletes a one-off job that has run.
    assert items(house, 7) == []


def test_a_job_that_backs_off_after_failing_has_missed_nothing(house, openclaw):
    openclaw.serve(ran(at(7, 9, 10), error="boom"), [job(cron("*/5 * * * *"), created=at(7, 9, 8))])
    assert items(house, 7) == ['"digest" failed (boom)']


def test_editing_its_prompt_hides_no_miss_of_a_job_that_was_seen_before(house, openclaw):
    openclaw.serve(ran(at(5, 7)), [job(SEVEN)])
    assert items(house, 5) == []
    openclaw.serve(ran(at(5, 7)), [job(SEVEN, updatedAtMs=ms(at(6, 12)))])
    assert items(house) == [f'"digest" {AT_SEVEN}']


def test_pruned_history_is_not_taken_for_missed_runs(house, openclaw):
    kept = ran(*(house.now - timedelta(seconds=30 * back) for back in range(1, 2001)))
    openclaw.serve(kept, [job(cron("*/30 * * * * *"))])
    assert items(house) == []
    house.wait(days=6, hours=12)
    openclaw.serve([], [job(SEVEN)])
    assert items(house) == []


@pytest.mark.parametrize("later", [[], [job(cron("0 9 * * *"), updatedAtMs=ms(at(8, 0)))], [job(SEVEN)], None])
def test_an_older_day_stays_as_it_was(house, openclaw, later):
    openclaw.serve([], [job(SEVEN)])
    before = items(house)
    for days in (2, 30):
        house.wait(days=days)
        openclaw.serve(ran(at(7, 5), at(8, 9)), later)
        assert items(house) == before == [f'"digest" {AT_SEVEN}']


def test_it_is_news_again_only_after_a_good_day(house, openclaw):
    openclaw.serve(ran(at(4, 7)), [job(SEVEN)])
    keys = [[item.key for item in found(house, day)] for day in (2, 3, 4, 5)]
    assert keys[0] == keys[1] and keys[2] == [] and keys[3] not in keys[:3]


def test_with_the_gateway_down_no_job_is_blamed_but_the_gateway_is(house, openclaw):
    openclaw.serve(ran(at(6, 7), at(7, 7)), [job(SEVEN)])
    assert items(house) == []
    openclaw.stop()
    house.wait(days=2)
    assert items(house, 8) == [
        "1 scheduled job may not be running: OpenClaw's gateway is not running; check `openclaw gateway status`"
    ]
    assert items(house) == []


def test_one_outage_is_one_item(house, openclaw):
    jobs = [job(cron(f"0 {hour} * * *"), name) for hour, name in enumerate(["mail", "news", "prices"], 2)]
    openclaw.serve([entry("pm", "sync", at(6, 9))], [*jobs, job(cron("0 20 * * *"))])
    assert items(house) == [
        "3 jobs did not run between 02:00 and 04:00; check that the gateway stays up: mail, news, prices",
        '"digest" did not run at 20:00',
    ]


@pytest.mark.small_team("kelly")
def test_a_group_is_not_told_the_jobs_of_an_unshared_agent(house, openclaw):
    house.configure(briefing={"run_history": True}, agents={"kelly": {"share": False}})
    openclaw.serve([], [job(SEVEN), job(SEVEN, "sync", "pm"), job(SEVEN, "diary", "kelly")])
    briefing = house.say("/brief", group=True)
    assert "2 never ran" in briefing and "ops, pm: 3 jobs did not run at 07:00" in briefing
    assert "digest, sync" in briefing and "diary" in house.say("/brief")
    assert "diary" not in briefing and "kelly" not in briefing


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (ran(at(6, 1), error="boom") + ran(at(6, 2)), None),
        (ran(at(6, 1), **SKIPPED) + ran(at(6, 2)), None),
        (ran(at(6, 1), delivery_error="no chat") + ran(at(6, 2)), None),
        (ran(at(6, 1)) + ran(at(6, 23), status="skipped", error="quiet-hours"), None),
        (ran(at(6, 23), status="skipped", error="quiet-hours"), "was skipped (quiet-hours)"),
        (ran(at(6, 1), at(6, 2), **SKIPPED), "was skipped twice (model provider is not reachable)"),
        (ran(at(6, 1), delivery_error="no chat"), "ran, but its result was not delivered (no chat)"),
        (ran(at(6, 1), delivery_error="no chat") + ran(at(6, 2), error="boom"), "failed (boom)"),
        (ran(at(6, 1), error="boom") + ran(at(6, 2), **SKIPPED), "failed (boom)"),
    ],
)
def test_a_job_gets_one_item_for_what_is_still_wrong(house, openclaw, runs, expected):
    openclaw.serve(runs)
    assert items(house) == ([f'"digest" {expected}'] if expected else [])


def test_a_job_that_failed_and_then_never_ran_is_one_item(house, openclaw):
    openclaw.serve(ran(at(6, 7), error="boom"), [job(cron("0 7,19 * * *"))])
    assert items(house) == ['"digest" failed and did not run at 19:00 (boom)']


def test_jobs_that_one_cause_stopped_are_one_item(house, openclaw):
    errors = {"a": "quota used up", "b": "quota used up", "c": "quota used up"}
    errors |= dict.fromkeys("xyz", "command exited with code 1")
    openclaw.serve([entry("ops", name, at(6, hour), error=errors[name]) for hour, name in enumerate(errors)])
    assert items(house) == [
        "3 jobs failed (quota used up): a, b, c",
        *(f'"{name}" failed (command exited with code 1)' for name in "xyz"),
    ]


def test_a_missed_job_named_after_something_private_is_kept_from_groups(house, openclaw):
    house.say("/private the Falcon acquisition closes in June")
    openclaw.serve([], [job(SEVEN, "the Falcon acquisition closes in June")])
    assert "Falcon" in house.say("/brief")
    assert "Falcon" not in house.say("/brief", group=True) + house.say("/brief ops", group=True)
