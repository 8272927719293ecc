"""Another host may take a bot over at any moment, and hand it back."""

import asyncio
import threading

import pytest

from sayonce.wiring.platforms import build_adapter
from tests.household import eventually
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.inbox import RecordingInbox, listening
from tests.platforms.telegram import LoopbackTelegram

pytestmark = pytest.mark.slow

GIVE_UP_AFTER = 10  # Seconds. Under the 41 after which a forgotten heartbeat thread would end by itself.


@pytest.fixture(params=[LoopbackFeishu, LoopbackTelegram, LoopbackDiscord], ids=lambda server: server.name)
async def server(request, house):
    async with request.param() as platform:
        house.connect(platform)
        yield platform


@pytest.fixture
def new_adapter(house, server):
    return lambda: build_adapter(server.name, house.home.settings().platform(server.name))


@pytest.fixture
async def adapter(new_adapter):
    adapter = new_adapter()
    yield adapter
    await adapter.close()


def heartbeats():
    return [thread for thread in threading.enumerate() if thread.name.startswith("keep-alive-handler")]


async def let_go(listener):
    listener.cancel()
    await asyncio.wait([listener], timeout=GIVE_UP_AFTER)
    assert listener.cancelled()
    for thread in heartbeats():
        await asyncio.to_thread(thread.join, GIVE_UP_AFTER)
    assert not heartbeats()


async def hears(server, inbox, text):
    await server.until_listening()
    await server.say(text)
    assert (await inbox.next_message()).text == text
    if server.name == "telegram":
        await server.until_confirmed()


@pytest.mark.parametrize("link", ["sound", "silent"])
async def test_a_bot_is_handed_over_and_back(server, adapter, new_adapter, link):
    first = RecordingInbox()
    listener = asyncio.create_task(adapter.listen(first))
    await hears(server, first, "before")
    if link == "silent":
        await server.fall_silent()
    await let_go(listener)
    await eventually(lambda: not server.listening.is_set())

    async with listening(new_adapter()) as other_host:
        await hears(server, other_host, "meanwhile")
    await eventually(lambda: not server.listening.is_set())
    async with listening(adapter) as again:
        await hears(server, again, "after")
    assert first.messages.empty()


@pytest.mark.parametrize("server", [LoopbackDiscord], indirect=True, ids=["discord"])
async def test_it_lets_go_at_every_step_of_resuming(server, adapter):
    for steps in range(25):
        inbox = RecordingInbox()
        listener = asyncio.create_task(adapter.listen(inbox))
        await hears(server, inbox, "connected")
        await server.drop_connection()
        for _ in range(steps):
            await asyncio.sleep(0)
        await let_go(listener)
        await eventually(lambda: not server.listening.is_set())


@pytest.mark.parametrize("server", [LoopbackDiscord], indirect=True, ids=["discord"])
async def test_no_heartbeat_outlives_a_socket_that_was_waiting_to_identify_again(server, adapter):
    inbox = RecordingInbox()
    listener = asyncio.create_task(adapter.listen(inbox))
    await hears(server, inbox, "connected")
    first = heartbeats()
    await server.gateway.invalidate_session()
    await eventually(lambda: heartbeats() not in ([], first))
    await let_go(listener)


async def test_it_lets_go_at_every_step_of_connecting(server, adapter):
    steps, inbox = 0, RecordingInbox()
    while not inbox.up.is_set():
        steps += 1 + steps // 150  # Feishu's calls run in threads, and take thousands of turns of the loop.
        listener = asyncio.create_task(adapter.listen(inbox))
        for _ in range(steps):
            await asyncio.sleep(0)
        await let_go(listener)
        await eventually(lambda: not server.listening.is_set())
    async with listening(adapter) as again:
        await hears(server, again, "after")
