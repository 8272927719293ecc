from datetime import datetime

import pytest

from relay.base import Chat, Text
from relay.chat.reply import Reply
from relay.messaging.outbox import Outbox
from tests.household import AGENTS, SHANGHAI
from tests.openclaw.stand_in import TIMED_OUT, StandIn, entry

pytestmark = pytest.mark.small_team


@pytest.fixture
def openclaw(house, monkeypatch):
    with StandIn(house.root / "stand-in") as stand_in:
        stand_in.install(monkeypatch)
        house.configure(briefing={"run_history": True})
        yield stand_in


def at(day, hour):
    return datetime(2026, 4, day, hour, tzinfo=SHANGHAI)


def note(house, agent, day, text):
    house.write(agent, f"memory/2026-04-{day:02}.md", text)


def section(house, heading="Needs you", said="/brief"):
    found = [one.text for one in house.reply_to(said).sections if one.heading.startswith(heading)]
    return found[0].split("\n") if found else []


@pytest.mark.whole_team
def test_failed_jobs_come_first_with_their_cause(house, openclaw):
    openclaw.serve(
        [
            entry("ops", "policy digest", at(6, 1), 180, error=TIMED_OUT),
            entry("ops", "policy digest", at(6, 13), 180, error=TIMED_OUT),
            entry("pm", "sync", at(6, 2), error="disk full"),
            entry("pm", "sync", at(6, 3)),
            entry("kelly", "post", at(6, 23), delivery_error="chat not found"),
            entry("ross", "the day before", at(5, 23), error="old"),
            entry("ross", "the day after", at(7, 0), error="new"),
        ]
    )
    note(house, "pm", 6, "## Blocked\n- The portal rejects our login\n## Done\n- Sent the quote\n")
    assert house.reply_to("/brief").title.endswith("5 runs, 3 failed")
    assert section(house) == [
        'N1 ops: "policy digest" failed twice (timed out after 180 s)',
        "N2 pm: The portal rejects our login",
        'N3 kelly: "post" ran, but its result was not delivered (chat not found)',
    ]
    assert section(house, "pm · 2 runs, 1 failed, 10 s") == ["✓ Sent the quote"]
    assert section(house, "2 runs", "/brief ops") == ["policy digest: 2 runs, 2 failed, 6 min (timed out after 180 s)"]


def test_with_the_gateway_down_the_briefing_still_comes_and_says_so(house, openclaw):
    note(house, "pm", 6, "## Done\n- Sent the quote\n")
    openclaw.stop()
    briefing = house.say("/brief")
    assert "Sent the quote" in briefing
    assert "Run history is missing: OpenClaw's gateway is not running." in briefing


@pytest.mark.small_team("ops")
def test_monday_adds_the_week_from_runs_that_openclaw_has_since_forgotten(house, openclaw):
    openclaw.serve([entry("ops", "scan", at(6, hour), error="boom" if hour > 5 else None) for hour in range(8)])
    for _ in range(2):
        house.say("/remember no emoji")
    assert section(house, "The week") == []
    openclaw.serve([entry("ops", "scan", at(12, 9))])
    house.wait(days=6)
    week = section(house, "The week")
    assert (week[0], week[1], week[6:]) == ("Mon ██████░░ 8 ✗2", "Tue 0", ["Sun █ 1", "Repeated ×1: R1 no emoji"])


def test_corrections_say_what_was_new_repeated_and_pinned(house):
    for said in ("/remember no emoji", "/remember no emoji", "/remember untouched"):
        house.say(said)
    house.wait(days=1)
    for said in ("/remember be brief", "/remember no emoji"):
        house.say(said)
    assert section(house, "Corrections", "/brief today") == [
        "R1 no emoji (given 3 times now; now pinned)",
        "R3 be brief (new)",
    ]


@pytest.mark.small_team("ops")
def test_with_no_model_only_what_an_agent_is_stuck_on_is_raised(house):
    for day in (4, 5, 6):
        note(house, "ops", day, "## Next\n- [ ] Renew the domain\n## Errors\n- The first upload failed\n")
    note(house, "pm", 6, "- The contract is waiting for your approval\n")
    house.write("ops", ".learnings/ERRORS.md", "## [ERR-20260406-001] tool\n### Summary\nA search timed out\n")
    assert section(house) == ["N1 pm: The contract is waiting for your approval"]


