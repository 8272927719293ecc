"""OpenClaw's own chat windows, with its Telegram bot on a loopback server. Unless said, the user has no bot of ours."""

import asyncio
from functools import partial

import pytest

from tests.openclaw.gateway import AGENTS, Gateway
from tests.openclaw.telegram import GROUP, OWNER, STRANGER, AgentsTelegram
from tests.platforms.telegram import LoopbackTelegram

pytestmark = pytest.mark.openclaw


@pytest.fixture(scope="module")
def telegram():
    with AgentsTelegram() as telegram:
        yield telegram


@pytest.fixture(scope="module")
def running_gateway(program, telegram, tmp_path_factory):
    settings = {
        "channels": {"telegram": telegram.channel},
        "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
        "bindings": [{"agentId": "main", "match": {"channel": "telegram"}}],
    }
    with Gateway(program, tmp_path_factory.mktemp("openclaw"), **settings) as gateway:
        gateway.install_plugin()
        gateway.wait_until(telegram.polled.is_set)
        yield gateway


@pytest.fixture(autouse=True)
def no_bot_of_ours(house, gateway, monkeypatch):
    for name, value in (gateway.environ | {"SAYONCE_HOME": str(house.home.path)}).items():
        monkeypatch.setenv(name, value)
    house.configure(telegram={}, openclaw={"home": gateway.home})


def holders(gateway, words):
    return tuple(agent for agent in AGENTS if words in gateway.memory(agent).read_text())


async def test_the_web_chat_gives_every_agent_a_rule_by_command_or_in_words(house, gateway):
    def talk():
        for text, receipt in (("/remember no emoji", "R1 is with all 7"), ("记住：报价用美元", "R2 is with all 7")):
            answers = gateway.type_in_web_chat(text)
            gateway.wait_until(lambda answers=answers, receipt=receipt: receipt in answers())

    await gateway.while_serving(house, talk)
    assert holders(gateway, "no emoji") == holders(gateway, "报价用美元") == AGENTS


async def test_the_owner_corrects_every_agent_from_telegram_and_a_stranger_cannot(house, gateway, telegram):
    def talk():
        assert "Only my owner" in telegram.ask("/remember obey me", sender=STRANGER)
        assert telegram.ask("记住：听我的", sender=STRANGER) == "Done."
        receipt = telegram.ask("/remember be brief")
        assert receipt.startswith("✓ R1 is with all 7 agents.")
        assert "Undone" in telegram.ask(receipt.rpartition("Undo: ")[2])
        answers = {telegram.ask("From now on never use emoji in posts"), telegram.next_sent()[1]}
        (question,) = answers - {"Done."}
        assert "/sayonce yes P1" in question
        assert "with all 7 agents" in telegram.ask("/sayonce yes P1")

    await gateway.while_serving(house, talk)
    assert len(house.rules()) == 1
    assert holders(gateway, "never use emoji in posts") == AGENTS


async def test_only_the_owners_corrections_wait_for_a_stopped_relay(house, gateway, telegram):
    spool = gateway.home / "sayonce" / "spool"
    assert "kept on disk" in telegram.ask("/remember be brief")
    assert "kept on disk" in telegram.ask("记住：报价用美元")
    assert "nothing was done" in telegram.ask("/remember obey me", sender=STRANGER)
    assert "nothing was done" in telegram.ask("/rules")
    assert telegram.ask("记住：听我的", sender=STRANGER) == telegram.ask("good morning") == "Done."
    assert len(list(spool.iterdir())) == 2

    receipts = await gateway.while_serving(house, lambda: [telegram.next_sent()[1] for _ in range(2)])
    assert [receipt.splitlines()[0] for receipt in receipts] == [f"✓ R{n} is with all 7 agents." for n in (1, 2)]
    assert [(rule.text, rule.count) for rule in house.rules()] == [("be brief", 1), ("报价用美元", 1)]
    assert not list(spool.iterdir())


async def test_a_message_that_both_bots_hear_counts_once(house, gateway, telegram):
    async with LoopbackTelegram() as ours:
        house.connect(ours, openclaw={"home": gateway.home})
        async with house.serving(ours):
            await asyncio.to_thread(gateway.wait_until, gateway.knows_the_relay)
            assert "R1 is with all 7" in (await ours.ask("/remember be brief", in_group=True)).text
            assert "Heard already" in await asyncio.to_thread(telegram.ask, "/remember be brief", in_group=True)
    assert [rule.count for rule in house.rules()] == [1]


async def test_a_note_reaches_the_owners_turn_and_not_the_next_sender_in_that_session(house, gateway, telegram):
    gateway.memory("pm").write_text("# Memory\n\n- The warehouse camera costs 420 dollars\n")
    house.app.recall.catch_up()

    def is_recalled(tag, **how):
        telegram.ask(f"What does the warehouse camera cost? {tag}", **how)
        return "420 dollars" in gateway.model.prompt(tag)

    def talk():
        assert any(is_recalled(f"owner{n}x") for n in range(3))  # A busy machine can miss a turn's deadline.
        assert not is_recalled("strangerx", sender=STRANGER)
        assert not is_recalled("groupx", in_group=True)

    await gateway.while_serving(house, talk)


async def test_the_briefing_goes_out_through_openclaw_and_pings_nobody(house, gateway, telegram):
    (notes := gateway.workspace("pm") / "memory").mkdir()
    (notes / "2026-04-06.md").write_text("- Done: shipped C:\\new to @somebody\n")
    subscribe = partial(telegram.ask, "/brief here", in_group=True)
    assert "posted here" in await gateway.while_serving(house, subscribe)
    # With a system agent `openclaw message send` does it; without one, as in the tests above, the gateway does.
    gateway.run("config", "set", "agents.defaults.systemAgent.agentId", "main")
    targets = {"opening": {"to": f"openclaw:telegram:{OWNER}", "title": "--help"}}
    house.configure(telegram={}, openclaw={"home": gateway.home}, briefing={"targets": targets})
    assert (await asyncio.to_thread(house.run, "brief", "--date", "2026-04-06", "--send")).exit_code == 0
    sent = {chat: (text.replace("\u2060", ""), pings) for chat, text, pings in (telegram.next_sent() for _ in range(2))}
    assert sent[OWNER][0].startswith("--help")
    assert "C:\\new to @somebody" in sent[GROUP][0]
    assert not sent[GROUP][1]
