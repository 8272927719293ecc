"""WeCom's and Feishu's group webhooks on loopback, with their size and rate limits."""

import base64
import hashlib
import hmac
import json
import re
import time
from abc import ABC, abstractmethod
from uuid import uuid4

from aiohttp import web

from tests.platforms.base import LoopbackServer, Sent
from tests.platforms.feishu_rendering import Refused, shown

WECOM_MARKDOWN = re.compile(
    r"\*\*(.+?)\*\*|`(.+?)`|\[(.+?)\]\(.+?\)|<font\b[^>]*>(.*?)</font>|^ *(?:#{1,6} |> ?)", re.MULTILINE
)


class LoopbackHook(LoopbackServer, ABC):
    """Besides the shared names, `send_faults` takes the platform's codes and whole responses. `Sent.chat` is empty."""

    path: str
    faults: dict
    rates: dict  # Seconds to the most messages accepted in that time.

    def __init__(self):
        super().__init__()
        self.key = str(uuid4())
        self.requests = 0
        self.accepted_at = []
        self.app.router.add_post(self.path, self._post)

    async def _post(self, request):
        self.requests += 1
        raw = await request.read()
        try:
            if request.match_info.get("key", request.query.get("key")) != self.key:
                raise Refused(self.faults["kicked"])
            body = json.loads(raw) if request.content_type == "application/json" else {}
            fault = self.take_fault(is_card="card" in body or "markdown" in body)
            if fault == "server_error":
                return web.Response(status=503, text=f"<h1>No upstream for {request.path_qs}</h1>")
            if isinstance(fault, web.Response):
                return fault
            if fault:
                raise Refused(self.faults.get(fault, fault))
            text, pings = self._read(body, len(raw))
            self._count()
        except Refused as refused:
            return self._answer(refused.code)
        self.sent.put_nowait(Sent("", text, pings=pings, raw=body))
        return self._answer(0)

    def _count(self):
        now = time.monotonic()
        if any(sum(now - at < seconds for at in self.accepted_at) >= most for seconds, most in self.rates.items()):
            raise Refused(self.faults["rate_limit"])
        self.accepted_at.append(now)

    @abstractmethod
    def _read(self, body, size):
        """The text that a reader sees, and whether anyone is pinged."""

    @abstractmethod
    def _answer(self, code):
        """Both platforms refuse with HTTP 200."""


class LoopbackWeCom(LoopbackHook):
    name = "wecom"
    path = "/cgi-bin/webhook/send"
    faults = {"rate_limit": 45009, "kicked": 93000, "bad_card": 40058}
    rates = {60: 20}

    @property
    def hook_url(self):
        return f"{self.url}{self.path}?key={self.key}"

    def _read(self, body, size):
        kind = body.get("msgtype")
        if not (limit := {"text": 2048, "markdown": 4096}.get(kind)):
            raise Refused(40008)
        if not (content := body[kind].get("content")):
            raise Refused(44004)
        if len(content.encode()) > limit:
            raise Refused(40058)
        # The worst case: a bare @all notifies too.
        pings = bool(re.search(r"<@[^>]+>|@all\b|@所有人", content)) or body[kind].keys() != {"content"}
        if kind == "markdown":
            content = WECOM_MARKDOWN.sub(lambda token: "".join(token.groups("")), content)
        return content.replace("\u2060", ""), pings  # A word joiner is invisible.

    def _answer(self, code):
        return web.json_response({"errcode": code, "errmsg": "refused" if code else "ok"})


class LoopbackFeishuHook(LoopbackHook):
    """`secret`, `keyword` and `allows_our_ip` are the bot's three security settings."""

    name = "feishu-webhook"
    path = "/open-apis/bot/v2/hook/{key}"
    faults = {"rate_limit": 11232, "kicked": 19001, "bad_card": 11246}
    rates = {1: 5, 60: 100}

    def __init__(self, secret=""):
        super().__init__()
        self.secret, self.keyword, self.allows_our_ip = secret, "", True

    @property
    def hook_url(self):
        return self.url + self.path.format(key=self.key)

    def _read(self, body, size):
        kind = body.get("msg_type")
        content = body.get("card") if kind == "interactive" else body.get("content")
        content = content.get("post") if kind == "post" and isinstance(content, dict) else content
        if size > 20_000 or kind not in ("text", "post", "interactive") or not isinstance(content, dict):
            raise Refused(9499)
        if not self.allows_our_ip:
            raise Refused(19022)
        if self.secret and not self._is_signed(body):
            raise Refused(19021)
        try:
            text, buttons, pings = shown(kind, content)
        except Refused:
            raise Refused(11246 if kind == "interactive" else 9499) from None
        if buttons:  # A custom bot has nowhere to call back to.
            raise Refused(11246)
        if self.keyword not in text:
            raise Refused(19024)
        return text, pings

    def _is_signed(self, body):
        timestamp = body.get("timestamp", "0")
        expected = hmac.new(f"{timestamp}\n{self.secret}".encode(), digestmod=hashlib.sha256).digest()
        return abs(time.time() - int(timestamp)) < 3600 and base64.b64decode(body.get("sign", "")) == expected

    def _answer(self, code):
        return web.json_response({"code": code, "data": {}, "msg": "Bad Request" if code else "success"})