@pytest.mark.small_team("ross", "patent")
def test_an_agent_gone_quiet_is_raised_on_the_third_day_and_can_be_put_aside(house):
    note(house, "patent", 3, "## Done\n- Read two filings\n")
    note(house, "patent", 5, "")
    note(house, "ross", 4, "## Done\n- Wrote a post\n")
    assert section(house) == ["N1 patent: no notes for 3 days"]
    assert "will not be raised before 2026-04-09" in house.say("/snooze patent 2d")
    assert "patent" not in house.say("/brief")
    house.say("不再提醒 ross")
    house.wait(days=3)
    assert section(house, "Still open") == ["N1 patent: no notes for 6 days"]


def test_a_dismissed_item_stays_away_until_it_has_gone_and_come_back(house):
    for day in (6, 7, 20):
        note(house, "pm", day, "## Blocked\n- The portal rejects our login\n")
    house.press(house.reply_to("/brief"), "Dismiss N1")
    house.wait(days=1)
    assert section(house) == []
    house.wait(days=13)
    assert section(house) == ["N1 pm: The portal rejects our login"]
    assert "no item N9" in house.say("/snooze N9")


@pytest.mark.whole_team
def test_the_post_gives_the_top_few_and_the_rest_are_one_command_away(house):
    house.configure(briefing={"to": ["telegram:1"]})
    for number, agent in enumerate(AGENTS):
        note(house, agent, 6, f"## Blocked\n- Invoice {number}00 needs approval\n- Portal {number}0 rejects us\n")
    house.app.briefing_service.post("test", at(6, 0).date())
    assert house.mail("telegram:1")[0].sections[0].text.split("\n")[8:] == ["+6 more (/brief)"]
    assert len(section(house)) == 14


def test_rules_that_have_not_arrived_are_raised(house):
    house.path("pm", "AGENTS.md").chmod(0o444)
    house.say("/remember be brief")
    assert section(house)[0].startswith("N1 pm: rules not delivered: AGENTS.md is not writable")


def test_dismissed_items_stay_out_of_the_agents_lines_while_their_counters_move(house):
    for day in (6, 7):
        blocked = f"## Blocked\n- The portal rejects our login (day {day})\n- 证书已过期 {day} 天\n"
        note(house, "pm", day, blocked + "## Done\n- Sent the quote\n")
    assert len(section(house)) == 2
    assert "no item N9" in house.say("/dismiss N1 N9")
    assert len(section(house)) == 2
    assert "N1, N2 will not be raised again" in house.say("不再提醒 N1、N2")
    house.wait(days=1)
    assert (section(house), section(house, "pm")) == ([], ["✓ Sent the quote"])
    assert "portal" in house.say("/brief pm")
    assert "N1 will not be raised before 2026-04-11" in house.say("/snooze 1 for 3 days")


def test_looking_at_a_day_to_come_raises_no_silence_and_undoes_no_dismissal(house):
    note(house, "pm", 6, "## Done\n- Sent the quote\n")
    house.path("pm", "AGENTS.md").chmod(0o444)
    house.say("/remember be brief")
    house.press(house.reply_to("/brief"), "Dismiss N1")
    assert section(house, said="/brief 2027-01-01") == section(house) == []


@pytest.mark.small_team("ops")
def test_a_failed_job_can_be_dismissed_on_a_day_without_notes(house, openclaw):
    openclaw.serve([entry("ops", "scan", at(6, 1), error="boom")])
    house.app.briefing_service.renderer.report_for_posting("test", at(6, 0).date())
    house.press(house.reply_to("/brief"), "Dismiss N1")
    assert section(house) == []


def test_a_group_is_not_shown_a_job_that_repeats_a_private_rule(house, openclaw):
    house.say("/private never mention job hunting")
    openclaw.serve([entry("pm", "weekly scan of boards that mention job hunting", at(6, 1), error="boom")])
    assert "boards" in house.say("/brief pm")
    for said in ("/brief", "/brief pm"):
        assert "boards" not in house.say(said, group=True)


def test_a_group_is_not_told_the_name_of_a_chat_that_the_briefing_does_not_reach(house):
    other = Chat("telegram", "-100777")
    house.say("/brief here", group=True, addressed=True, chat=other, chat_name="Acme takeover")
    with house.app.context.database.write() as db:
        outbox = Outbox(db)
        outbox.post("briefing:1", other, Reply("Yesterday"), house.now)
        outbox.finished(outbox.first_in_line(str(other)), Text.verbatim("blocked"))
    in_group, in_private = house.say("/brief", group=True, addressed=True), house.say("/brief")
    assert "not reaching a chat on Telegram" in in_group and "Acme" not in in_group
    assert in_private.count("not reaching") == 1 and "Acme takeover" in in_private
