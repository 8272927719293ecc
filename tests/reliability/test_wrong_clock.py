"""The clock is days out for a while, and is then put right."""

from datetime import timedelta

import pytest

from relay.base import Text, system_clock
from relay.bus.scheduler import Timer
from relay.messaging.outbox import Outbox
from relay.rules.expiry import end_expired_rules
from relay.server.bookmarks import StoredBookmarks
from relay.store.tables.chats import bookmarks
from tests.household import AGENTS, GROUP, STRANGER
from tests.platforms.telegram import LoopbackTelegram
from tests.relay.commands.test_pairing import new_code
from tests.reliability.test_catching_up import ON, at

pytestmark = pytest.mark.small_team

NOTE = "## Decisions\n- Acme pays quarterly\n"


def tick(house, day, hour):
    house.now = at(day, hour)
    house.restart()
    for job in house.app.bus.jobs:
        while Timer(house.app.context, job).tick():
            pass


def briefings(house, day, hour):
    tick(house, day, hour)
    return [reply.plain() for reply in house.mail(GROUP)]


@pytest.fixture
def subscribed(house):
    house.configure(briefing={"to": [str(GROUP)]}, upkeep={"distill": ON})
    tick(house, 7, 10)


@pytest.mark.slow
@pytest.mark.parametrize("hour", [6, 11], ids=["on time", "late"])
@pytest.mark.parametrize("was_sent", [True, False])
def test_the_real_briefing_and_distillation_still_come(house, subscribed, hour, was_sent):
    (briefings if was_sent else tick)(house, 9, 10)
    assert briefings(house, 7, 11) == []
    assert len(briefings(house, 8, 6)) == 1
    assert "Next briefing: 2026-04-09 06:00" in house.status()
    house.write("pm", "memory/2026-04-08.md", NOTE)
    (briefing,) = briefings(house, 9, hour)
    assert "Acme pays quarterly" in briefing
    assert briefings(house, 9, 12) == []
    assert "Acme pays quarterly" in house.read("pm", "MEMORY.md")


def test_an_empty_briefing_in_the_archive_does_not_hide_the_days_notes(house, subscribed):
    briefings(house, 9, 10)
    tick(house, 7, 11)
    house.write("pm", "memory/2026-04-08.md", NOTE)
    tick(house, 12, 5)
    assert "Acme pays quarterly" in house.say("/brief 2026-04-08")


def test_a_clock_that_was_behind_brings_no_second_copy(house, subscribed):
    house.write("pm", "memory/2026-04-07.md", NOTE)
    assert len(briefings(house, 8, 6)) == 1
    assert briefings(house, 6, 9) == briefings(house, 8, 10) == []
    assert len(briefings(house, 9, 6)) == 1


def test_a_clock_that_was_reset_at_start_up_brings_no_second_copy(house, subscribed):
    house.write("pm", "memory/2026-04-07.md", NOTE)
    assert len(briefings(house, 8, 6)) == 1
    house.now = house.now.replace(year=1971)
    for job in house.app.bus.jobs:
        Timer(house.app.context, job).tick()
    house.write("pm", "memory/2026-04-07.md", f"{NOTE}- Initech pays monthly\n")
    assert briefings(house, 8, 10) == []


def test_the_real_briefing_is_no_repeat_of_one_that_was_being_sent(house, subscribed):
    tick(house, 9, 10)
    with house.app.context.database.write() as db:
        premature = Outbox(db).first_in_line(str(GROUP))
        assert Outbox(db).claim(premature, "a sender")
        Outbox(db).delayed(premature, Text("No answer.", "没有回应。"))
    assert briefings(house, 7, 11) == []
    assert f"Gave up on {GROUP}" in house.status()
    tick(house, 9, 6)
    with house.app.context.database.write() as db:
        assert not Outbox(db).renew(premature, "a sender")
        assert Outbox(db).first_in_line(str(GROUP)).key != premature.key  # A platform drops a key that it has seen.


async def test_a_relay_that_runs_throughout_sends_the_real_one(house, monkeypatch):
    monkeypatch.setattr("relay.server.service._CLOCK_POLL_SECONDS", 0.05)
    async with LoopbackTelegram() as telegram:
        house.connect(telegram, briefing={"to": [f"telegram:{telegram.owner}"]})
        tick(house, 7, 10)
        async with house.serving(telegram):
            for moment in (at(9, 10), at(8, 6)):
                house.now = moment
                await telegram.next_sent()
            house.write("pm", "memory/2026-04-08.md", NOTE)
            house.now = at(9, 6)
            assert "Acme pays quarterly" in (await telegram.next_sent()).text


@pytest.fixture
def ending(house):
    """R1 and R2 end tomorrow, and R3 within the hour."""
    for number, (words, end) in enumerate([("no deploys", "1d"), ("no emoji", "1d"), ("keep quiet", "1h")], 1):
        house.say(f"/remember {words}")
        house.say(f"/until R{number} {end}")
    tick(house, 9, 10)
    assert house.texts() == []


@pytest.mark.whole_team
def test_rules_that_ended_too_soon_come_back_until_their_time(house, ending):
    tick(house, 7, 12)
    house.settle()
    assert house.texts() == ["no deploys", "no emoji"]
    assert house.holders("no deploys", "AGENTS.md") == list(AGENTS)
    assert "the clock had been ahead" in house.say("/why R1")
    tick(house, 8, 11)
    assert house.texts() == []


def test_a_rule_that_was_given_again_meanwhile_is_not_doubled(house, ending):
    house.say("/remember no emoji")
    tick(house, 7, 12)
    assert house.texts() == ["no deploys", "no emoji"]


def test_neither_another_host_nor_a_clock_from_before_the_rule_brings_it_back(house, ending):
    context = house.app.context
    assert not end_expired_rules(context.database, at(7, 12), "another host")
    assert not end_expired_rules(context.database, at(1, 12), context.options.host)


def test_a_message_counts_once_on_either_side_of_a_jump(house):
    before = house.message("/remember be brief")
    house.send(before)
    house.wait(days=2)
    during = house.message("/remember no emoji")
    house.send(during)
    for days in (0, -2):
        house.wait(days=days)
        house.settle()
        assert (house.send(before), house.send(during)) == (None, None)
    assert [rule.count for rule in house.rules()] == [1, 1]


def test_a_lock_out_does_not_last_for_days(house):
    house.wait(days=2)
    for guess in range(7):
        house.say(f"/pair AAAAA-AAAA{guess}", sender=STRANGER)
    house.wait(days=-2)
    assert "Paired" in house.say(f"/pair {new_code(house)}", sender=STRANGER)


async def test_a_bookmark_from_the_future_is_moved_back_by_the_next_message(house):
    context, said_at = house.app.context, system_clock() - timedelta(hours=1)
    stored = StoredBookmarks(context.database, context.options, "discord")
    await stored.unread()
    with context.database.write() as db:
        db.execute(bookmarks.update().values(read_until=said_at + timedelta(days=2)))
    await stored.advance(said_at, ())
    with context.database.read() as db:
        assert db.execute(bookmarks.select()).one().read_until == said_at
