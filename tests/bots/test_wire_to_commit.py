"""Seeded messages, odd in every way we can think of, from each platform's wire through its SDK into the database."""

import json
import logging
import random
import shutil

import pytest

from bots.discord.adapter import DiscordAdapter
from bots.feishu.adapter import FeishuAdapter
from bots.openclaw.inbound import PluginMessage, message_from
from bots.telegram.adapter import TelegramAdapter
from relay.base import UNEXPECTED
from relay.messaging.outbox import Outbox
from tests.household import AGENTS
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.inbox import listening
from tests.platforms.telegram import LoopbackTelegram

ADAPTERS = {"feishu": FeishuAdapter, "telegram": TelegramAdapter, "discord": DiscordAdapter}
STALE = {
    "groups": {"sales": ["kelly", "departed"], "gone": ["departed"], "a.*(": ["pm"], "İş": ["ops"]},
    "agents": {"departed": {"aliases": ["老王"]}, "ops": {"aliases": ["ß", "(", "ops+"]}},
    "briefing": {"to": ["telegram:-1"]},
}
OPENINGS = (
    *("", "", "/", "／", "/remember ", "记住：", "/private ", "/edit R1 ", "/scope R1 ", "/until R1 ", "/forget "),
    *("/rules ", "/why ", "/recall ", "/brief ", "/yes ", "/pair ", "/undo ", "/pin ", "from now on never ", "以后别"),
)
NAMES = ("sales", "gone", "departed", "老王", "MAİN", "maın", "\u212aelly", "ｐｍ", "小智", "İş", "a.*(", "ß", "ops+")
MARKS = (",", ", ", ": ", "：", "，", " ", "\n", "@", " @", " and ", "\n- ", "R1", "R²", "R٣", "9" * 30, "P1", "3d")
# Kept in a rule exactly as they are.
LETTERS = (
    *("İ", "ı", "ß", "ﬁ", "ǅ", "Σς", "e\u0301", "𠮷", "👩\u200d💻", "🇨🇳", "שלום", "ａ１", "½", "\u3000x", "中文"),
    *("C:\\new\\reports", "\\n", "\\1", "q3_report_v2.md", "*a*", "`b`", "<b>", "&amp;", "%s", "{0}", "$&", "'", '"'),
    *("Scout", "@kelly", "a@b.example", "<!--", "-->", "(R7)", "[x](y)", "||"),
)
UNSEEN = ("\x00", "\x1b[31m", "\u200b", "\u202e", "\ufeff", "\u2028", "\x85", "\r", "\t", "\ud83d", "\uffff")


def anything(chance):
    pieces = (chance.choice(chance.choice((NAMES, NAMES, MARKS, MARKS, LETTERS, UNSEEN))) for _ in range(6))
    return chance.choice(OPENINGS) + "".join([*pieces][: chance.randint(1, 6)])


@pytest.fixture(params=[LoopbackFeishu, LoopbackTelegram, LoopbackDiscord], ids=lambda server: server.name)
async def server(request):
    async with request.param() as platform:
        yield platform


@pytest.fixture
async def hear(house, server):
    """Says something on the platform, and returns our answer in that chat."""
    house.connect(server, **STALE)
    house.set_roster(*(agent for agent in AGENTS if agent != "patent"))
    shutil.rmtree(house.path("ross"))
    async with listening(ADAPTERS[server.name](**server.credentials())) as inbox:

        async def hear(text, **how):
            await server.say(text, **how)
            await server.say(end := "the end", in_group=True, sender=server.stranger, mention=True)
            answers = []
            while (message := await inbox.next_message()).text != end:
                answers += filter(None, [house.send(message)])
            return "".join(answer.plain() for answer in answers)

        yield hear


@pytest.mark.slow
async def test_no_message_blocks_the_next_and_the_owner_is_always_answered(house, server, hear, caplog):
    chance = random.Random(server.name)
    for _ in range(250):
        text, sender = anything(chance), chance.choice((server.owner, server.owner, server.stranger))
        in_group = chance.random() < 0.4
        how = {"sender": sender, "in_group": in_group, "mention": in_group and chance.random() < 0.5}
        how["quoting"] = anything(chance) if chance.random() < 0.2 else None
        rules = house.rules()
        answer = await hear(text, **how)
        assert UNEXPECTED.en not in answer, ascii((text, how))
        if sender == server.stranger:
            assert house.rules() == rules, ascii((text, how))
        elif not in_group:
            assert answer, ascii((text, how))
    assert "all 6 agents" in await hear("/remember the last one arrives")
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []


async def test_what_is_saved_and_shown_is_what_was_typed(house, server, hear):
    chance = random.Random(server.name)
    for number in range(30):
        words = f"case {number} says " + chance.choice(("", " ")).join(chance.sample(LETTERS, 4)) + " always"
        in_group, as_a_reply = chance.random() < 0.5, chance.random() < 0.3
        text = "/remember" if as_a_reply else chance.choice(("/remember ", "记住：")) + words
        receipt = await hear(text, in_group=in_group, mention=in_group, quoting=words if as_a_reply else None)
        assert (house.rules()[-1].text, house.rules()[-1].scope) == (words, ())
        assert " ".join(words.split()) in receipt


@pytest.mark.parametrize("text", ["sales, lunch is here", "gone, hello", "MAİN, hello", "@departed never do that"])
async def test_a_strangers_chatter_is_ignored(house, server, hear, text):
    assert await hear(text, in_group=True, sender=server.stranger) == ""
    with house.app.context.database.read() as db:
        assert Outbox(db).first_in_line(f"{server.name}:@{server.owner}") is None
    assert "R1 is with kelly" in await hear("/remember sales: quote in dollars")


@pytest.mark.slow
@pytest.mark.parametrize("channel", ["feishu", "telegram", "slack"])
def test_the_same_holds_for_what_comes_through_openclaw(house, channel, caplog):
    house.configure(openclaw={"home": house.openclaw, "allow": [f"{channel}:7"]}, **STALE)
    chance, names = random.Random(channel), {"edit", "scope", "undo", "why"}
    for number in range(150):
        command, sender = chance.choice(("", "remember", "sayonce", "rules")), chance.choice("778")
        text = anything(chance).encode(errors="replace").decode()  # The plugin sends whole characters.
        typed = f"/{command} {text}" if command else text
        said = {"channel": channel, "senderId": sender, "to": f"user:{sender}", "sessionKey": "agent:main:main"}
        said |= {"id": number, "at": house.now.timestamp() * 1000, "command": command, "text": text, "typed": typed}
        if channel == "feishu":
            said["originals"] = {"message": {"msg_type": "text", "body": {"content": json.dumps({"text": typed})}}}
        rules, message = house.rules(), message_from(PluginMessage.model_validate_json(json.dumps(said)), names)
        answer = message and house.send(message)
        if sender == "8":
            assert house.rules() == rules, ascii(typed)
        elif command:
            assert answer, ascii(typed)
    assert house.rules()
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []
