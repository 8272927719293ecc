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
        return {"ok": True} | {key: value for finding in bus.findings(db) for key, value in finding.health.items()}
