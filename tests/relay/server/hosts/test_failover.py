import asyncio
import signal
from contextlib import AsyncExitStack

import pytest

from tests.household import eventually
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import log_of, serve_process

PROMISED_SECONDS = 10


@pytest.mark.slow
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "asleep"])
async def test_another_host_takes_over_the_bots_and_nothing_is_lost_or_doubled(laptop, server, postgres, blow):
    async with AsyncExitStack() as stack:
        kinds = (LoopbackTelegram, LoopbackDiscord, LoopbackFeishu)
        platforms = [await stack.enter_async_context(kind()) for kind in kinds]
        for house in (laptop, server):
            house.connect(*platforms, database_url=postgres)
        first = stack.enter_context(serve_process(laptop))
        for platform in platforms:
            await platform.until_listening()
        stack.enter_context(serve_process(server))
        await eventually(lambda: laptop.status().count("is serving") == 2)
        for platform in platforms:
            assert "all 9 agents" in (await platform.ask(f"/remember sign {platform.name} posts")).text
        await eventually(lambda: "waiting to be sent" not in laptop.status())

        first.send_signal(blow)
        for platform in platforms:
            with platform.unheard():
                await platform.say(f"/remember keep {platform.name} replies short")
        async with asyncio.timeout(PROMISED_SECONDS):
            await eventually(lambda: log_of(server).count("This host now runs") == len(platforms))
        for platform in platforms:
            assert "laptop is off" in (await platform.next_sent()).text

        if blow == signal.SIGSTOP:
            first.send_signal(signal.SIGCONT)
        else:
            stack.enter_context(serve_process(laptop))
        await eventually(lambda: "9 of 9 agents up to date" in laptop.status())
        await eventually(lambda: "laptop is serving (this one; 7 agents)" in laptop.status())
        for platform in platforms:
            assert "all 9 agents" in (await platform.ask(f"/remember date {platform.name} reports")).text
            assert platform.sent.empty()
    assert [rule.count for rule in laptop.rules()] == [1] * 9
    assert "Traceback" not in log_of(laptop) + log_of(server)
