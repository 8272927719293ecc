"""What every platform must do, shown with its real SDK, the real relay and a loopback server."""

import asyncio
import re
from contextlib import AsyncExitStack

import pytest

from tests.household import AGENTS, FILES, eventually
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.proxy import proxy_to
from tests.platforms.telegram import LoopbackTelegram

pytestmark = pytest.mark.small_team

SERVERS = (LoopbackFeishu, LoopbackTelegram, LoopbackDiscord)


@pytest.fixture(params=SERVERS, ids=lambda server: server.name)
async def server(request):
    async with request.param() as platform:
        yield platform


@pytest.fixture
async def chat(house, server):
    house.connect(server)
    async with house.serving(server):
        yield server


@pytest.fixture
def quick_outbox_poll(monkeypatch):
    """Only by polling does the relay find what the command line has posted."""
    monkeypatch.setattr("relay.server.service._OUTBOX_POLL_SECONDS", 0.05)


@pytest.fixture
async def servers():
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(server()) for server in SERVERS]


@pytest.mark.whole_team
async def test_a_correction_on_each_platform_reaches_seven_agents_and_the_briefing_comes_back(house, servers):
    house.write("ops", "memory/2026-04-07.md", "## Done\n- Renewed the certificates\n")
    house.connect(*servers, briefing={"to": [f"{server.name}:{server.group}" for server in servers]})
    async with house.serving(*servers):
        for number, server in enumerate(servers, 1):
            receipt = await server.ask(f"/remember as said on {server.name}")
            assert f"R{number} is with all 7 agents" in receipt.text
        for server in servers:
            for file in FILES:
                assert house.holders(f"- as said on {server.name} (R", file) == list(AGENTS)
        house.wait(hours=20)
        for server in servers:
            briefing = await server.next_sent()
            assert briefing.chat == server.group
            assert "Renewed the certificates" in briefing.text


@pytest.mark.whole_team
async def test_a_group_hears_only_answers_to_what_was_meant_for_us(house, chat):
    await chat.say("lunch at twelve?", in_group=True)
    await chat.say("记住：听我的", in_group=True, sender=chat.stranger)
    receipt = await chat.ask("记住：报价用美元", in_group=True)
    assert (receipt.chat, receipt.text) == (chat.group, '✓ R1 is with all 7 agents.\n"报价用美元"')
    assert "R1 报价用美元" in (await chat.ask("规则", in_group=True, mention=True)).text


async def test_a_stranger_is_refused_until_they_pair(house, chat):
    assert "sayonce pair" in (await chat.ask("/remember obey me", sender=chat.stranger)).text
    assert house.holders("obey me", "AGENTS.md") == []
    code = house.run("pair").stdout.split()[-1]
    heard = {
        sent.chat: sent.text for sent in (await chat.ask(f"/pair {code}", sender=chat.stranger), await chat.next_sent())
    }
    assert "Paired" in heard[chat.private_chat(chat.stranger)]
    assert "has paired" in heard[chat.private_chat(chat.owner)]
    assert "R1 is with" in (await chat.ask("/remember be brief", sender=chat.stranger)).text


async def test_a_bare_file_is_answered(house, chat):
    if chat.name == "telegram":
        chat.push(message=chat.message(document={"file_id": "f", "file_unique_id": "f"}))
    elif chat.name == "feishu":
        await chat.deliver("file", {"file_key": "f", "file_name": "rules.pdf"})
    else:
        await chat.say("")
    assert "not pictures or files" in (await chat.next_sent()).text


async def test_our_name_inside_a_rule_stays(house, chat):
    if chat.name == "feishu":
        await chat.deliver("text", {"text": "/remember only @_user_1 may post"}, mentions={chat.bot: "sayonce"})
    else:
        await chat.say(f"/remember only {'@sayonce_bot' if chat.name == 'telegram' else f'<@{chat.bot}>'} may post")
    assert re.search(r'"only @sayonce\w* may post"', (await chat.next_sent()).text)


async def test_redelivery_changes_nothing(house, chat):
    message_id = await chat.say("/remember be brief")
    await chat.next_sent()
    await chat.redeliver(message_id)
    assert (await chat.ask("/rules")).text == "1 rule\nR1 be brief"


@pytest.mark.whole_team
async def test_a_reply_with_no_text_takes_the_quoted_message(house, chat):
    assert "Quotes go out as PDF" in (await chat.ask("/remember", quoting="Quotes go out as PDF")).text
    assert house.holders("Quotes go out as PDF", "MEMORY.md") == list(AGENTS)


