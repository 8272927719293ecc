"""The calls of Memory Bank's REST API, and what their failures mean."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import quote, urlencode

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from knowledge.memory_bank.transport import BAD_CREDENTIALS, TIMEOUT_SECONDS, Response, Transport
from relay.base import Text, UserError, shortened
from relay.base.options import VertexOptions
from relay.base.redaction import masked

_PAGE_SIZE = 100
_MAX_RETRY_AFTER_SECONDS = 3_600
_NOT_GOOGLE = Text(
    "The answer was not Memory Bank's. Check `api_base` under [vertex], and any proxy.",
    "收到的不是 Memory Bank 的响应。请检查 [vertex] 的 `api_base` 和代理。",
)
_CHECK_SETTINGS = Text("Check the settings under [vertex].", "请检查 [vertex] 下的设置。")
_OUTAGE = Text("Google's service is failing. It will be tried again.", "Google 的服务出错了，稍后会重试。")
_ADVICE = {
    401: BAD_CREDENTIALS,
    403: Text(
        "Give the account the role roles/aiplatform.memoryUser, and check the project's billing.",
        "请给该账号授予 roles/aiplatform.memoryUser 角色，并检查项目的结算设置。",
    ),
    404: Text("Check `parent` and `api_base` under [vertex].", "请检查 [vertex] 的 `parent` 和 `api_base`。"),
    429: Text("The project's quota is used up. It will be tried again.", "项目的配额已用完，稍后会重试。"),
}


class Refused(UserError):
    """Google answered with an HTTP error."""

    def __init__(self, text: Text, status: int, retry_after: int) -> None:
        super().__init__(text)
        self.status, self.retry_after = status, retry_after
        self.is_temporary = status == 429 or status >= 500


@dataclass(frozen=True)
class Place:
    """One scope of one bank."""

    parent: str
    scope: dict[str, str]


@dataclass(frozen=True)
class Write:
    """One change to one memory."""

    method: str
    memory_id: str
    body: Mapping[str, object] | None = field(default=None, compare=False)


class Memory(BaseModel):
    name: str
    fact: str = ""
    scope: dict[str, str] = {}
    updated_at: AwareDatetime | None = Field(default=None, alias="updateTime")

    @property
    def id(self) -> str:
        """The rest of its name may have the project's number where the settings have its id."""
        return self.name.rpartition("/")[2]


class MemoryPage(BaseModel):
    memories: list[Memory] = []
    next_token: str = Field(default="", alias="nextPageToken")


class Operation(BaseModel):
    name: str = ""
    done: bool = False
    error_code: int = Field(default=0, validation_alias=AliasPath("error", "code"))
    error: str = Field(default="", validation_alias=AliasPath("error", "message"))


class _Retrieved(BaseModel):
    memory: Memory


class _Nearest(BaseModel):
    found: list[_Retrieved] = Field(default=[], alias="retrievedMemories")


Answer = TypeVar("Answer", bound=BaseModel)


class Client:
    """Each method is one request, which blocks, and raises UserError if it fails."""

    def __init__(self, options: VertexOptions) -> None:
        self.place = Place(options.parent, dict(options.scope))
        self._api_base = options.api_base.rstrip("/")
        self._transport = Transport()

    def page(self, place: Place, token: str) -> MemoryPage:
        scope = json.dumps(json.dumps(place.scope, ensure_ascii=False), ensure_ascii=False)
        query = {"filter": f"scope={scope}", "pageSize": _PAGE_SIZE} | ({"pageToken": token} if token else {})
        return self._call(MemoryPage, "GET", f"{place.parent}/memories", query)

    def write(self, place: Place, write: Write) -> Operation:
        memories = f"{place.parent}/memories"
        if write.method == "POST":
            return self._call(Operation, "POST", memories, {"memoryId": write.memory_id}, write.body)
        query = {"updateMask": ",".join(write.body)} if write.body else {}
        return self._call(Operation, write.method, f"{memories}/{write.memory_id}", query, write.body)

    def operation(self, name: str) -> Operation:
        return self._call(Operation, "GET", name, {})

    def nearest(self, words: str, timeout: float) -> list[Memory]:
        """The nearest first, and as many as Google gives, since the mirrored rules are among them."""
        body = {"scope": self.place.scope, "similaritySearchParams": {"searchQuery": words, "topK": _PAGE_SIZE}}
        answer = self._call(_Nearest, "POST", f"{self.place.parent}/memories:retrieve", {}, body, timeout)
        return [one.memory for one in answer.found]

    def _call(
        self,
        answer: type[Answer],
        method: str,
        path: str,
        query: Mapping[str, object],
        body: Mapping[str, object] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Answer:
        url = f"{self._api_base or google_root(path)}/v1/{quote(path, '/:')}?{urlencode(query, quote_via=quote)}"
        content = json.dumps(body).encode() if body else None
        response = self._transport.request(method, url.removesuffix("?"), content, timeout)
        if response.status != 200:
            raise _refusal(response)
        try:
            return answer.model_validate_json(response.data)
        except ValueError:
            raise UserError(_NOT_GOOGLE) from None


def google_root(name: str) -> str:
    """The server of the location in a resource's name."""
    location = name.partition("/locations/")[2].partition("/")[0]
    is_regional = location != "global" and location.replace("-", "").isalnum()
    return f"https://{location}-aiplatform.googleapis.com" if is_regional else "https://aiplatform.googleapis.com"


def format_reason(reason: str) -> Text:
    """Google's own words, safe to show."""
    return Text.verbatim(repr(shortened(masked(reason), 200)))


def _refusal(response: Response) -> Refused:
    status, notes = response.status, [Text.verbatim(f"HTTP {response.status}")]
    with suppress(ValueError):
        # An error's body has the shape of a failed operation. A 401's may quote a part of the token.
        if status != 401 and (reason := Operation.model_validate_json(response.data).error):
            notes.append(format_reason(reason))
    advice = _ADVICE.get(status, _OUTAGE if status >= 500 else _CHECK_SETTINGS)
    text = Text("Google refused", "Google 拒绝了请求").with_notes(notes).then(Text(". ", "。")).then(advice)
    wait = response.headers.get("Retry-After", "")
    return Refused(text, status, min(int(wait), _MAX_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0)
