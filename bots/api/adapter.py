"""The HTTP API as one more chat platform: a request is a message, and its response carries the reply."""

import asyncio
import errno
import logging
from contextlib import closing
from functools import partial

from aiohttp import web
from yarl import URL

from bots.api.access import ensure_token
from bots.api.guard import MAX_BODY_BYTES, error_middleware, token_protected_app
from bots.api.routes import PublicRoutes, health, hook_route, plugin_routes
from bots.common.local import LocalSender
from bots.common.pending_replies import PendingReplies
from bots.hooks.handler import HookHandler
from bots.openclaw.adapter import OpenClawAdapter
from bots.openclaw.auto_recall import AutoRecall
from bots.openclaw.watch import Watch
from knowledge.compliance.feature import Compliance
from knowledge.recall.recall import Recall
from relay.base import API, Text
from relay.bus.bus import Bus
from relay.chat.adapter import Inbox, Misconfigured, Outgoing, Undeliverable
from relay.files.own_files import write_atomically

_REPLY_TIMEOUT_SECONDS = 60
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _redact_record(record: logging.LogRecord) -> bool:
    """Replaces aiohttp's report of a bad request, a traceback that quotes the request, token and all."""
    record.msg, record.args, record.exc_info = "The API refused a request that is not valid HTTP.", (), None
    return True


_http_log = logging.getLogger(f"{__name__}.http")
_http_log.addFilter(_redact_record)
_http_log.setLevel(logging.WARNING)


class ApiAdapter(LocalSender):
    """Serves the HTTP API, and tells the plugin its address."""

    platform = API

    def __init__(
        self, bus: Bus, recall: Recall, compliance: Compliance, openclaw: OpenClawAdapter, host: str, port: int
    ) -> None:
        self._bus = bus
        self._recall = recall
        self._compliance = compliance
        self._openclaw = openclaw
        self._host = host or "127.0.0.1"  # To asyncio, no host means every interface.
        self._port = port
        self._pending = PendingReplies()

    async def listen(self, inbox: Inbox) -> None:
        address_file = self._bus.context.options.home / "api-url"
        address_file.unlink(missing_ok=True)
        with (
            closing(AutoRecall(self._bus.context, self._recall)) as auto_recall,
            closing(Watch(self._bus.context, self._compliance)) as watch,
            closing(HookHandler(self._bus.context, self._compliance)) as hooks,
        ):
            app = self._application(inbox, auto_recall, watch, hooks)
            # A recall query travels in the request line.
            runner = web.AppRunner(
                app, access_log=None, logger=_http_log, shutdown_timeout=1, max_line_size=MAX_BODY_BYTES
            )
            await runner.setup()
            try:
                url = await self._bind(runner)
                write_atomically(address_file, url.encode())
                self._openclaw.point_plugin_at(url)
                await inbox.connected(Text.verbatim(url))
                await asyncio.Future()
            finally:
                # Whoever takes the port next must not be sent a token.
                address_file.unlink(missing_ok=True)
                self._openclaw.point_plugin_at(None)
                await runner.cleanup()

    async def send(self, outgoing: Outgoing) -> None:
        if not outgoing.reply_handle:
            raise Undeliverable(
                Text(
                    "The HTTP API can only answer a request. Send /brief off through it.",
                    "HTTP 接口只能回应请求。请通过它发送 /brief off。",
                )
            )
        self._pending.resolve(outgoing)

    def _application(self, inbox: Inbox, auto_recall: AutoRecall, watch: Watch, hooks: HookHandler) -> web.Application:
        token = ensure_token(self._bus.context.options)
        ask = partial(self._pending.ask, inbox.accept, seconds=_REPLY_TIMEOUT_SECONDS)
        app = web.Application(middlewares=[error_middleware(inbox.language)], client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/healthz", partial(health, self._bus))
        app.add_subapp("/v1", token_protected_app(lambda: token, *PublicRoutes(self._bus, ask).routes))
        internal = plugin_routes(self._openclaw, auto_recall, watch, inbox)
        app.add_subapp("/internal", token_protected_app(self._openclaw.secret, *internal))
        app.add_subapp("/hooks", token_protected_app(lambda: token, hook_route(self._bus.context, hooks)))
        return app

    async def _bind(self, runner: web.AppRunner) -> str:
        try:
            await web.TCPSite(runner, self._host, self._port).start()
        except (OSError, UnicodeError) as error:
            place = f"{self._host}:{self._port}"
            taken = getattr(error, "errno", None) == errno.EADDRINUSE
            cause = Text("another program has that port", "端口被别的程序占用") if taken else Text.verbatim(str(error))
            raise Misconfigured(
                Text(
                    f"Cannot listen on {place} ({cause.en}). Change `port` or `host` under [api] in config.toml.",
                    f"无法监听 {place}（{cause.zh}）。请修改 config.toml 中 [api] 下的 `port` 或 `host`。",
                )
            ) from None
        host, port = runner.addresses[0][:2]
        return str(URL.build(scheme="http", host=_LOOPBACK_OF.get(host, host), port=port))
