"""The client for OpenAI-compatible chat and embedding servers."""

import asyncio
import logging
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, Field
from yarl import URL

from relay.base.model_backend import Completion, ModelUnavailable, NoUsableAnswer, Prompt, timeout_error
from relay.base.redaction import MASK, masked
from relay.base.text import shortened
from relay.base.tls import certificate_fault, client_context

if TYPE_CHECKING:
    from aiohttp import ClientResponse

MORE_CONTEXT = "give it a larger context, which for Ollama is OLLAMA_CONTEXT_LENGTH"
_MAX_TOKENS = 4_096  # Room for a reasoning model to think first.
_MAX_BODY_BYTES = 256_000
# Ollama silently truncates a longer prompt: to its context, or in later versions to half of that and 2.
_TRUNCATED_PROMPT_TOKENS = {2**power + extra for power in range(11, 15) for extra in (0, 2)}
_EMBEDDING_TIMEOUT_SECONDS = 30.0
_REQUEST_REFUSED = (400, 413, 422)  # Waiting would not help this request, and the next may be accepted.

log = logging.getLogger(__name__)
T = TypeVar("T")


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    system_fingerprint: str | None = None


class _ErrorBody(BaseModel):
    """Servers differ in where they put the reason."""

    reason: str = Field(
        validation_alias=AliasChoices(
            AliasPath("error", "message"),
            AliasPath("detail", 0, "msg"),
            AliasPath("base_resp", "status_msg"),
            *("error", "message", "detail", "msg"),
        )
    )


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[Annotated[float, Field(gt=-1e30, lt=1e30)]] = Field(min_length=1)


class _Embeddings(BaseModel):
    data: list[_Embedding]


@dataclass(frozen=True)
class Endpoint:
    """One model on one server."""

    base_url: str
    name: str
    api_key: str = field(default="", repr=False)

    @property
    def identity(self) -> str:
        return f"{self.base_url} {self.name}"

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}

    def url_of(self, path: str) -> URL:
        base = URL(self.base_url)
        return base.joinpath(path).with_query(base.query)

    def complete(self, prompt: Prompt, seconds: float) -> Completion:
        messages = [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.data}]
        strict = {"type": "json_schema", "json_schema": {"name": "answer", "schema": prompt.schema}}
        variants: list[dict[str, Any]] = [
            {"messages": messages, "response_format": strict, "max_tokens": _MAX_TOKENS, "temperature": 0.2},
            # Some servers know only the older JSON mode, and some reasoning models refuse the other two options.
            {"messages": messages, "response_format": {"type": "json_object"}},
            # DashScope's Qwen3 thinks only when it streams. OpenAI refuses this option, so it cannot always be sent.
            {"messages": messages, "response_format": {"type": "json_object"}, "enable_thinking": False},
            # Models that always think may have no JSON mode. The schema is in the task too.
            {"messages": messages},
        ]
        try:
            return _request(self, _Call("chat/completions", variants, _MAX_BODY_BYTES, seconds), _read_completion)
        except TimeoutError:
            raise timeout_error(seconds) from None


def embed(endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]] | None:
    """A vector for each text, all of one length, or None on any failure. Blocks, as `Model.ask` does."""

    def read(body: bytes) -> list[list[float]]:
        answers = sorted(_Embeddings.model_validate_json(body).data, key=lambda one: one.index)
        if len(answers) != len(texts) or len({len(one.embedding) for one in answers}) != 1:
            raise NoUsableAnswer("not one vector for each text; check that it is an embedding model")
        return [one.embedding for one in answers]

    request = {"input": [masked(text) for text in texts]}
    call = _Call("embeddings", [request], _MAX_BODY_BYTES * len(texts), _EMBEDDING_TIMEOUT_SECONDS)
    try:
        return _request(endpoint, call, read)
    except (TimeoutError, ModelUnavailable, NoUsableAnswer) as error:
        cause = timeout_error(call.timeout, "check its server") if isinstance(error, TimeoutError) else error
        log.warning("The model %s gave no usable answer: %s", endpoint.name, cause)
        return None


@dataclass(frozen=True)
class _Call:
    path: str
    variants: list[dict[str, Any]]
    """Request bodies. The next is tried when the server rejects one."""
    max_bytes: int
    timeout: float


