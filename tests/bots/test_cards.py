"""A briefing of seven busy agents, on each platform that has a bot."""

import pytest

from bots.discord.adapter import DiscordAdapter
from bots.feishu.adapter import FeishuAdapter
from bots.telegram.adapter import TelegramAdapter
from relay.base import Chat
from relay.chat.adapter import Outgoing
from relay.chat.reply import Button, Reply, Section
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import LoopbackTelegram

ADAPTERS = {LoopbackFeishu: FeishuAdapter, LoopbackTelegram: TelegramAdapter, LoopbackDiscord: DiscordAdapter}
BUTTONS = tuple(Button(f"Dismiss {number}", f"/dismiss {number}") for number in range(4))
ENGLISH = "✓ Moved daily_digest.py to the *new* host and told @kelly <ops> [2 h]"
CHINESE = "✓ 已把 daily_digest 迁到新主机，完成数据清洗和标注，并通知了负责人"


def briefing(line):
    sections = tuple(Section(f"agent_{number}", "\n".join([line] * 4)) for number in range(10))
    return Reply("23 runs, 1 failed", "Yesterday · Tue 7 Apr", sections, BUTTONS)


@pytest.fixture(params=ADAPTERS, ids=lambda server: server.name)
async def server(request):
    async with request.param() as platform:
        yield platform


@pytest.fixture
async def send(server):
    adapter = ADAPTERS[type(server)](**server.credentials())

    async def send(reply):
        assert adapter.fits(reply)
        await adapter.send(Outgoing(Chat(server.name, server.group), reply, "key"))
        return [server.sent.get_nowait() for _ in range(server.sent.qsize())]

    yield send
    await adapter.close()


def is_card(sent):
    return "embeds" in sent.raw or sent.raw.get("msg_type") == "interactive" or "parse_mode" in sent.raw.get("form", {})


@pytest.mark.parametrize(("line", "length"), [(ENGLISH, 2500), (CHINESE, 1500)], ids=["en", "zh"])
async def test_it_is_one_card(send, line, length):
    reply = briefing(line)
    assert len(reply.plain()) > length
    [sent] = await send(reply)
    assert sent.text.split() == reply.plain().split()
    assert (is_card(sent), len(sent.buttons), sent.pings) == (True, 4, False)


async def test_when_rejected_it_arrives_whole_as_plain_text(server, send):
    reply = briefing(ENGLISH)
    server.send_faults.append("bad_card")
    *earlier, last = parts = await send(reply)
    assert "\n\n".join(part.text for part in parts).startswith(reply.plain())
    assert not any(is_card(part) or part.pings for part in parts)
    assert not any(part.buttons for part in earlier)
    assert all(button.command in (last.buttons.values() or last.text) for button in BUTTONS)
