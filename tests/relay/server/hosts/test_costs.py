"""/cost over two hosts."""

import asyncio
from datetime import date

from tests.household import eventually
from tests.openclaw.stand_in import StandIn, spent

TODAY = date(2026, 4, 7)


async def test_each_host_is_asked_and_keeps_its_own_agents_from_groups(laptop, server, postgres, monkeypatch):
    server.set_roster("main", "crawler", "diary")
    settings = {laptop: {}, server: {"telegram": {}, "agents": {"diary": {"share": False}}}}
    usage = {laptop: {"main": spent(1000, 1)}, server: {"main": spent(2000, 2), "diary": spent(4000, 4)}}
    for house in (laptop, server):
        with monkeypatch.context() as patch:
            stand_in = StandIn(house.root / "stand-in")
            stand_in.install(patch)
            stand_in.serve_usage({TODAY: usage[house]})
            house.configure(database_url=postgres, **settings[house])
            house.app.context.team.refresh()
    laptop.app.context.team.refresh()

    async with server.serving():
        await eventually(lambda: "server is serving" in laptop.status())
        own = await asyncio.to_thread(laptop.say, "/cost today")
        shared = await asyncio.to_thread(laptop.say, "/cost today", group=True)
    assert "$7.00" in own and "main@server: $2.00" in own and "main@laptop: $1.00" in own
    assert "$3.00" in shared and "diary" not in shared

    await eventually(lambda: "server is serving" not in laptop.status())
    own, shared = laptop.say("/cost today"), laptop.say("/cost today", group=True)
    assert "$7.00" in own and "server is off" in own and "last read 2026-04-07 10:01" in own
    assert "server is off" in shared and "diary" not in shared and "$2.00" not in shared
