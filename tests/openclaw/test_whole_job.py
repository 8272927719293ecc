"""From a chat message to the prompt that a real OpenClaw sends its model."""

import asyncio

import pytest

from relay.openclaw.plugin import secret_path
from tests.household import eventually
from tests.platforms.telegram import LoopbackTelegram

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
    assert heard[1] == "✓ R1 is with all 7 agents."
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
