"""The public routes, under /v1."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

from bots.api.guard import HttpError, body_of, json_response, query_of
from knowledge.recall.access import RecallAudience
from knowledge.recall.recall import Recall
from relay.agents.names import AgentNames
from relay.agents.team import all_agents
from relay.base.address import API, Chat
from relay.base.errors import UserError
from relay.base.privacy import Audience
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands.transfer import as_json
from relay.context import Context
from relay.rules.book import RuleBook


class _Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    text: str = Field(min_length=1)
    id: str = Field(default_factory=lambda: uuid4().hex, pattern=r"^[!-~]{1,200}$")


class _RulesQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    audience: Audience = Audience.OWNER


class _RecallQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str
    limit: int = Field(default=10, ge=1, le=100)


class PublicRoutes:
    def __init__(self, context: Context, recall: Recall, ask: Callable[[Message], Awaitable[Reply | None]]) -> None:
        self._context = context
        self._recall = recall
        self._ask = ask
        self.table = (
            web.post("/messages", self._submit),
            web.get("/agents/{agent}/rules", self._list_rules),
            web.get("/recall", self._search),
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

    async def _search(self, request: web.Request) -> web.Response:
        asked = query_of(request, _RecallQuery)
        hits = await asyncio.to_thread(self._recall.search, asked.q, RecallAudience.OWNER, limit=asked.limit)
        return json_response({"hits": [hit.as_json() for hit in hits]})
