"""The HTTP API as one more chat platform: a request is a message, and its response carries the reply."""

import asyncio
import errno
import logging
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from aiohttp import web
from yarl import URL

from bots.api.access import address_file, ensure_token
from bots.api.guard import MAX_BODY_BYTES, behind_token, with_reasons
from bots.api.health import health
from bots.api.plugin_routes import plugin_routes
from bots.api.routes import PublicRoutes
from bots.common.pending_replies import PendingReplies
from bots.openclaw.adapter import OpenClawAdapter
from bots.openclaw.auto_recall import AutoRecall
from knowledge.recall.recall import Recall
from relay.base.address import API, Chat
from relay.base.text import Text
from relay.bus.bus import Bus
from relay.chat.adapter import Inbox, Misconfigured, Outgoing, Rate, Undeliverable
from relay.chat.reply import Reply
from relay.files.own_files import write_atomically

_PATIENCE_SECONDS = 60
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _in_one_line(record: logging.LogRecord) -> bool:
    """aiohttp's own report is a traceback that quotes the request, token and all."""
    record.msg, record.args, record.exc_info = "The API refused a request that is not valid HTTP.", (), None
    return True


_unreadable = logging.getLogger(f"{__name__}.http")
_unreadable.addFilter(_in_one_line)
_unreadable.setLevel(logging.WARNING)


class ApiAdapter:
    platform = API

    def __init__(self, bus: Bus, recall: Recall, openclaw: OpenClawAdapter, host: str, port: int) -> None:
        self._bus = bus
        self._context = bus.context
        self._recall = recall
        self._openclaw = openclaw
        self._host, self._port = host or "127.0.0.1", port  # To asyncio, no host means every interface.
        self._waiting = PendingReplies()

    async def check(self) -> str:
        return self.platform

    async def listen(self, inbox: Inbox) -> None:
        address = address_file(self._context.options)
        address.unlink(missing_ok=True)
        with closing(AutoRecall(self._context, self._recall)) as turns:
            app = self._application(inbox, turns)
            # A recall query travels in the request line.
            runner = web.AppRunner(
                app, access_log=None, logger=_unreadable, shutdown_timeout=1, max_line_size=MAX_BODY_BYTES
            )
            await runner.setup()
            try:
                url = await self._bind(runner)
                write_atomically(address, url.encode())
                self._openclaw.point_plugin_at(url)
                await inbox.connected(Text.verbatim(url))
                await asyncio.Future()
            finally:
                # Whoever takes the port next must not be sent a token.
                address.unlink(missing_ok=True)
                self._openclaw.point_plugin_at(None)
                await runner.cleanup()

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return ()

    def fits(self, reply: Reply) -> bool:
        return True

    async def send(self, outgoing: Outgoing) -> None:
        if not outgoing.reply_handle:
            raise Undeliverable(
                Text(
                    "The HTTP API can only answer a request. Send /brief off through it.",
                    "HTTP 接口只能回应请求。请通过它发送 /brief off。",
                )
            )
        self._waiting.hand_over(outgoing)

    async def close(self) -> None:
        """`listen` closes all that it opens."""

    def _application(self, inbox: Inbox, turns: AutoRecall) -> web.Application:
        token = ensure_token(self._context.options)
        ask = partial(self._waiting.ask, inbox.accept, seconds=_PATIENCE_SECONDS)
        app = web.Application(middlewares=[with_reasons(inbox.language)], client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/healthz", partial(health, self._bus))
        app.add_subapp("/v1", behind_token(lambda: token, *PublicRoutes(self._bus, ask).table))
        app.add_subapp("/internal", behind_token(self._openclaw.secret, *plugin_routes(self._openclaw, turns, inbox)))
        return app

    async def _bind(self, runner: web.AppRunner) -> str:
        try:
            await web.TCPSite(runner, self._host, self._port).start()
        except (OSError, UnicodeError) as error:
            place, taken = f"{self._host}:{self._port}", getattr(error, "errno", None) == errno.EADDRINUSE
            cause = Text("another program has that port", "端口被别的程序占用") if taken else Text.verbatim(str(error))
            raise Misconfigured(
                Text(
                    f"Cannot listen on {place} ({cause.en}). Change `port` or `host` under [api] in config.toml.",
                    f"无法监听 {place}（{cause.zh}）。请修改 config.toml 中 [api] 下的 `port` 或 `host`。",
                )
            ) from None
        host, port = runner.addresses[0][:2]
        return str(URL.build(scheme="http", host=_LOOPBACK_OF.get(host, host), port=port))
