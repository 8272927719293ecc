"""One group's webhook, and one request to it. The address is a credential, so no repr holds it."""

import json
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from bots.feishu.errors import retry_after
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


async def call(hook: Hook, body: str) -> HookResponse:
    """Posts the body. Raises aiohttp's errors, which may quote the address and so must not be shown."""
    # A session of its own: a hook gets a few messages a day, so there is no connection worth keeping.
    async with aiohttp.ClientSession(timeout=_TIMEOUT, proxy=hook.proxy or None) as session:
        headers = {"Content-Type": "application/json"}
        async with session.post(
            hook.url.strip(), data=body.encode(), headers=headers, allow_redirects=False, ssl=client_context()
        ) as response:
            return HookResponse(response.status, _json_object(await response.read()), retry_after(response.headers))


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(body)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
