"""From a chat message to the prompt that a real OpenClaw sends its model."""

import asyncio

import pytest

from relay.agents.openclaw.plugin import secret_path
from tests.household import eventually
from tests.openclaw.gateway import edit_call
from tests.platforms.telegram import LoopbackTelegram
from tests.reliability.appender import appended_to, appending

pytestmark = pytest.mark.openclaw


@pytest.fixture
async def chat(house, gateway):
    async with LoopbackTelegram() as telegram:
        house.connect(telegram, openclaw={"home": gateway.home})
        async with house.serving(telegram):
            yield telegram


async def test_a_rule_is_in_every_kind_of_run_and_costs_no_agent_its_memory(house, gateway, chat):
    def before():
        gateway.agent_writes("algo", "# Memory\n\nThe client likes tea.\n")
        gateway.agent_writes("pm", "# Memory\n\nThe demo is on Friday.\n")
        with gateway.memory("pm").open("a") as file:
            file.write("A person added this line.\n")

    def after():
        for run in (gateway.turn, gateway.group_turn, gateway.cron_turn, gateway.subagent_turn):
            prompt = run("algo")
            assert "no emoji anywhere (R1)" in prompt
            assert ("I am job hunting" in prompt) == (run == gateway.turn)
        gateway.agent_edits("algo", "likes tea", "likes green tea")
        prompt = gateway.turn("algo")
        assert "The client likes green tea." in prompt
        assert "I am job hunting" in prompt
        prompt = gateway.turn("pm")
        assert "A person added this line." in prompt
        assert "I am job hunting" in prompt

    await asyncio.to_thread(before)
    await chat.say("/remember no emoji anywhere")
    heard = sorted([(await chat.next_sent()).text for _ in range(2)])
    assert heard[0].startswith("⚠ pm: MEMORY.md was changed outside OpenClaw")
    assert heard[1] == '✓ R1 is with all 7 agents.\n"no emoji anywhere"'
    assert "R2 is with all 7 agents" in (await chat.ask("/private I am job hunting")).text
    await asyncio.to_thread(after)
    assert chat.sent.empty()


async def test_memory_catches_up_by_itself_once_the_plugin_answers(gateway, chat):
    secret = secret_path(gateway.openclaw)
    aside = secret.rename(secret.with_name("aside"))
    try:
        receipt = (await chat.ask("/remember be brief")).text
        assert "R1 is in AGENTS.md for 7 agents" in receipt
        assert "MEMORY.md is pending" in receipt
        assert not gateway.memory("pm").exists()
    finally:
        aside.rename(secret)
    await eventually(lambda: gateway.memory("pm").exists())
    assert "be brief" in gateway.memory("pm").read_text()


async def test_neither_openclaws_tools_nor_a_shell_that_appends_lose_a_line_to_the_plugin(gateway, chat):
    await asyncio.to_thread(gateway.agent_writes, "algo", "# Memory\n\nEND\n")
    gateway.memory("pm").write_text("# Memory\n")
    edits = [edit_call("END", f"note {number}\nEND") for number in range(25)]
    turn, rules = asyncio.create_task(asyncio.to_thread(gateway.turn, "algo", calls=edits)), []
    with appending(gateway.memory("pm")) as lines:
        while not turn.done() or len(rules) < 10:
            rules.append(f"report {len(rules)} ends with a summary")
            await chat.say(f"/remember {rules[-1]}")
            await asyncio.sleep(0.2)
    await turn
    await eventually(lambda: all(rules[-1] in gateway.memory(agent).read_text() for agent in ("algo", "pm")))
    assert appended_to(gateway.memory("pm")) == lines
    assert "".join(f"note {number}\n" for number in range(25)) in await asyncio.to_thread(gateway.turn, "algo")
