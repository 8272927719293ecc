import asyncio
import signal
import threading
from datetime import date

import pytest

from relay.server import service
from tests.household import AGENTS, eventually
from tests.models.stub import HANG, ModelStub
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import log_of, serve_process

# More than asyncio's own threads on any machine.
GROUPS = [f"telegram:-{number}" for number in range(1000, 1040)]


async def test_a_rule_is_written_and_answered_while_every_briefing_waits_for_a_hung_model(house):
    house.write("algo", "memory/2026-04-06.md", "- Shipped the RC1 installer\n- Fixed the login timeout\n")
    async with LoopbackTelegram() as telegram:
        with ModelStub(*[HANG] * 100) as model:
            house.connect(telegram, model={"base_url": model.url, "name": "m", "timeout": 240}, briefing={"to": GROUPS})
            house.app.briefing_service.post("today", date(2026, 4, 6))
            async with house.serving(telegram):
                await eventually(lambda: model.requests)
                receipt = await telegram.ask("/remember be brief")
                assert receipt.text.startswith("✓ R1 is with all 7 agents")
                assert house.holders("be brief", "MEMORY.md") == list(AGENTS)
                assert (len(model.requests), telegram.sent.empty()) == (1, True)


async def test_the_copies_of_a_model_task_run_only_while_the_first_is_busy(house, monkeypatch):
    monkeypatch.setattr(service, "_MODEL_TASK_SECONDS", 60)
    monkeypatch.setattr(service, "_BUSY_SECONDS", 1)
    runs, finish = [], threading.Event()

    def slow():
        runs.append("slow")
        finish.wait(30)

    house.configure(telegram={})
    house.app.bus.model_tasks = [lambda: runs.append("quick"), slow] * 3
    async with house.serving():
        await eventually(lambda: runs.count("slow") == 3)
        finish.set()
    assert runs.count("quick") == 1


@pytest.mark.slow
async def test_a_second_signal_does_not_cut_short_the_wait_for_slow_work(house):
    house.write("algo", "memory/2026-04-06.md", "- Shipped the RC1 installer\n- Fixed the login timeout\n")
    async with LoopbackTelegram() as telegram:
        with ModelStub(HANG) as model:
            house.connect(
                telegram, model={"base_url": model.url, "name": "m", "timeout": 240}, briefing={"to": GROUPS[:1]}
            )
            house.app.briefing_service.post("today", date(2026, 4, 6))
            with serve_process(house) as serve:
                await eventually(lambda: model.requests)
                serve.send_signal(signal.SIGTERM)
                await eventually(lambda: "Stopped." in log_of(house))
                await asyncio.sleep(0.5)
                serve.send_signal(signal.SIGTERM)
                assert await asyncio.to_thread(serve.wait) == 0