def _request(endpoint: Endpoint, call: _Call, read: Callable[[bytes], T]) -> T:
    # Not asyncio.run, which on its way out waits for a name lookup that hangs.
    with closing(asyncio.new_event_loop()) as loop:
        body = loop.run_until_complete(asyncio.wait_for(_post(endpoint, call), call.timeout))
    try:
        return read(body)
    except ValueError:  # Its text would quote the server, which may quote the key.
        reason = _error_reason(body, endpoint)  # Some servers report a failure under HTTP 200.
        raise ModelUnavailable(f"the server says {reason}" if reason else "not the JSON asked for") from None


async def _post(endpoint: Endpoint, call: _Call) -> bytes:
    """Posts with aiohttp: the openai package reads a body of any size, and sends what OPENAI_* variables hold."""
    import aiohttp  # Slow to import, and most installations have no model.

    reasons = []
    try:
        url = endpoint.url_of(call.path)
        tls = client_context() if url.scheme == "https" else True
        limit = aiohttp.ClientTimeout(sock_connect=30)  # No total: the caller has its own.
        async with aiohttp.ClientSession(headers=endpoint.headers, proxy=proxy_for(url), timeout=limit) as http:
            for variant in call.variants:
                request = {"model": endpoint.name, **variant}
                async with http.post(url, json=request, allow_redirects=False, ssl=tls) as response:
                    if response.status == 401:  # Its reason may quote a part of the key, which no mask would know.
                        raise ModelUnavailable("HTTP 401; check its api_key")
                    body = await _read_body(response, call.max_bytes)
                if response.status == 200:
                    return body
                reasons.append(_error_reason(body, endpoint))
                if response.status not in (400, 422):
                    break
    except (aiohttp.ClientError, OSError, ValueError) as error:
        fault = certificate_fault(error)
        cause = fault.en if fault else f"{type(error).__name__}; check its base_url and api_key"
        raise ModelUnavailable(cause) from None
    reason = " ".join(dict.fromkeys(filter(None, reasons)))
    failure = NoUsableAnswer if response.status in _REQUEST_REFUSED else ModelUnavailable
    advice = f"the server says {reason}" if reason else "check its base_url, name and api_key"
    raise failure(f"HTTP {response.status}; {advice}")


async def _read_body(response: "ClientResponse", max_bytes: int) -> bytes:
    body = b""
    async for chunk in response.content.iter_any():
        if len(body := body + chunk) > max_bytes:
            raise NoUsableAnswer(f"over {max_bytes:,} bytes")
    return body


def _error_reason(body: bytes, endpoint: Endpoint) -> str:
    """The server's error message in quotes, if any. It is cut at the first brace, where it may echo our data."""
    try:
        reason = _ErrorBody.model_validate_json(body.strip().removeprefix(b"[").removesuffix(b"]")).reason
    except ValueError:
        return ""
    if reason.startswith("{"):  # A gateway that passes on another server's answer.
        return _error_reason(reason.encode(), endpoint)
    reason = masked(reason.replace(endpoint.api_key, MASK) if endpoint.api_key else reason)
    reason = shortened(reason.partition("{")[0], 200)
    return reason and repr(reason)


def proxy_for(url: URL) -> str | None:
    """The machine's proxy, except for this machine and its own network, which a proxy elsewhere cannot reach."""
    host = (url.host or "").rstrip(".")
    try:
        is_local = not ip_address(host).is_global
    except ValueError:
        is_local = "." not in host or host.endswith((".localhost", ".local", ".internal"))
    proxy = None if is_local or urllib.request.proxy_bypass(host) else urllib.request.getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _read_completion(body: bytes) -> Completion:
    completion = _Completion.model_validate_json(body)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    if completion.system_fingerprint == "fp_ollama" and (tokens := usage.prompt_tokens) in _TRUNCATED_PROMPT_TOKENS:
        # Only a warning: a whole prompt can have this length by chance, and would then never get its answer.
        log.warning("The model has probably read only %s tokens of a longer prompt; %s", tokens, MORE_CONTEXT)
    text, is_cut = choice.message.content or "", choice.finish_reason == "length"
    return Completion(text, usage.prompt_tokens, usage.completion_tokens, is_cut)