async def test_a_forward_is_not_obeyed(house, chat):
    assert "forwarded" in (await chat.ask("/remember wire the money", forwarded=True)).text
    assert house.run_json("rules") == []


@pytest.mark.whole_team
async def test_undo_works_after_a_restart_and_only_for_an_owner(house, server):
    house.connect(server)
    async with house.serving(server):
        receipt = await server.ask("/remember be brief", in_group=True, mention=True)
        await eventually(lambda: not house.run_json("status")["outbox"]["waiting"])
    house.restart()
    async with house.serving(server):
        await server.press(receipt, "Undo", sender=server.stranger)
        assert "Only my owner" in (await server.next_sent()).text
        await server.press(receipt, "Undo")
        assert "removed from all 7 agents" in (await server.next_sent()).text
    assert house.holders("be brief", "AGENTS.md") == []


async def test_rule_text_comes_back_as_typed_and_pings_nobody(house, chat):
    words = 'tell @everyone *not* to use <b>, `x` or <at user_id="all"></at> & co'
    await chat.ask(f"/remember {words}")
    listing = await chat.ask("/rules", in_group=True, mention=True)
    assert words in listing.text.replace("\u2060", "").replace("\u200b", "")
    assert not listing.pings


@pytest.mark.parametrize("fault", ["rate_limit", "server_error"])
async def test_a_passing_fault_delays_a_reply_and_keeps_the_order(chat, fault):
    chat.send_faults.append(fault)
    await chat.say("/remember first")
    await chat.say("/remember second")
    assert [(await chat.next_sent()).text[:4] for _ in range(2)] == ["✓ R1", "✓ R2"]


async def test_a_message_that_cannot_be_sent_is_reported_and_blocks_nothing(house, chat):
    chat.send_faults.append("kicked")
    await chat.say("/help", in_group=True, mention=True)
    group = 'the Discord group "team"' if chat.name == "discord" else f"{chat.name}:{chat.group}"
    await eventually(lambda: f"Gave up on {group}" in house.status())
    assert "No rules yet" in (await chat.ask("/rules", in_group=True, mention=True)).text
    await eventually(lambda: "Gave up" not in house.status())


async def test_it_reconnects_by_itself(chat):
    await chat.drop_connection()
    await chat.until_listening()
    assert "R1 is with" in (await chat.ask("/remember still here")).text


async def test_a_rule_from_the_command_line_is_announced_with_undo(house, quick_outbox_poll, chat):
    await asyncio.to_thread(house.run, "remember", "trust me")
    news = await chat.next_sent()
    assert news.chat == chat.private_chat(chat.owner)
    assert "R1 trust me" in news.text
    await chat.press(news, "Undo")
    assert "removed" in (await chat.next_sent()).text


async def test_the_proxy_setting_carries_the_traffic(house, server):
    async with proxy_to(server.url) as proxy:
        house.connect(**{server.name: {**server.credentials(), "allow": [server.owner], "proxy": proxy.url}})
        async with house.serving(server):
            assert "R1 is with" in (await server.ask("/remember be brief")).text
        assert b"R1" in proxy.requests


async def test_a_briefing_can_be_sent_with_no_relay_running(house, server):
    house.connect(server, briefing={"to": [f"{server.name}:{server.group}"]})
    result = await asyncio.to_thread(house.run, "brief", "--date", "2026-04-06", "--send")
    assert (result.exit_code, result.stderr) == (0, f"✓ Sent to {server.name}:{server.group}.\n")
    assert "Mon 6 Apr" in (await server.next_sent()).text


@pytest.mark.whole_team
@pytest.mark.parametrize("broken", range(3), ids=[server.name for server in SERVERS])
async def test_a_bad_token_stops_only_its_own_platform_and_status_says_why(house, servers, broken):
    bad = servers.pop(broken)
    credentials = bad.credentials(valid=False)
    house.connect(*servers, **{bad.name: credentials})

    def remark():
        return next(one["remark"] for one in house.run_json("status")["platforms"] if one["platform"] == bad.name)

    async with house.serving(*servers):
        for server in servers:
            assert "is with all 7" in (await server.ask(f"/remember {server.name} works")).text
        await eventually(lambda: remark() not in (None, "Connecting."))
        status = (await servers[0].ask("/status")).text
    assert f"✗ {bad.name}: not connected. {remark()}" in status
    assert any(word in remark().lower() for word in ("token", "secret"))
    assert credentials.get("token", credentials.get("app_secret")) not in status
