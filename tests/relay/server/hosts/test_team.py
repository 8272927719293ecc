import asyncio

import pytest
from sqlalchemy import select, text

from relay.store.advisory import SERVING_LOCK
from relay.store.hosts import forget_host
from relay.store.tables.jobs import jobs
from tests.household import FILES, eventually
from tests.platforms.telegram import LoopbackTelegram


@pytest.fixture
async def telegram(laptop, server, postgres):
    async with LoopbackTelegram() as telegram:
        for house in (laptop, server):
            house.connect(telegram, database_url=postgres, briefing={"to": [f"telegram:{telegram.group}"]})
            house.app.context.team.refresh()
        yield telegram


async def until_both_serve(house):
    await eventually(lambda: house.status().count("is serving") == 2)


async def test_a_rule_reaches_both_hosts_and_one_receipt_covers_them(laptop, server, telegram):
    async with laptop.serving(telegram), server.serving():
        await until_both_serve(laptop)
        assert (await telegram.ask("/remember be brief")).text == '✓ R1 is with all 9 agents.\n"be brief"'
        assert all("be brief" in server.read("crawler", file) for file in FILES)
        assert (
            await telegram.ask("/remember crawler: respect robots.txt")
        ).text == '✓ R2 is with crawler.\n"respect robots.txt"'
        assert (
            await telegram.ask("/remember main: sign posts")
        ).text == '✓ R3 is with main@laptop, main@server.\n"sign posts"'
        given = await asyncio.to_thread(server.run, "remember", "quote in dollars")
        assert given.stdout.startswith("✓ R4 is with all 9 agents.")
        assert "quote in dollars" in (await telegram.next_sent()).text
        assert "laptop is serving (7 agents; runs telegram)" in server.status()
    assert laptop.holders("robots.txt", "AGENTS.md") == []
    assert telegram.sent.empty()


async def test_a_host_that_was_off_is_named_and_catches_up(laptop, server, telegram):
    async with laptop.serving(telegram):
        receipt = (await telegram.ask("/remember be brief")).text
        assert receipt.startswith('✓ R1 is with 7 of 9 agents.\n"be brief"\nmain@server, crawler: server is off')
        async with server.serving():
            await eventually(lambda: "9 of 9 agents up to date" in laptop.status())
    assert "be brief" in server.read("crawler", "MEMORY.md")


async def test_one_briefing_covers_every_host(laptop, server, telegram):
    laptop.write("pm", "memory/2026-04-07.md", "## Done\n- Agreed the demo\n")
    server.write("crawler", "memory/2026-04-07.md", "## Done\n- Fetched the tenders\n")
    async with laptop.serving(telegram), server.serving():
        await until_both_serve(laptop)
        await eventually(lambda: all(has_seen_the_clock(house) for house in (laptop, server)))
        for house in (laptop, server):
            house.wait(hours=20)
        briefing = (await telegram.next_sent()).text
        assert "Agreed the demo" in briefing
        assert "Fetched the tenders" in briefing
        await eventually(lambda: all(list(house.home.path.glob("briefings/*.md")) for house in (laptop, server)))
        assert "No rules" in (await telegram.ask("/rules")).text
    assert telegram.sent.empty()


def has_seen_the_clock(house):
    with house.app.context.database.read() as db:
        return db.execute(select(jobs).filter_by(host=house.home.host(), job="briefing")).first()


async def test_the_briefing_says_which_host_it_lacks(laptop, server, telegram):
    async with server.serving(telegram):
        pass
    briefing = await asyncio.to_thread(laptop.run, "brief", "--date", "2026-04-01")
    assert "server is off or did not answer, so nothing is known of main, crawler." in briefing.stdout


async def test_a_retired_host_is_no_longer_counted(laptop, server, telegram):
    async with server.serving(telegram):
        assert "Stop it first" in laptop.run("retire-host", "server").stderr
    assert "The others: server." in laptop.run("retire-host", "laptop").stderr
    await eventually(lambda: laptop.run("retire-host", "server").exit_code == 0)
    assert laptop.say("/remember be brief", sender=telegram.owner) == '✓ R1 is with all 7 agents.\n"be brief"'


async def test_a_host_that_was_retired_in_its_sleep_joins_again_on_waking(laptop, server, telegram):
    async with server.serving(telegram):
        with laptop.app.context.database.write() as db:
            forget_host(db, "server")
            db.execute(
                text(
                    "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE classid = :kind"
                    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
                ),
                {"kind": SERVING_LOCK},
            )
        await eventually(lambda: "server is serving (2 agents" in laptop.run("status").stdout)
