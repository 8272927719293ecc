import asyncio

import pytest

from bots.discord.adapter import DiscordAdapter
from bots.discord.gateway import RESERVED_LOGINS
from relay.chat.adapter import Misconfigured, TryAgain
from tests.platforms.base import PATIENCE
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.inbox import RecordingInbox, listening
from tests.platforms.proxy import proxy_to


@pytest.fixture
async def server():
    async with LoopbackDiscord() as server:
        yield server


@pytest.fixture
async def adapter_for(server):
    adapters = []

    def build(**changes):
        adapters.append(DiscordAdapter(**server.credentials() | changes))
        return adapters[-1]

    yield build
    for adapter in adapters:
        await adapter.close()


async def fails(listener, raised, says):
    with pytest.raises(raised, match=says) as caught:
        await asyncio.wait_for(listener, PATIENCE)
    return caught.value


@pytest.mark.parametrize("suffix", ["", "/", "/api/v10", "/api/v10/"])
async def test_api_base_alone_is_enough_to_find_the_gateway(server, adapter_for, suffix):
    adapter = adapter_for(api_base=server.url + suffix, gateway_url=None)
    assert await adapter.check() == "sayonce"
    async with listening(adapter) as inbox:
        assert (server.gateway.identifies, inbox.caveat) == (1, None)


@pytest.mark.parametrize("token", ["wrong.token", "", "two\nlines", "令牌"])
async def test_a_bad_token_names_its_key(adapter_for, token):
    await fails(adapter_for(token=token).check(), Misconfigured, "discord.token")
    await fails(adapter_for(token=token).listen(RecordingInbox()), Misconfigured, "discord.token")


async def test_a_wrong_address_names_its_key(server, adapter_for):
    for api_base in (f"{server.url}/elsewhere", server.url.removeprefix("http://")):
        await fails(adapter_for(api_base=api_base).check(), Misconfigured, "discord.api_base")


async def test_a_server_that_is_down_is_a_passing_fault():
    async with LoopbackDiscord() as server:
        adapter = DiscordAdapter(**server.credentials())
    await fails(adapter.check(), TryAgain, "Cannot reach Discord")


async def test_a_gateway_that_refuses_the_first_dial_is_a_passing_fault(server, adapter_for):
    adapter = adapter_for(gateway_url=f"{server.gateway_url}/missing")
    await fails(adapter.listen(RecordingInbox()), TryAgain, "Cannot reach Discord")


async def test_the_proxy_carries_requests_and_the_socket(server, adapter_for):
    async with proxy_to(server.url) as proxy, listening(adapter_for(proxy=proxy.url)) as inbox:
        await server.slash("status")
        await inbox.next_message()
    assert all(path in proxy.requests for path in (b"/users/@me", b"/commands", b"/gw?", b"/callback"))


async def test_proxy_variables_are_ignored(server, adapter_for, monkeypatch):
    async with proxy_to(server.url) as proxy:
        for name in ("http_proxy", "ws_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        async with listening(adapter_for()):
            assert not proxy.requests


async def test_a_dropped_socket_resumes_and_replays_what_was_missed(server, adapter_for):
    async with listening(adapter_for()) as inbox:
        await server.drop_connection()
        await server.say("meanwhile")
        assert (await inbox.next_message()).text == "meanwhile"
        await asyncio.wait_for(inbox.up.wait(), PATIENCE)
        assert server.gateway.identifies == 1


@pytest.mark.parametrize(("code", "raised"), [(4004, Misconfigured), (4011, TryAgain)])
async def test_listen_can_be_called_again_after_a_fatal_close(server, adapter_for, code, raised):
    adapter = adapter_for()
    async with listening(adapter) as first:
        await server.gateway.close(code)
        await fails(first.listener, raised, "Discord")
        assert not first.up.is_set()
        async with listening(adapter) as second:
            await server.say("again")
            assert (await second.next_message()).text == "again"


async def test_without_the_message_content_intent_mentions_still_arrive(server, adapter_for):
    server.gateway.allows_message_content = False
    async with listening(adapter_for()) as inbox:
        assert "Message Content Intent" in inbox.caveat.en
        await server.say("unheard", in_group=True)
        await server.say("heard", in_group=True, mention=True)
        assert (await inbox.next_message()).text == "heard"


async def test_broken_commands_are_a_caveat_and_messages_still_arrive(server, adapter_for):
    server.commands_fault = (429, 30034)
    server.interactions_endpoint_url = f"{server.url}/interactions"
    async with listening(adapter_for()) as inbox:
        assert "could not be registered" in inbox.caveat.en
        assert "Interactions Endpoint URL" in inbox.caveat.en
        await server.say("/status")
        assert (await inbox.next_message()).text == "/status"


async def test_the_last_identifies_of_the_day_are_never_spent(server, adapter_for):
    server.identify_allowance = RESERVED_LOGINS + 1
    async with listening(adapter_for()) as inbox:
        await server.gateway.invalidate_session()
        assert (await fails(inbox.listener, TryAgain, "logins")).after == 3600
    await fails(adapter_for().listen(RecordingInbox()), TryAgain, "logins")
    assert server.gateway.identifies == 1
