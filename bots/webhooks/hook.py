"""One group's webhook, and one request to it. The address is a credential, so no error or repr holds it."""

import json
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from relay.base.tls import client_context

_TIMEOUT = aiohttp.ClientTimeout(total=30)


@dataclass(frozen=True)
class Hook:
    url: str = field(repr=False)
    secret: str = field(default="", repr=False)
    proxy: str = field(default="", repr=False)


@dataclass(frozen=True)
class HookResponse:
    status: int
    fields: dict[str, Any] = field(repr=False)
    """Empty unless the body is a JSON object."""
    wait: float | None
    """The seconds that Feishu's gateway asks for."""


class BadAddress(Exception):
    """The webhook's address, or its proxy's, is not an HTTP URL."""


class Unreachable(Exception):
    """Its argument names the kind of network failure."""


async def call(hook: Hook, body: str) -> HookResponse:
    try:
        # A session of its own: a hook gets a few messages a day, so there is no connection worth keeping.
        async with (
            aiohttp.ClientSession(timeout=_TIMEOUT, proxy=hook.proxy or None) as session,
            session.post(
                hook.url.strip(),
                data=body.encode(),
                headers={"Content-Type": "application/json"},
                allow_redirects=False,
                ssl=client_context(),
            ) as response,
        ):
            return HookResponse(response.status, _json_object(await response.read()), _wait_in(response))
    except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
        raise BadAddress from None
    except (aiohttp.ClientError, OSError) as error:
        raise Unreachable(type(error).__name__) from None
    except ValueError:  # Last, because a certificate error is one too.
        raise BadAddress from None


def _wait_in(response: aiohttp.ClientResponse) -> float | None:
    try:
        return float(response.headers["x-ogw-ratelimit-reset"])
    except (KeyError, ValueError):
        return None


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(body)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
