import asyncio
from datetime import timedelta

import pytest

from relay.base import Chat
from relay.chat.reply import Reply
from relay.messaging.outbox import Outbox
from relay.server import dispatcher
from tests.household import eventually
from tests.platforms.telegram import LoopbackTelegram


@pytest.fixture
async def telegram(house):
    async with LoopbackTelegram() as server:
        house.connect(server)
        yield server


def post(house, chat, text):
    with house.app.context.database.write() as db:
        Outbox(db).post(text[:20], Chat.parse(chat), Reply(text), house.now)


async def test_a_letter_half_sent_by_a_dead_process_goes_on_from_the_next_part(house, telegram):
    address = f"telegram:{telegram.group}"
    post(house, address, "a" * 4000 + "\n" + "b" * 4000)
    with house.app.context.database.write() as db:
        letter = Outbox(db).first_in_line(address)
        assert Outbox(db).claim(letter, f"{house.home.host()}/dead")
        Outbox(db).progressed(letter, 1)
    async with house.serving(telegram):
        assert (await telegram.next_sent()).text == "b" * 4000


async def test_retrying_ends_visibly(house, telegram, monkeypatch):
    monkeypatch.setattr(dispatcher, "GIVE_UP_AFTER", timedelta(seconds=0.3))
    telegram.send_faults += ["rate_limit"] * 50
    post(house, f"telegram:{telegram.group}", "hello")
    post(house, "discord:42", "no such bot")
    async with house.serving(telegram):
        await eventually(lambda: house.status().count("Gave up") == 2)
    assert "No discord bot is set up" in house.status()


async def test_a_group_that_changed_its_id_gets_its_briefing_once(house, telegram):
    telegram.migrated["-5"] = telegram.group
    house.connect(telegram, briefing={"to": ["telegram:-5"]})
    assert (await asyncio.to_thread(house.run, "brief", "--send")).exit_code == 0
    assert (await telegram.next_sent()).chat == telegram.group
    house.say("/brief here", sender=telegram.owner, chat=Chat("telegram", telegram.group))
    assert house.run_json("status")["briefing"]["to"] == [f"telegram:{telegram.group}"]


async def test_a_send_that_is_in_the_air_when_we_stop_is_recorded_and_so_not_sent_again(house, counter):
    counter.post("telegram:1", "hello")
    counter.answering.clear()
    sending = asyncio.create_task(counter.dispatcher().empty("telegram:1"))
    await eventually(lambda: counter.taken)
    sending.cancel()
    asyncio.get_running_loop().call_later(0.05, counter.answering.set)
    await asyncio.wait([sending])
    assert (sending.cancelled(), house.mail("telegram:1")) == (True, [])
