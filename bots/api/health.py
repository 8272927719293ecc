"""/healthz. It needs no token, so it names no chat, agent or cause."""

import asyncio

from aiohttp import web

from relay.bus.bus import Bus
from relay.store.database import DatabaseUnavailable


async def health(bus: Bus, _request: web.Request) -> web.Response:
    try:
        return web.json_response(await asyncio.to_thread(_summary, bus))
    except DatabaseUnavailable:
        return web.json_response({"ok": False}, status=503)


def _summary(bus: Bus) -> dict[str, object]:
    with bus.context.database.read() as db:
        found = {finding.key: finding.data for finding in bus.findings(db)}
    return {
        "ok": True,
        "adapters": {one["platform"]: "connected" if one["connected"] else "down" for one in found["platforms"]},
        "outbox": found["outbox"]["waiting"],
        "last_briefing": found["briefing"]["last"],
    }
