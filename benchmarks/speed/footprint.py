"""What `serve` costs while nothing happens, and whether that grows with use."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager

from benchmarks.speed.stage import Row, cpu_seconds, serving, until_quiet
from benchmarks.team import household
from relay.rules.book import RuleBook
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import LoopbackTelegram

WITHOUT_FEISHU = (LoopbackTelegram, LoopbackDiscord)
ALL_THREE = (*WITHOUT_FEISHU, LoopbackFeishu)
BATCH = 250
CHATTER = ("the build for customer {} went out at noon", "客户 {} 的演示改到周五了", "has anyone seen invoice {}?")


@asynccontextmanager
async def in_use(kinds):
    """A `serve` that has taken a rule on each platform, and so has loaded all that it needs."""
    with household() as house:
        async with AsyncExitStack() as stack:
            platforms = [await stack.enter_async_context(kind()) for kind in kinds]
            serve = await stack.enter_async_context(serving(house, *platforms))
            for platform in platforms:
                assert "with all 7 agents" in (await platform.ask(f"/remember sign {platform.name} posts")).text
            await until_quiet(serve)
            yield house, serve, platforms


def megabytes(process):
    return process.memory_info().rss / 1e6


async def idle(options):
    for name, kinds, most, share in (
        ("without Feishu", WITHOUT_FEISHU, 105, 0.4),
        ("with all three", ALL_THREE, 250, 0.5),
    ):
        async with in_use(kinds) as (_, serve, _):
            before, started = cpu_seconds(serve), time.perf_counter()
            await asyncio.sleep(options.sized(60))
            used, seconds = cpu_seconds(serve) - before, time.perf_counter() - started
            yield Row(f"Idle {name}, share of a core", 100 * used / seconds, share, "%", f"over {seconds:.0f} s")
            yield Row(f"Idle {name}, resident memory", megabytes(serve), most, " MB", "")


async def say_a_batch(house, platform, batch):
    """Talk in the group, of which one message in ten is a correction. Returns once the last has been stored."""
    for number in range(batch * BATCH, (batch + 1) * BATCH - 1):
        if number % 10:
            await platform.say(CHATTER[number % len(CHATTER)].format(number), in_group=True)
        else:
            await platform.say(f"/remember reports of kind {number % 2_000} need a summary", in_group=True)
    await platform.say(f"/edit R1 sign posts with batch {batch}.", in_group=True, mention=True)
    async with asyncio.timeout(120):
        while f"batch {batch}." not in first_rule(house):
            await asyncio.sleep(0.02)


def first_rule(house):
    with house.app.context.database.read() as db:
        return RuleBook(db).get(1).text


async def flatness(options):
    batches = options.sized(100_000 // BATCH)
    marks, sizes = (batches // 5, batches), []
    async with in_use(ALL_THREE) as (house, serve, platforms):
        for batch in range(batches):
            await say_a_batch(house, platforms[batch % len(platforms)], batch)
            if batch + 1 in marks:
                await asyncio.sleep(3)  # For the periodic tasks.
                sizes.append(megabytes(serve))
    early, late = sizes
    detail = f"{early:.1f} MB after {marks[0] * BATCH:,}, then {late:.1f} MB"
    yield Row(f"Memory over {batches * BATCH:,} messages", late / early, 1.05, "×", detail)
