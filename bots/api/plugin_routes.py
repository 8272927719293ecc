"""The routes that our OpenClaw plugin calls. They are internal, and change together with the plugin."""

from aiohttp import web

from bots.api.guard import body_of
from bots.openclaw.adapter import OpenClawAdapter
from bots.openclaw.auto_recall import AutoRecall, TurnRequest
from bots.openclaw.inbound import PluginMessage
from relay.chat.adapter import Inbox


def plugin_routes(openclaw: OpenClawAdapter, turns: AutoRecall, inbox: Inbox) -> tuple[web.RouteDef, ...]:
    async def said(request: web.Request) -> web.Response:
        return web.json_response({"text": await openclaw.hear(inbox, await body_of(request, PluginMessage))})

    async def turn(request: web.Request) -> web.Response:
        return web.json_response(await turns.notes_for(await body_of(request, TurnRequest)))

    return web.post("/said", said), web.post("/turn", turn)
