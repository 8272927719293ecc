import asyncio
import logging
import traceback

import pytest

from bots.feishu.adapter import FeishuAdapter
from relay.base import Chat
from relay.chat.adapter import Misconfigured, Outgoing, TryAgain
from relay.chat.reply import Reply
from tests.platforms.base import PATIENCE
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.inbox import RecordingInbox, listening
from tests.platforms.proxy import proxy_to

HELLO = Outgoing(Chat("feishu", LoopbackFeishu.group), Reply("Hello"), "key")


@pytest.fixture
async def feishu():
    async with LoopbackFeishu() as server:
        yield server


def adapter_for(feishu, **changes):
    return FeishuAdapter(**feishu.credentials() | changes)


async def test_a_wrong_secret_is_refused_even_after_the_right_one_got_a_token(feishu):
    assert await adapter_for(feishu, api_base=f"{feishu.url}/").check() == "sayonce"
    wrong = FeishuAdapter(**feishu.credentials(valid=False))
    for attempt in (wrong.check, lambda: wrong.listen(RecordingInbox()), lambda: wrong.send(HELLO)):
        with pytest.raises(Misconfigured, match=r"feishu\.app_secret") as raised:
            await attempt()
        assert "wrong-secret" not in str(raised.value)


async def test_an_empty_secret_or_an_address_with_a_path_names_its_key(feishu):
    for key, value in (("app_secret", ""), ("api_base", f"{feishu.url}/open-apis")):
        with pytest.raises(Misconfigured, match=key):
            await adapter_for(feishu, **{key: value}).check()


async def test_one_drop_is_redialled_and_a_second_is_left_to_the_relays_back_off(feishu):
    adapter = adapter_for(feishu)
    async with listening(adapter) as inbox:
        await feishu.drop_connection()
        await feishu.say("after one drop")
        assert (await inbox.next_message()).text == "after one drop"
        assert inbox.up.is_set()
        await feishu.drop_connection()
        with pytest.raises(TryAgain):
            await asyncio.wait_for(inbox.listener, PATIENCE)
        assert not inbox.up.is_set()
    async with listening(adapter) as inbox:
        await feishu.say("after two")
        assert (await inbox.next_message()).text == "after two"
    assert feishu.calls == ["GET /open-apis/bot/v3/info"]


@pytest.mark.parametrize(
    ("discovery_code", "handshake", "expected"),
    [
        (1000040345, None, Misconfigured),
        (1000040343, None, TryAgain),
        (1, None, TryAgain),
        (0, {"handshake-status": "514", "handshake-msg": "full", "handshake-autherrcode": "1000040350"}, Misconfigured),
        (0, {"handshake-status": "500", "handshake-msg": "busy"}, TryAgain),
        (0, {"server": "a gateway"}, TryAgain),
    ],
)
async def test_a_refused_reconnect_is_raised_rather_than_going_deaf(feishu, discovery_code, handshake, expected):
    async with listening(adapter_for(feishu)) as inbox:
        feishu.discovery_code, feishu.handshake_refusal = discovery_code, handshake
        await feishu.drop_connection()
        with pytest.raises(expected):
            await asyncio.wait_for(inbox.listener, PATIENCE)


async def test_listening_sends_pings_and_cancelling_leaves_no_task_or_socket(feishu):
    before = asyncio.all_tasks()
    async with listening(adapter_for(feishu)):
        await asyncio.wait_for(feishu.pinged.wait(), PATIENCE)
    async with asyncio.timeout(PATIENCE):
        while feishu.listening.is_set() or asyncio.all_tasks() - before:
            await asyncio.sleep(0.01)


async def test_the_proxy_carries_the_token_call_the_socket_and_sends(feishu):
    async with proxy_to(feishu.url) as proxy:
        adapter = adapter_for(feishu, proxy=proxy.url)
        async with listening(adapter):
            await adapter.send(HELLO)
    for path in (b"/tenant_access_token/", b"/callback/ws/endpoint", b"GET /ws?", b"/im/v1/messages"):
        assert path in proxy.requests


async def test_proxy_variables_in_the_environment_are_ignored(feishu, monkeypatch):
    async with proxy_to(feishu.url) as proxy:
        for name in ("http_proxy", "https_proxy", "all_proxy", "ws_proxy"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        adapter = adapter_for(feishu)
        async with listening(adapter):
            await adapter.send(HELLO)
    assert not proxy.requests


async def test_a_proxy_that_hangs_up_is_a_passing_fault_that_hides_its_password(feishu):
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        proxy = f"http://user:proxy-password@127.0.0.1:{server.sockets[0].getsockname()[1]}"
        with pytest.raises(TryAgain, match=r"feishu\.proxy") as raised:
            await adapter_for(feishu, proxy=proxy).check()
    assert "proxy-password" not in "".join(traceback.format_exception(raised.value))


async def test_no_secret_reaches_even_a_debug_log(feishu, caplog):
    caplog.set_level(logging.DEBUG)
    adapter = adapter_for(feishu)
    async with listening(adapter):
        await adapter.send(HELLO)
    ours = "\n".join(record.getMessage() for record in caplog.records if record.name != "aiohttp.access")
    assert "/im/v1/messages" in ours
    assert not [secret for secret in (feishu.secret, feishu.ticket, *feishu.tokens) if secret in ours]
