import asyncio

import pytest

from relay.base import Text
from relay.chat.adapter import TryAgain
from relay.messaging.outbox import Outbox
from relay.server import leases
from relay.store.database import DatabaseUnavailable
from tests.household import eventually

CHAT = "telegram:1"
JUMPS = pytest.mark.parametrize("days", [400, -400])


@JUMPS
async def test_a_clock_jump_takes_no_letter_from_its_holder(house, counter, days):
    counter.post(CHAT, "first", "second")
    counter.answering.clear()
    holding, other = asyncio.create_task(counter.dispatcher().empty(CHAT)), counter.dispatcher()
    await eventually(lambda: counter.attempts)
    assert not await other.empty(CHAT)
    house.wait(days=days)
    assert not await other.empty(CHAT)
    counter.answering.set()
    await holding
    assert [outgoing.reply.text for _, outgoing in counter.attempts] == ["first", "second"]


@JUMPS
async def test_a_dead_holders_lease_lapses_whatever_the_clock_says(house, counter, monkeypatch, days):
    monkeypatch.setattr(leases, "LAPSE_SECONDS", 0.05)
    counter.post(CHAT, "first")
    with house.app.context.database.write() as db:
        Outbox(db).claim(Outbox(db).first_in_line(CHAT), "elsewhere/dead")
    house.wait(days=days)
    dispatcher = counter.dispatcher()
    assert not await dispatcher.empty(CHAT)
    await asyncio.sleep(0.06)
    assert await dispatcher.empty(CHAT)
    assert counter.texts == ["first"]


async def test_a_slow_send_keeps_its_lease(house, counter, monkeypatch):
    def beats():
        with house.app.context.database.read() as db:
            return Outbox(db).first_in_line(CHAT).beats

    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.02)
    monkeypatch.setattr(leases, "LAPSE_SECONDS", 0.01)
    counter.post(CHAT, "first")
    counter.answering.clear()
    holding, other = asyncio.create_task(counter.dispatcher().empty(CHAT)), counter.dispatcher()
    await eventually(lambda: counter.attempts)
    for _ in range(3):
        assert not await other.empty(CHAT)
        later = beats() + 1
        await eventually(lambda later=later: beats() > later)
    counter.answering.set()
    await holding
    assert len(counter.attempts) == 1


async def test_a_holder_that_slept_does_not_send_what_another_has_sent(house, counter):
    counter.post(CHAT, "first")
    counter.faults.append(TryAgain(Text.verbatim("no network"), 0.5))
    sleeper, other = asyncio.create_task(counter.dispatcher().empty(CHAT)), counter.dispatcher()
    await eventually(lambda: "no network" in house.status())
    await other.take_over()
    await other.empty(CHAT)
    await sleeper
    assert (len(counter.attempts), counter.texts) == (2, ["first"])


@JUMPS
async def test_a_clock_jump_neither_ends_nor_stalls_retrying(house, counter, days):
    counter.post(CHAT, "first")
    counter.faults += [TryAgain(Text.verbatim("no network"), 0.05)] * 3
    sending = asyncio.create_task(counter.dispatcher().empty(CHAT))
    await eventually(lambda: counter.attempts)
    house.wait(days=days)
    await sending
    assert counter.texts == ["first"]


async def test_a_letter_is_not_sent_again_because_the_database_was_down_just_after(house, counter, monkeypatch):
    outages, finished = [DatabaseUnavailable(Text.verbatim("locked"))] * 2, Outbox.finished

    def unreliably(*arguments):
        if outages:
            raise outages.pop()
        finished(*arguments)

    monkeypatch.setattr(Outbox, "finished", unreliably)
    counter.post(CHAT, "first")
    dispatcher = counter.dispatcher()
    await dispatcher.empty(CHAT)
    assert (len(counter.attempts), outages, await dispatcher.waiting_chats()) == (1, [], [])
