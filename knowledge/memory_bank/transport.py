"""HTTP requests to Google, signed in with Application Default Credentials."""

import threading
import urllib.request
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from importlib.util import find_spec
from typing import Any, TypeVar

from yarl import URL

from relay.base import Text, UserError
from relay.base.model_http import proxy_for
from relay.base.redaction import MASK
from relay.base.tls import certificate_fault, client_context

TIMEOUT_SECONDS = 10.0
NO_EXTRA = Text(
    "It needs google-auth. Install sayonce again, with the extra: sayonce[vertex]",
    "需要 google-auth。请带上扩展重新安装：sayonce[vertex]",
)
BAD_CREDENTIALS = Text(
    "Google credentials are missing or refused. Run `gcloud auth application-default login`, or set "
    "GOOGLE_APPLICATION_CREDENTIALS to a key file.",
    "没有 Google 凭据，或凭据被拒绝。请运行 `gcloud auth application-default login`，"
    "或把 GOOGLE_APPLICATION_CREDENTIALS 设为密钥文件的路径。",
)
_NO_ANSWER = Text(
    "Google did not answer. Check the network, and `api_base` under [vertex] if it is set.",
    "Google 没有响应。请检查网络；如果设置了 [vertex] 的 `api_base`，也请检查它。",
)
_OAUTH_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_MAX_BODY_BYTES = 16_000_000

T = TypeVar("T")


@dataclass(frozen=True)
class Response:
    """In the shape that google-auth expects of a transport."""

    status: int
    headers: Mapping[str, str]
    data: bytes = field(repr=False)


def has_google_auth() -> bool:
    try:
        return find_spec("google.auth") is not None
    except ImportError:
        return False


class Transport:
    """Holds the token, and renews it when it has expired or is refused."""

    def __init__(self) -> None:
        self._credentials: Any = None

    def request(self, method: str, url: str, body: bytes | None, timeout: float) -> Response:
        """Raises UserError if there is no response in time, signing in included."""
        if not has_google_auth():
            raise UserError(NO_EXTRA)
        return _within(timeout, lambda: self._request(method, url, body))

    def _request(self, method: str, url: str, body: bytes | None) -> Response:
        from google.auth.exceptions import TransportError

        try:
            response = self._signed(method, url, body)
            if response.status == 401:
                self._credentials = None
                response = self._signed(method, url, body)
            return response
        except Exception as error:  # google-auth raises many kinds, and their texts may quote a key or a token.
            self._credentials = None  # Read again next time, so that signing in anew needs no restart.
            is_outage = isinstance(error, TransportError) or getattr(error, "retryable", False)
            raise UserError(certificate_fault(error) or (_NO_ANSWER if is_outage else BAD_CREDENTIALS)) from None

    def _signed(self, method: str, url: str, body: bytes | None) -> Response:
        import google.auth  # Slow to import.

        send: Any = _send
        credentials = self._credentials or google.auth.default([_OAUTH_SCOPE], send)[0]
        # Not `before_request`, which also asks another Google service for the account's regions.
        if not credentials.valid:
            credentials.refresh(send)
        self._credentials, headers = credentials, {"Content-Type": "application/json"}
        credentials.apply(headers)
        response = _send(url, method, body, headers)
        return replace(response, data=response.data.replace(str(credentials.token).encode(), MASK.encode()))


def _send(
    url: str,
    method: str = "GET",
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float | None = None,
    **_: object,
) -> Response:
    """One request, with our TLS context and proxy. It follows no redirect, which would take the token along."""
    from google.auth.exceptions import TransportError

    address, opener = URL(url), urllib.request.OpenerDirector()
    if proxy := proxy_for(address):
        opener.add_handler(urllib.request.ProxyHandler({address.scheme: proxy}))
    is_tls = address.scheme == "https"
    opener.add_handler(
        urllib.request.HTTPSHandler(context=client_context()) if is_tls else urllib.request.HTTPHandler()
    )
    request = urllib.request.Request(url, body, dict(headers or {}), method=method)
    try:
        with opener.open(request, timeout=timeout or TIMEOUT_SECONDS) as response:
            return Response(response.status, response.headers, response.read(_MAX_BODY_BYTES))
    except (OSError, HTTPException) as error:
        raise TransportError(type(error).__name__) from error  # type: ignore[no-untyped-call]


def _within(seconds: float, work: Callable[[], T]) -> T:
    """A socket's timeout bounds neither a name lookup nor a slow body, and a pool's thread would delay the exit."""
    result = Future[T]()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="google", daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise UserError(_NO_ANSWER) from None
