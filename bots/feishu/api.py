"""The REST calls that we make. Each counts against the tenant's monthly quota."""

import json
from collections import deque
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from functools import cached_property
from typing import Any

import lark_oapi as lark
from lark_oapi.api.application.v6 import ListScopeRequest
from lark_oapi.api.im import v1 as im

from bots.feishu import sdk
from bots.feishu.card import Json
from bots.feishu.errors import BAD_API_BASE, BAD_CREDENTIALS, BOT_OFF, STALE_TOKEN, Refusal
from relay.base import Chat
from relay.base.nested import dig_str
from relay.chat.adapter import Misconfigured, Undeliverable

_GRANTED = 1


class Api:
    """A client for one Feishu app. Methods raise Refusal, TryAgain or Misconfigured."""

    def __init__(self, app_id: str, app_secret: str, api_base: str | None, proxy: str | None) -> None:
        self.app_id = app_id
        self._app_secret = app_secret
        self._domain: str = (api_base or lark.FEISHU_DOMAIN).rstrip("/")
        self._proxy = proxy
        self.bot_open_id = self.bot_name = ""  # Until signed in.
        self.sent_ids: deque[str] = deque(maxlen=1000)  # Identifies a reply to the bot without spending quota.

    def connection(self) -> AbstractAsyncContextManager[sdk.LongConnection]:
        return sdk.connection(self.app_id, self._app_secret, self._domain, self._proxy)

    async def sign_in(self) -> None:
        sdk.forget_token(self.app_id)  # A cached token would vouch for a wrong secret.
        request = lark.BaseRequest.builder().http_method(lark.HttpMethod.GET).uri("/open-apis/bot/v3/info")
        try:
            answer = await self._call(self._client.request, request.token_types({lark.AccessTokenType.TENANT}))
        except Refusal as refusal:
            error = refusal.to_error()
            raise (Misconfigured(error.text) if isinstance(error, Undeliverable) else error) from None
        bot = answer.get("bot") or {}
        if not bot.get("open_id"):
            raise Misconfigured(BOT_OFF)
        self.bot_open_id = bot["open_id"]
        self.bot_name = bot.get("app_name", "")

    async def ensure_signed_in(self) -> None:
        if not self.bot_open_id:
            await self.sign_in()

    async def send(self, chat: Chat, body: Json, reply_to: str) -> None:
        messages = self._client.im.v1.message
        if reply_to:
            reply = im.ReplyMessageRequestBody(body | {"reply_in_thread": bool(chat.topic)})
            request = im.ReplyMessageRequest.builder().message_id(reply_to).request_body(reply)
            answer = await self._call(messages.reply, request)
        else:
            message = im.CreateMessageRequestBody(body | {"receive_id": chat.user_id or chat.id})
            request = im.CreateMessageRequest.builder().receive_id_type("open_id" if chat.user_id else "chat_id")
            answer = await self._call(messages.create, request.request_body(message))
        self.sent_ids.append(str((answer.get("data") or {}).get("message_id", "")))

    async def messages(self, message_id: str) -> list[Json]:
        """That message, followed by those inside it if it is a combined forward."""
        # Without this content type, a card reads "please upgrade your client".
        request = im.GetMessageRequest.builder().message_id(message_id).card_msg_content_type("user_card_content")
        answer = await self._lookup(self._client.im.v1.message.get, request)
        return list(answer["data"]["items"])

    async def history(self, container: str, since: datetime | None, token: str) -> tuple[list[Json], str]:
        """One page and the next one's token: of a chat from `since` on, or without it of a thread, newest first."""
        request = im.ListMessageRequest.builder().container_id(container).page_size(50)
        if since:
            request.container_id_type("chat").start_time(str(int(since.timestamp())))
        else:
            request.container_id_type("thread").sort_type("ByCreateTimeDesc")
        answer = await self._call(self._client.im.v1.message.list, request.page_token(token) if token else request)
        page = answer.get("data") or {}
        return page.get("items") or [], page["page_token"] if page.get("has_more") else ""

    async def file(self, message_id: str, file_key: str) -> bytes:
        request = im.GetMessageResourceRequest.builder().message_id(message_id).file_key(file_key).type("file")
        return await self._fetch(self._client.im.v1.message_resource.get, request)

    async def is_private(self, chat_id: str) -> bool:
        return bool((await self._chat(chat_id))["data"]["chat_mode"] == "p2p")

    async def group_name(self, chat_id: str) -> str:
        """Empty if it has none."""
        return dig_str(await self._chat(chat_id), "data", "name")

    async def is_member(self, chat_id: str) -> bool:
        request = im.IsInChatChatMembersRequest.builder().chat_id(chat_id)
        return bool((await self._call(self._client.im.v1.chat_members.is_in_chat, request))["data"]["is_in_chat"])

    async def scopes(self) -> set[str]:
        """Those that the app holds in its own right, and not on a user's behalf."""
        answer = await self._call(self._client.application.v6.scope.list, ListScopeRequest.builder())
        granted = (scope for scope in answer["data"].get("scopes") or () if scope.get("grant_status") == _GRANTED)
        return {scope["scope_name"] for scope in granted if scope.get("scope_type") != "user"}

    @cached_property
    def _client(self) -> Any:
        if not (self.app_id and self._app_secret):
            raise Misconfigured(BAD_CREDENTIALS)
        try:
            builder = lark.Client.builder().domain(self._domain)
        except ValueError:
            raise Misconfigured(BAD_API_BASE) from None
        return builder.app_id(self.app_id).app_secret(self._app_secret).build()

    async def _chat(self, chat_id: str) -> Json:
        return await self._lookup(self._client.im.v1.chat.get, im.GetChatRequest.builder().chat_id(chat_id))

    async def _lookup(self, method: Callable[[Any], Any], builder: Any) -> Json:
        """Retries once after a stale token, for the look-ups that the relay does not retry."""
        try:
            return await self._call(method, builder)
        except Refusal as refusal:
            if refusal.code != STALE_TOKEN:
                raise
        return await self._call(method, builder)

    async def _call(self, method: Callable[[Any], Any], builder: Any) -> Json:
        return dict(json.loads(await self._fetch(method, builder)))

    async def _fetch(self, method: Callable[[Any], Any], builder: Any) -> bytes:
        try:
            response = await sdk.call(lambda: method(builder.build()), self._proxy)
        except Refusal as refusal:
            if refusal.code == STALE_TOKEN:
                sdk.forget_token(self.app_id)
            raise
        return bytes(response.raw.content)
