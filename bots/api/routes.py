"""The public routes, under /v1."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

from bots.api.guard import HttpError, body_of, json_response, query_of
from relay.agents.names import AgentNames
from relay.agents.team import all_agents
from relay.base.address import API, Chat
from relay.base.errors import UserError
from relay.base.privacy import Audience
from relay.bus.bus import Bus
from relay.bus.feature import Route
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands.transfer import as_json
from relay.rules.book import RuleBook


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
        self.table = (
            web.post("/messages", self._submit),
            web.get("/agents/{agent}/rules", self._list_rules),
            *(getattr(web, one.method.lower())(one.path, partial(self._answer, one)) for one in bus.routes),
        )

    async def _submit(self, request: web.Request) -> web.Response:
        said = await body_of(request, _Submission)
        chat, now = Chat(API, self._context.options.host), self._context.now()
        message = Message(chat, said.id, "local", "", said.text, now, private=True, addressed=True, vouched=True)
        try:
            reply = await self._ask(message)
        except TimeoutError:
            return json_response({"id": said.id, "reply": None}, status=HTTPStatus.ACCEPTED)
        answer = reply and {"text": reply.plain(), "buttons": [asdict(button) for button in reply.buttons]}
        return json_response({"id": said.id, "reply": answer})

    async def _list_rules(self, request: web.Request) -> web.Response:
        audience = query_of(request, _RulesQuery).audience
        rules = await asyncio.to_thread(self._rules_of, request.match_info["agent"], audience)
        return json_response({"rules": rules})

    def _rules_of(self, name: str, audience: Audience) -> list[dict[str, Any]]:
        with self._context.database.read() as db:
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
        asked = query_of(request, route.schema) if route.method == "GET" else await body_of(request, route.schema)
        return json_response(await self._context.threads.run_slow(route.answer, asked))
