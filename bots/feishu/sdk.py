"""Every use of lark-oapi's private names, which is why its version is pinned.

Its HTTP calls take no proxy. Its socket client takes none either, cannot be stopped, can die unnoticed and runs
handlers synchronously, so we keep its discovery, frames and reassembly and drive them from our own event loop.
"""

import asyncio
import json
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlsplit

import requests
from lark_oapi.core.http import transport
from lark_oapi.core.token import TokenManager
from lark_oapi.ws import client as ws
from requests.adapters import HTTPAdapter
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake

from bots.feishu.errors import CONNECTION_REFUSED, NameUnknown, Refusal, connection_failed, retry_after, unreachable
from relay.base.tls import client_context
from relay.chat.adapter import Misconfigured
from relay.store.database import DatabaseUnavailable

T = TypeVar("T")
Handler = Callable[[bytes], Awaitable[None]]

HTTP_TIMEOUT_SECONDS = 15
IDLE_SECONDS = 40.0  # A socket that answers no ping is given up within this.

log = logging.getLogger(__name__)
_socket_log = log.getChild("socket")
_socket_log.setLevel(logging.INFO)  # At DEBUG, websockets prints the address, which holds a ticket.

# Not asyncio's shared pool: calls that hang here must not hold up the relay's commits.
_threads = ThreadPoolExecutor(16, "feishu")
_thread_state = threading.local()


class _SharedTlsAdapter(HTTPAdapter):
    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": client_context()}

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The context verifies. This would only load requests' CA file into it again, for every connection."""


def _request(method: str, url: str, **options: Any) -> requests.Response:
    """Makes the SDK's HTTP requests. Raises on any failure, which the SDK would report in several ways."""
    options["timeout"] = HTTP_TIMEOUT_SECONDS
    try:
        with requests.Session() as session:
            session.trust_env = False
            session.mount("https://", _SharedTlsAdapter())
            session.proxies = {"all": _thread_state.proxy} if _thread_state.proxy else {}
            response = session.request(method, url, **options)
    except (requests.RequestException, ValueError) as error:
        raise connection_failed(error) from None
    if response.status_code == 200 and "/resources/" in url and not response.content.startswith(b"{"):
        return response  # A file.
    wait = retry_after(response.headers)
    try:
        answer = json.loads(response.content)
        code = int(answer["code"])
    except (ValueError, KeyError, TypeError):
        raise unreachable(f"HTTP {response.status_code}", wait) from None
    if code:
        signing_in = "Authorization" not in options["headers"]
        raise Refusal(response.status_code, code, answer.get("msg", ""), wait, signing_in)
    return response


transport.requests = ws.requests = SimpleNamespace(request=_request, post=partial(_request, "POST"))


async def call(blocking: Callable[[], T], proxy: str | None) -> T:
    """Run one of the SDK's blocking calls through the proxy. Raises Refusal or TryAgain."""

    def routed() -> T:
        _thread_state.proxy = proxy
        return blocking()

    return await asyncio.get_running_loop().run_in_executor(_threads, routed)


def forget_token(app_id: str) -> None:
    """The SDK keeps a token for the whole process, by app id alone, even once it is rejected."""
    TokenManager.cache.set(f"self_tenant_token:{app_id}", "", 0)


@dataclass(repr=False)
class LongConnection:
    """An open WebSocket to Feishu, over which events arrive and are acknowledged."""

    _client: Any
    _socket: ClientConnection
    _service_id: int

    async def serve(self, handle: Handler) -> None:
        """Acknowledge each event once it is handled. Returns when the socket has closed and all are handled."""
        async with asyncio.TaskGroup() as tasks:
            pinging = tasks.create_task(self._ping())
            with suppress(ConnectionClosed):
                while True:
                    tasks.create_task(self._handle_frame(await self._socket.recv(decode=False), handle))
            pinging.cancel()

    async def _ping(self) -> None:
        while True:
            await self._write(ws._new_ping_frame(self._service_id))
            await asyncio.sleep(self._client._ping_interval or 120)

    async def _handle_frame(self, data: bytes, handle: Handler) -> None:
        try:
            frame = ws.Frame.FromString(data)
            if frame.method == ws.FrameType.CONTROL.value:
                await self._client._handle_control_frame(frame)
                return
            headers = {header.key: header.value for header in frame.headers}
            payload = frame.payload
            if (parts := int(headers["sum"])) > 1:
                payload = self._client._combine(headers["message_id"], parts, int(headers["seq"]), payload)
        except Exception:
            log.exception("Skipped a Feishu frame that could not be read")
            return
        if payload is None:  # Other parts of a split event are still to come.
            return
        frame.payload = b'{"code":200}'
        try:
            await handle(payload)
        except (DatabaseUnavailable, NameUnknown) as error:
            log.warning("A Feishu event was not stored; asking for it again: %r", error)
            frame.payload = b'{"code":500}'
        except Exception:
            log.exception("Skipped a Feishu event that could not be handled")
        await self._write(frame)

    async def _write(self, frame: Any) -> None:
        with suppress(ConnectionClosed):  # The reading side notices too, and ends the connection.
            await self._socket.send(frame.SerializeToString())


@asynccontextmanager
async def connection(app_id: str, app_secret: str, domain: str, proxy: str | None) -> AsyncIterator[LongConnection]:
    client = ws.Client(app_id, app_secret, domain=domain, log_level=ws.LogLevel.WARNING, auto_reconnect=False)
    try:
        socket, service_id = await _connect(client, proxy)
        async with socket:
            yield LongConnection(client, socket, service_id)
    finally:
        client._cache._cron.cancel()


async def _connect(client: Any, proxy: str | None) -> tuple[ClientConnection, int]:
    try:
        url = await call(client._get_conn_url, proxy)
    except Refusal as refusal:
        raise refusal.to_error() from None
    try:
        service_id = int(parse_qs(urlsplit(url).query)["service_id"][0])
        try:
            pings: dict[str, Any] = {"ping_interval": IDLE_SECONDS / 2, "ping_timeout": IDLE_SECONDS / 2}
            tls = client_context() if urlsplit(url).scheme == "wss" else None
            return await connect(url, ssl=tls, proxy=proxy, close_timeout=1, logger=_socket_log, **pings), service_id
        except InvalidHandshake as error:
            ws._parse_ws_conn_exception(error)
            raise
    except ws.ClientException:
        raise Misconfigured(CONNECTION_REFUSED) from None
    except Exception as error:
        raise connection_failed(error) from None
