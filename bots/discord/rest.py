"""Single attempts at Discord's HTTP API, on a session that outlives any gateway connection."""

import asyncio
from contextlib import suppress
from typing import Any

import aiohttp
from discord.http import HTTPClient, Route

from bots.discord.errors import BAD_ADDRESS, BAD_TOKEN, rate_limited, unreachable
from relay.base.tls import client_context
from relay.chat.adapter import Misconfigured

TIMEOUT_SECONDS = 45  # Includes up to MAX_WAIT_SECONDS.
MAX_WAIT_SECONDS = 30  # For an exhausted rate limit bucket; discord.py accepts nothing shorter.


async def _raise_instead_of_retrying(_session: object, _context: object, end: aiohttp.TraceRequestEndParams) -> None:
    """discord.py would sleep and repeat these, logging the URL with its interaction token. The relay decides."""
    response = end.response
    if response.status != 429 and response.status < 500:
        return
    async with response:
        if response.status == 429:
            with suppress(ValueError, KeyError, TypeError):
                raise rate_limited(float((await response.json(content_type=None))["retry_after"]))
            with suppress(ValueError, KeyError):
                raise rate_limited(float(response.headers["Retry-After"]))
        raise unreachable(f"HTTP {response.status}")


def connector() -> aiohttp.TCPConnector:
    """As discord.py would make it, but for the TLS context. Its session closes it."""
    return aiohttp.TCPConnector(limit=0, ssl=client_context())


class RestClient:
    """A client for Discord's HTTP API that logs in on first use. It raises discord.py's errors."""

    def __init__(self, token: str, api_base: str | None, proxy: str | None) -> None:
        self.token = token.strip()
        self.proxy = proxy
        self._base = (api_base or "https://discord.com").rstrip("/").removesuffix("/api/v10") + "/api/v10"
        self._http: HTTPClient | None = None
        self._login_lock = asyncio.Lock()

    async def request(self, method: str, path: str, body: object = None, **parameters: str | int) -> Any:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            http = await self._client()
            Route.BASE = self._base  # Process-wide, so it is set at each use.
            payload: dict[str, Any] = {} if body is None else {"json": body}
            try:
                return await http.request(Route(method, path, metadata=None, **parameters), **payload)
            except asyncio.CancelledError:
                # Cancelled as it ends, a request keeps its place in discord.py's bucket, and the next waits 30 s.
                for bucket in http._buckets.values():
                    if bucket.expires is None:
                        bucket.reset()  # type: ignore[no-untyped-call]
                raise

    async def download(self, url: str) -> bytes:
        """The request carries no token."""
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return await (await self._client()).get_from_cdn(url)

    async def close(self) -> None:
        http, self._http = self._http, None
        if http:
            await http.close()

    async def _client(self) -> HTTPClient:
        async with self._login_lock:
            self._http = self._http or await self._log_in()
            return self._http

    async def _log_in(self) -> HTTPClient:
        if not (self.token.isascii() and self.token.isprintable()):
            raise Misconfigured(BAD_TOKEN)
        trace = aiohttp.TraceConfig()
        trace.on_request_end.append(_raise_instead_of_retrying)
        loop = asyncio.get_running_loop()
        http = HTTPClient(loop, connector(), proxy=self.proxy, http_trace=trace, max_ratelimit_timeout=MAX_WAIT_SECONDS)
        Route.BASE = self._base
        try:
            if not isinstance(await http.static_login(self.token), dict):
                raise Misconfigured(BAD_ADDRESS)
        except BaseException:
            await http.close()
            raise
        return http
