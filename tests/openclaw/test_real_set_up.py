"""A Feishu user arrives and leaves, with no bot of ours, on a gateway that has never had the plugin."""

import asyncio
from datetime import datetime, timedelta

import pytest

from relay.agents.openclaw.plugin_install import plugin_installed
from tests.household import SHANGHAI
from tests.openclaw.feishu import PACKAGE, AgentsFeishu
from tests.openclaw.gateway import AGENTS, Gateway
from tests.sayonce.keyboard import at_the_terminal

pytestmark = pytest.mark.openclaw

RULE = r"只有 Scout 能发发票，合同先给 @法务 看，q3_report_v2.md 放在 C:\new\reports"


@pytest.fixture
def feishu(tmp_path):
    with AgentsFeishu(tmp_path) as feishu:
        yield feishu


@pytest.fixture
def gateway(program, feishu, tmp_path_factory):
    settings = {
        "channels": {"feishu": feishu.channel},
        "bindings": [{"agentId": "main", "match": {"channel": "feishu"}}],
    }
    folder = tmp_path_factory.mktemp("openclaw")
    with Gateway(program, folder, feishu.environ, {"name": "Scout"}, [PACKAGE], **settings) as gateway:
        gateway.wait_until(feishu.listening.is_set)
        yield gateway


async def test_init_needs_no_new_bot_and_uninstall_costs_the_agent_no_memory(house, gateway, feishu, monkeypatch):
    for name, value in (gateway.environ | {"SAYONCE_HOME": str(house.home.path)}).items():
        monkeypatch.setenv(name, value)
    house.configure(telegram={}, openclaw={"home": gateway.home})
    theirs = "# Memory\n\nThe client likes tea.\n"
    await asyncio.to_thread(gateway.agent_writes, "main", theirs)
    for agent in AGENTS:
        (gateway.workspace(agent) / "memory").mkdir(parents=True, exist_ok=True)
    for days in (0, 1):  # Midnight may pass meanwhile.
        day = datetime.now(SHANGHAI).date() - timedelta(days)
        (gateway.workspace("pm") / f"memory/{day}.md").write_text("- Done: shipped the installer\n")

    async def ask(text, **how):
        return await asyncio.to_thread(feishu.ask, text, **how)

    gateway.model.answer_bare("Say hello.", {"hello": "hello"})
    async with at_the_terminal("init", patience=300) as owner:
        await owner.answers("Install the plugin", "y")
        for question in ("Add a bot?", "Borrow your agents' models?"):
            await owner.answers(question)
        assert (await owner.sees("The model ")).endswith("answers.")
        for question in ("Each night", "Each morning", "wiki"):
            await owner.answers(question)
        code = await owner.sees("/sayonce pair ")
        assert "Paired" in (await ask(f"/sayonce pair {code}")).text
        await owner.sees("first correction")
        receipt = await ask(f"@Scout /remember {RULE}", in_group=True)
        assert receipt.text.startswith(f'✓ R1 is with all 7 agents.\n"{RULE}"\n')
        await owner.sees("Send /brief here")
        said = [await ask("@Scout /brief here", in_group=True), await asyncio.to_thread(feishu.answer)]
        assert "feishu" in (await owner.sees("Sent to ")).lower()
        assert await owner.exit_code() == 0

    assert {one.chat for one in (receipt, *said)} == {feishu.group}
    assert any("shipped the installer" in one.text for one in said)
    for agent in AGENTS:
        for file in ("AGENTS.md", "MEMORY.md"):
            assert f"- {RULE} (R1)\n" in (gateway.workspace(agent) / file).read_text()
    assert RULE in await asyncio.to_thread(gateway.group_turn, "patent")

    (gateway.workspace("main") / "memory/2026-04-06.md").write_text("## Decisions\n- Acme pays quarterly\n")
    entry = {"lines": [2], "kind": "decision", "text": "Acme pays quarterly"}
    gateway.model.answer_bare("Acme pays quarterly", {"items": [entry]})
    house.run("run", "distill", "--date", "2026-04-06")
    result = await asyncio.to_thread(house.run, "uninstall", "--yes")
    assert (result.exit_code, plugin_installed(gateway.openclaw)) == (0, False), result.output
    assert not (gateway.home / "sayonce").exists()
    await asyncio.to_thread(gateway.agent_edits, "main", "likes tea", "likes green tea")
    prompt = await asyncio.to_thread(gateway.turn, "main")
    assert [words for words in ("green tea", "Acme pays", RULE, "sayonce:") if words in prompt] == [
        "green tea",
        "Acme pays",
    ]

    await asyncio.to_thread(gateway.install_plugin)
    assert (await asyncio.to_thread(house.run, "sync")).exit_code == 0
