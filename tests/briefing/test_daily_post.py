from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from relay.base import Chat
from relay.bus.scheduler import Timer
from tests.household import GROUP, SHANGHAI

pytestmark = pytest.mark.small_team


@pytest.fixture
def titles(house):
    """Start the relay afresh, let its clock tick once, and return the titles posted to the group."""
    house.configure(briefing={"to": [str(GROUP)]})

    def at(day, hour, minute=0):
        house.now = datetime(2026, 4, day, hour, minute, tzinfo=SHANGHAI)
        house.restart()
        Timer(house.app.context, house.app.bus.jobs[0]).tick()
        return [reply.title for reply in house.mail(GROUP)]

    return at


@pytest.mark.whole_team
def test_a_first_start_posts_nothing_old_and_the_next_morning_posts_once(titles):
    assert titles(7, 6, 30) == titles(7, 7) == titles(8, 5, 59) == []
    assert titles(8, 6) == ["Yesterday · Tue 7 Apr · 0 of 7 agents reported"]
    assert titles(8, 6, 1) == titles(8, 9) == []


@pytest.mark.whole_team
def test_a_machine_that_slept_posts_once_on_waking_for_up_to_twelve_hours(titles):
    titles(7, 10)
    assert titles(10, 17, 59) == ["Yesterday · Thu 9 Apr · 0 of 7 agents reported · late"]
    assert titles(11, 18, 1) == []


def test_setting_the_clock_back_or_moving_the_schedule_posts_no_second_copy(house, titles):
    titles(7, 10)
    assert len(titles(8, 6)) == 1
    assert titles(8, 5) == titles(8, 6) == []
    house.configure(briefing={"to": [str(GROUP)], "schedule": "0 0 8 * * *"})
    assert titles(8, 8) == []
    assert len(titles(9, 8)) == 1


@pytest.mark.parametrize(("month", "day", "schedule"), [(3, 7, "30 2 * * *"), (10, 31, "30 1 * * *")])
def test_a_skipped_or_repeated_hour_still_gives_one_briefing_a_day(house, month, day, schedule):
    house.configure(timezone="America/New_York", briefing={"to": [str(GROUP)], "schedule": schedule})
    house.now = datetime(2026, month, day, tzinfo=ZoneInfo("America/New_York")).astimezone(UTC)
    timer, posted = Timer(house.app.context, house.app.bus.jobs[0]), []
    for _ in range(60 * 12):
        timer.tick()
        posted += [reply.title for reply in house.mail(GROUP)]
        house.now += timedelta(minutes=5)
    assert len(posted) == len(set(posted)) == 3
    assert not any("late" in title for title in posted)


def test_a_topic_can_subscribe_and_a_configured_chat_can_leave(house, titles):
    topic = Chat("telegram", "-100", "7")
    titles(7, 10)
    assert "2026-04-08 06:00" in house.say("/brief here", group=True, chat=topic)
    house.say("简报 关闭", group=True, addressed=True)
    assert titles(8, 6) == []
    assert len(house.mail(topic)) == 1


def test_the_next_briefing_named_is_one_that_will_be_posted(house, titles):
    titles(7, 10)
    assert len(titles(8, 6)) == 1
    house.configure(briefing={"to": [str(GROUP)], "schedule": "0 6,18 * * *"})
    assert "Next briefing: 2026-04-09 06:00" in house.status()
    assert "2026-04-09 06:00" in house.say("/brief here", group=True)
    assert "2026-04-08 18:00" in house.say("/brief here")


def test_an_archive_that_cannot_be_written_does_not_stop_the_briefing(house, titles):
    (house.home.path / "briefings").write_text("in the way")
    titles(7, 10)
    assert len(titles(8, 6)) == 1


@pytest.mark.parametrize("note", ["", "## Done\n- Sent the March invoices to Acme.\n"])
def test_only_a_chats_first_posted_briefing_says_how_to_stop_it(house, note):
    house.write("pm", "memory/2026-04-07.md", note)
    webhook = Chat("webhook", "team")
    house.configure(briefing={"to": [str(GROUP)]})
    assert "/brief off" not in house.say("/brief", group=True)
    told = []
    for week in range(7):  # Longer than old keys are kept.
        house.app.briefing_service.post(f"week {week}", house.now.date())
        told += ["/brief off" in reply.plain() for reply in house.mail(GROUP)]
        house.wait(days=7)
        house.restart()
        house.settle()
    assert told == [True] + [False] * 6
    unanswerable = house.app.briefing_service.renderer.compose("2026-04-06", str(webhook), "shared", "once")
    assert "/brief off" not in unanswerable.plain()
