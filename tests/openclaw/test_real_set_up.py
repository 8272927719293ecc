"""Arriving and leaving, with no bot of ours, on a gateway that has never had the plugin."""

import asyncio

import pytest

from relay.openclaw.plugin_install import plugin_installed
from tests.cli.keyboard import at_the_terminal
from tests.openclaw.gateway import Gateway
from tests.openclaw.telegram import AgentsTelegram

pytestmark = pytest.mark.openclaw


@pytest.fixture
def telegram():
    with AgentsTelegram() as telegram:
        yield telegram


@pytest.fixture
def gateway(program, telegram, tmp_path_factory):
    settings = {
        "channels": {"telegram": telegram.channel},
        "bindings": [{"agentId": "main", "match": {"channel": "telegram"}}],
    }
    with Gateway(program, tmp_path_factory.mktemp("openclaw"), **settings) as gateway:
        gateway.wait_until(telegram.polled.is_set)
        yield gateway


async def test_init_needs_no_new_bot_and_uninstall_costs_the_agent_no_memory(house, gateway, telegram, monkeypatch):
    for name, value in (gateway.environ | {"SAYONCE_HOME": str(house.home.path)}).items():
        monkeypatch.setenv(name, value)
    house.configure(telegram={}, openclaw={"home": gateway.home})
    theirs = "# Memory\n\nThe client likes tea.\n"
    await asyncio.to_thread(gateway.agent_writes, "main", theirs)

    async with at_the_terminal("init", patience=300) as owner:
        await owner.answers("Install the plugin", "y")
        for question in ("Add a bot?", "model.base_url", "Each night", "Each morning", "wiki"):
            await owner.answers(question)
        code = await owner.sees("/sayonce pair ")
        await asyncio.to_thread(gateway.wait_until, gateway.knows_the_relay)
        telegram.say(f"/sayonce pair {code}")
        await owner.sees("first correction")
        telegram.say("/remember be brief")
        await owner.sees("Send /brief here")
        telegram.say("/brief here")
        await owner.sees("Sent to openclaw:telegram:")
        assert await owner.exit_code() == 0

    (gateway.workspace("main") / "memory").mkdir(exist_ok=True)
    (gateway.workspace("main") / "memory/2026-04-06.md").write_text("## Decisions\n- Acme pays quarterly\n")
    house.run("run", "distill", "--date", "2026-04-06")
    assert "be brief" in gateway.memory("main").read_text()
    result = await asyncio.to_thread(house.run, "uninstall", "--yes")
    assert (result.exit_code, plugin_installed(gateway.openclaw)) == (0, False), result.output
    assert not (gateway.home / "sayonce").exists()
    await asyncio.to_thread(gateway.agent_edits, "main", "likes tea", "likes green tea")
    prompt = await asyncio.to_thread(gateway.turn, "main")
    assert [words for words in ("green tea", "Acme pays", "be brief", "sayonce:") if words in prompt] == [
        "green tea",
        "Acme pays",
    ]

    await asyncio.to_thread(gateway.install_plugin)
    assert (await asyncio.to_thread(house.run, "sync")).exit_code == 0
