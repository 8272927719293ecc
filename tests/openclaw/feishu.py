"""Feishu on a loopback https server, for OpenClaw's own Feishu channel. It outlives any one test's event loop."""

import asyncio
import json
import ssl
import subprocess
import threading
from contextlib import suppress

from aiohttp import web
from markdown_it import MarkdownIt

from tests.openclaw.gateway import PATIENCE_SECONDS
from tests.platforms.feishu import LoopbackFeishu

PACKAGE = "@openclaw/feishu@2026.9.5"


class AgentsFeishu(LoopbackFeishu):
    bot_name = "Scout"

    def __init__(self, folder):
        super().__init__()
        self.app_id = self.app_id[:20]  # The Node SDK connects with no other length.
        self.refuses_lookups = False
        self._certificate, self._key = folder / "feishu.crt", folder / "feishu.key"
        self.environ = {"NODE_EXTRA_CA_CERTS": str(self._certificate)}
        self._loop = asyncio.new_event_loop()
        self.app.add_routes([web.post("/open-apis/bot/v1/openclaw_bot/ping", self._ping)])

    def __enter__(self):
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [*request.split(), "-keyout", self._key, "-out", self._certificate], check=True, capture_output=True
        )
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.do(self._start())
        return self

    def __exit__(self, *_):
        self.do(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    @property
    def channel(self):
        """In a group the bot answers only when it is mentioned."""
        return {
            "enabled": True,
            "appId": self.app_id,
            "appSecret": self.secret,
            "domain": self.url,
            "dmPolicy": "open",
            "allowFrom": ["*"],
            "groupPolicy": "open",
            "requireMention": True,
            "typingIndicator": False,
            "resolveSenderNames": False,
        }

    def do(self, step):
        return asyncio.run_coroutine_threadsafe(step, self._loop).result(PATIENCE_SECONDS)

    def type(self, text, **how):
        """`@Scout` and `@法务` in the text are picked from the list of members."""
        named = {
            one: name for one, name in {self.bot: self.bot_name, self.colleague: "法务"}.items() if f"@{name}" in text
        }
        for number, name in enumerate(named.values(), 1):
            text = text.replace(f"@{name}", f"@_user_{number}")
        return self.do(self.deliver("text", {"text": text}, mentions=named, **how))

    def post(self, *lines, **how):
        """Rich text in the group, after a mention of the bot."""
        content = [[{"tag": "text", "text": line, "style": []}] for line in lines]
        content[0][:0] = [
            {"tag": "at", "user_id": "@_user_1", "user_name": self.bot_name},
            {"tag": "text", "text": " "},
        ]
        mentions = {self.bot: self.bot_name}
        return self.do(self.deliver("post", {"title": "", "content": content}, in_group=True, mentions=mentions, **how))

    def ask(self, text, **how):
        self.type(text, **how)
        return self.answer()

    def answer(self):
        """The next message that the bot sends, with its Markdown rendered."""
        sent = self.do(self.sent.get())
        if post := json.loads(sent.raw["content"]).get("zh_cn"):
            sent.text = _rendered("\n".join(node.get("text", "") for line in post["content"] for node in line))
        return sent

    async def redeliver(self, message_id, parts=1):
        """Until it is acknowledged, as Feishu does. OpenClaw restarts the channel whenever its plugins change."""
        while True:
            await self.listening.wait()
            with suppress(TimeoutError, ConnectionError):
                await super().redeliver(message_id, parts)
                return await asyncio.wait_for(asyncio.shield(self.acks[message_id]), 15)

    async def _start(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._certificate, self._key)
        self._runner = web.AppRunner(self.app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=context).start()
        self.url = f"https://127.0.0.1:{self._runner.addresses[0][1]}"

    def _take(self, frame):
        super()._take(frame)
        if frame.method == 0:  # The Node SDK reconnects unless its ping is answered.
            for header in frame.headers:
                header.value = header.value.replace("ping", "pong")
            self._pong = asyncio.create_task(self.push_bytes(frame.SerializeToString()))

    async def _ping(self, _):
        return web.json_response({"code": 0, "data": {"pingBotInfo": {"botID": self.bot, "botName": self.bot_name}}})

    async def _get_message(self, request):
        if self.refuses_lookups:
            return web.json_response({"code": 99991672, "msg": "refused"}, status=400)
        return await super()._get_message(request)


def _rendered(markdown):
    blocks = (block.children for block in MarkdownIt().enable("strikethrough").parse(markdown) if block.children)
    words = lambda token: "\n" if "break" in token.type else "" if token.type == "html_inline" else token.content  # noqa: E731
    return "\n".join("".join(map(words, tokens)) for tokens in blocks).replace("\u2060", "")
