"""The briefing on every kind of target, each of which enforces its platform's limits."""

import asyncio

import pytest

from tests.briefing.busy_team import busy_note
from tests.household import AGENTS, eventually
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import LoopbackTelegram
from tests.platforms.webhooks import LoopbackFeishuHook, LoopbackWeCom

pytestmark = pytest.mark.slow

BOTS, HOOKS = (LoopbackFeishu, LoopbackTelegram, LoopbackDiscord), (LoopbackWeCom, LoopbackFeishuHook)


@pytest.fixture(params=BOTS + HOOKS, ids=lambda server: server.__name__)
async def target(request, house):
    async with request.param() as server:
        if request.param in HOOKS:
            house.connect(briefing={"targets": {"team": {"webhook": server.hook_url}}})
        else:
            house.connect(server, briefing={"to": [f"{server.name}:{server.group}"]})
        yield server


async def posted(house, server):
    result = await asyncio.to_thread(house.run, "brief", "--date", "2026-04-06", "--send")
    assert result.exit_code == 0, result.stderr
    return [server.sent.get_nowait() for _ in range(server.sent.qsize())]


@pytest.mark.parametrize("chinese", [False, True])
async def test_seven_busy_agents_fit_one_message(house, target, chinese):
    for agent in AGENTS:
        house.write(agent, "memory/2026-04-06.md", busy_note(agent, chinese))
    (message,) = await posted(house, target)
    assert message.text.count("✓") == 2 * len(AGENTS)


async def test_seventy_agents_get_through_whole(house, target):
    team = [f"agent{number}" for number in range(70)]
    house.set_roster(*team)
    for agent in team:
        done = "".join(f"- 完成了第{step}批{'数据清洗和标注' * 8} {agent}号\n" for step in "一二三")
        house.write(agent, "memory/2026-04-06.md", f"## 今日完成\n{done}")
    lines = [line for part in await posted(house, target) for line in part.text.split("\n")]
    assert [line for line in lines if line in team] == team
    # Two whole lines are an agent's share of the message.
    assert [line.rpartition(" ")[2] for line in lines if line.startswith("✓")] == [
        f"{agent}号" for agent in team for _ in range(2)
    ]


@pytest.mark.parametrize("faults", [[], ["bad_card"]])
async def test_notes_ping_nobody_as_a_card_or_as_the_plain_text_that_replaces_a_rejected_one(house, target, faults):
    house.write(
        "pm", "memory/2026-04-06.md", '## Done\n- Told @everyone and <@all> and <at user_id="all"></at> the news\n'
    )
    target.send_faults += faults
    (message,) = await posted(house, target)
    assert ("the news" in message.text, message.pings, target.send_faults) == (True, False, [])


async def test_a_target_that_fails_for_good_is_reported_to_the_owner_the_other_targets_and_status(house):
    async with LoopbackTelegram() as telegram, LoopbackWeCom() as wecom:
        targets = {"team": {"webhook": wecom.hook_url + "deleted"}}
        house.connect(telegram, briefing={"to": [f"telegram:{telegram.group}"], "targets": targets})
        async with house.serving(telegram):
            await eventually(lambda: "connected" in house.status())
            house.wait(hours=20)
            first_day = {sent.chat: sent.text for sent in [await telegram.next_sent() for _ in range(2)]}
            house.wait(days=1)
            second_day = await telegram.next_sent()
    assert "did not reach wecom:team" in first_day[telegram.owner]
    assert "not reaching wecom:team" in second_day.text
    assert "Gave up on wecom:team" in house.status()
    assert wecom.key not in str(first_day) + second_day.text + house.status()
