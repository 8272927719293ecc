"""Delivery while the relay has everything else to do, against delivery while it has nothing."""

import asyncio
import time
from itertools import cycle
from statistics import median, quantiles

from benchmarks.speed.delivery import OWNERS, moment_written
from benchmarks.speed.scale import team_with_notes
from benchmarks.speed.stage import Row, serving
from benchmarks.team import household
from relay.files.signature import signature
from tests.household import AGENTS, FILES, eventually
from tests.models.stub import HANG, ModelStub
from tests.platforms.telegram import LoopbackTelegram

EVERY_SECOND = "* * * * * *"


async def times_to_files(house, chat, rounds, before_each=lambda: None):
    files, times = [house.path(agent, file) for agent in AGENTS for file in FILES], []
    for number, owner in zip(range(rounds + 2), cycle(OWNERS)):
        before_each()
        await asyncio.sleep(0.25)
        written = asyncio.create_task(asyncio.to_thread(moment_written, {file: signature(file) for file in files}))
        await asyncio.sleep(0.005)
        started = time.perf_counter()
        await chat.say(f"/remember every report ends with line {number}", sender=owner)
        times.append(await written - started)
    return times[2:]  # The first ones load modules.


async def busy(options):
    rounds = options.sized(100)
    with household() as house:
        async with LoopbackTelegram() as chat, serving(house, chat, owners=OWNERS):
            quiet = await times_to_files(house, chat, rounds)
    with team_with_notes(AGENTS, options.sized(1_100), 10_000) as (house, _), ModelStub() as model:
        model.answers += [HANG] * 10_000
        index, marks, backups = house.home.path / "recall.db", house.home.path / "backup/sayonce.git/marks.json", []

        def make_backup_read_everything():
            backups.append(marks.exists())
            marks.unlink(missing_ok=True)

        settings = {"model": {"base_url": model.url, "name": "m"}, "upkeep": {"backup": {"schedule": EVERY_SECOND}}}
        async with LoopbackTelegram() as chat, serving(house, chat, owners=OWNERS, wait=False, **settings):
            await eventually(index.exists)
            await chat.say("/brief")
            await eventually(lambda: model.requests)
            times = await times_to_files(house, chat, rounds, make_backup_read_everything)
            size = signature(index.with_name("recall.db-wal"))
            await eventually(lambda: signature(index.with_name("recall.db-wal")) != size)  # It was still indexing.
            await eventually(lambda: any(backups) or marks.exists(), 120)
    usual, slowest = median(quiet), quantiles(times, n=20)[-1]
    detail = f"{slowest * 1e3:.0f} ms, median {median(times) * 1e3:.0f} ms, quiet {usual * 1e3:.1f} ms"
    yield Row("The same while busy, 95th percentile", slowest / usual, 5, "×", detail)
