"""The machine wakes after its jobs were due, and the running relay makes them up."""

import threading
import time
from datetime import datetime

import pytest

from relay.base import Text
from relay.bus.scheduler import Timer
from relay.server import service
from relay.store.database import DatabaseUnavailable
from tests.household import SHANGHAI, eventually
from tests.models.stub import ModelStub
from tests.openclaw.stand_in import StandIn
from tests.platforms.telegram import LoopbackTelegram
from tests.upkeep.test_journal import DECIDED, EXTRACTED, TALK

pytestmark = pytest.mark.small_team

ON = {"enabled": True}


def at(day, hour):
    return datetime(2026, 4, day, hour, tzinfo=SHANGHAI)


def sleep_until(house, moment):
    for job in house.app.bus.jobs:
        Timer(house.app.context, job).tick()
    house.now = moment


@pytest.fixture
def ran(house, monkeypatch):
    """Each job with the days that it covered, as it ends. The journal takes longest."""
    house.configure(telegram={}, upkeep={"journal": ON, "distill": ON, "wiki": ON, "backup": ON})
    ended = []

    def run(name, days):
        time.sleep(0.1 if name == "journal" else 0)
        ended.append(" ".join([name, *(str(day.day) for day in days)]))

    monkeypatch.setattr(house.app.job_runner, "run", run)
    monkeypatch.setattr(house.app.briefing_service, "post", lambda _, day, slot: run("briefing", [day]) or True)
    return ended


@pytest.mark.parametrize(
    ("woke", "order"),
    [
        (at(8, 9), "journal 7, backup 7, briefing 7, distill 7, wiki 7"),
        (at(8, 16), "journal 7, backup 7, briefing 7, distill 7, wiki 7"),
        (at(8, 22), "journal 7, backup 7, distill 7, wiki 7"),
        (at(10, 7), "journal 7, distill 7, journal 8, distill 8, wiki 8, journal 9, backup 9, briefing 9"),
    ],
)
async def test_missed_jobs_run_in_the_order_of_their_times(house, ran, woke, order):
    sleep_until(house, woke)
    async with house.serving():
        await eventually(lambda: len(ran) > order.count(","))
    assert ", ".join(ran) == order


def test_a_week_is_made_up_at_most_with_one_run_for_each_past_day(house, monkeypatch):
    house.configure(upkeep={"journal": ON | {"schedule": "0 * * * *"}})
    covered = []
    monkeypatch.setattr(house.app.job_runner, "run", lambda name, days: covered.append(days[-1].day))
    sleep_until(house, at(30, 9))
    covered.clear()
    while Timer(house.app.context, house.app.bus.jobs[1]).tick():
        pass
    assert covered == [*range(24, 31), 30]


async def test_an_outage_does_not_change_the_order(house, ran, monkeypatch):
    run, faults = house.app.job_runner.run, [DatabaseUnavailable(Text.verbatim("locked"))] * 2

    def run_after_faults(name, days):
        if faults:
            raise faults.pop()
        run(name, days)

    monkeypatch.setattr(service, "_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(house.app.job_runner, "run", run_after_faults)
    sleep_until(house, at(8, 7))
    async with house.serving():
        await eventually(lambda: len(ran) == 3)
    assert ran == ["journal 7", "backup 7", "briefing 7"]


async def test_a_job_that_hangs_holds_the_briefing_up_only_so_long(house, ran, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(service, "_JOB_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(house.app.job_runner, "run", lambda name, days: released.wait(60))
    sleep_until(house, at(8, 7))
    async with house.serving():
        try:
            await eventually(lambda: ran == ["briefing 7"])
        finally:
            released.set()


@pytest.mark.slow
async def test_that_days_talk_reaches_the_briefing_and_the_distillation(house, monkeypatch):
    openclaw = StandIn(house.root / "stand-in")
    openclaw.install(monkeypatch)
    openclaw.converse("pm", *TALK)
    async with LoopbackTelegram() as telegram:
        with ModelStub(EXTRACTED) as model:
            jobs = {"journal": ON | {"model": {"base_url": model.url, "name": "stub"}}, "distill": ON}
            house.connect(telegram, upkeep=jobs, briefing={"to": [f"telegram:{telegram.owner}"]})
            sleep_until(house, at(8, 9))
            async with house.serving(telegram):
                assert DECIDED in (await telegram.next_sent()).text
                await eventually(lambda: DECIDED in house.read("pm", "MEMORY.md"))
