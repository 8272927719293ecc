"""The API's routes: the public ones under /v1, the plugin's under /internal, the hook command's, and /healthz."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from bots.api.guard import HttpError, json_response, parse_request
from bots.hooks.handler import HookHandler
from bots.openclaw.adapter import OpenClawAdapter
from bots.openclaw.auto_recall import AutoRecall, TurnRequest
from bots.openclaw.inbound import PluginMessage
from bots.openclaw.run_events import OutputEvent
from bots.openclaw.watch import Watch
from knowledge.compliance.enforcer import NeedsModel
from relay.agents.names import AgentNames
from relay.agents.team import all_agents
from relay.base import API, Chat, UserError
from relay.base.privacy import Audience
from relay.bus.bus import Bus
from relay.bus.feature import Route
from relay.chat.adapter import Inbox
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands.transfer import as_json
from relay.context import Context
from relay.rules.book import RuleBook
from relay.server.transactions import transact
from relay.store.database import DatabaseUnavailable

# An event can hold a whole file, or with Hermes the whole conversation.
_MAX_HOOK_BYTES = 16 * 1024 * 1024


class _Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    text: str = Field(min_length=1)
    id: str = Field(default_factory=lambda: uuid4().hex, pattern=r"^[!-~]{1,200}$")


class _RulesQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    audience: Audience = Audience.OWNER


class PublicRoutes:
    """The relay's own two routes, and those that the features bring."""

    def __init__(self, bus: Bus, ask: Callable[[Message], Awaitable[Reply | None]]) -> None:
        self._context = bus.context
        self._ask = ask
        self.routes = (
            web.post("/messages", self._submit),
            web.get("/agents/{agent}/rules", self._list_rules),
            *(getattr(web, one.method.lower())(one.path, partial(self._answer, one)) for one in bus.routes),
        )

    async def _submit(self, request: web.Request) -> web.Response:
        submission = await parse_request(request, _Submission)
        chat, now = Chat(API, self._context.options.host), self._context.now()
        message = Message(
            chat, submission.id, "local", "", submission.text, now, private=True, addressed=True, vouched=True
        )
        try:
            reply = await self._ask(message)
        except TimeoutError:
            return json_response({"id": submission.id, "reply": None}, status=HTTPStatus.ACCEPTED)
        answer = reply and {"text": reply.plain(), "buttons": [asdict(button) for button in reply.buttons]}
        return json_response({"id": submission.id, "reply": answer})

    async def _list_rules(self, request: web.Request) -> web.Response:
        query = await parse_request(request, _RulesQuery)
        rules_in = partial(self._rules_of, request.match_info["agent"], query.audience)
        return json_response({"rules": await transact(self._context.database.read, rules_in)})

    def _rules_of(self, name: str, audience: Audience, db: Connection) -> list[dict[str, Any]]:
        team = all_agents(db)
        try:
            agent_ids = AgentNames(team, self._context.options.groups).scope_of([name])
        except UserError as unknown:
            raise HttpError(HTTPStatus.NOT_FOUND, unknown.text) from None
        book = RuleBook(db)
        # Whoever asks for several agents' rules may hand them to any of those.
        if any(agent.open_to_others for agent in team if agent.id in agent_ids):
            audience = Audience.SHARED
        rules = filter(audience.may_see, book.active())
        return [as_json(rule, book.history) for rule in rules if any(map(rule.applies_to, agent_ids))]

    async def _answer(self, route: Route[Any], request: web.Request) -> web.Response:
        arguments = await parse_request(request, route.schema)
        return json_response(await self._context.threads.run_slow(route.answer, arguments))


def plugin_routes(
    openclaw: OpenClawAdapter, auto_recall: AutoRecall, watch: Watch, inbox: Inbox
) -> tuple[web.RouteDef, ...]:
    """The routes that our OpenClaw plugin calls. They are internal, and change together with the plugin."""

    async def said(request: web.Request) -> web.Response:
        return web.json_response(await openclaw.receive(inbox, await parse_request(request, PluginMessage)))

    async def turn(request: web.Request) -> web.Response:
        event = await parse_request(request, TurnRequest)
        notes, reminder = await asyncio.gather(auto_recall.notes_for(event), watch.reminder_for(event))
        return web.json_response(notes | ({"reminder": reminder} if reminder else {}))

    async def record(request: web.Request) -> web.Response:
        await watch.record(await parse_request(request, OutputEvent))
        return web.json_response({})

    async def enforce(request: web.Request) -> web.Response:
        return web.json_response(await watch.enforce(await parse_request(request, OutputEvent)))

    return web.post("/said", said), web.post("/turn", turn), web.post("/watch", record), web.post("/enforce", enforce)


def hook_route(context: Context, handler: HookHandler) -> web.RouteDef:
    """The route that `sayonce.hook` calls. It is internal."""

    async def hook(request: web.Request) -> web.Response:
        body = await request.clone(client_max_size=_MAX_HOOK_BYTES).read()
        flags = (request.query.get(name) == "True" for name in ("delegated", "patient"))
        try:
            answer = await context.threads.run_slow(handler.answer, request.match_info["runtime"], body, *flags)
        except NeedsModel:
            return web.json_response({}, status=HTTPStatus.ACCEPTED)
        return web.json_response(answer)

    return web.post("/{runtime}", hook)


async def health(bus: Bus, _request: web.Request) -> web.Response:
    """/healthz. It needs no token, so it names no chat, agent or cause."""
    try:
        findings = await transact(bus.context.database.read, bus.findings)
    except DatabaseUnavailable:
        return web.json_response({"ok": False}, status=503)
    return web.json_response({"ok": True} | {key: value for one in findings for key, value in one.health.items()})
