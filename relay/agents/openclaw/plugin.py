"""The client for our plugin, which writes MEMORY.md, sends messages and asks an agent or its model in the gateway."""

import base64
import hashlib
import http.client
import json
import ssl
from collections.abc import Mapping, Sequence
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import sanitized_line
from relay.base import Text, UserError, shortened
from relay.base.model_backend import Completion, NoUsableAnswer, Prompt, timeout_error
from relay.base.tls import certificate_fault, client_context
from relay.files.errors import MAX_FILE_BYTES, FileChanged

ROUTE = "/sayonce/memory"
SEND_ROUTE = "/sayonce/send"
MODEL_ROUTE = "/sayonce/model"
AGENT_ROUTE = "/sayonce/agent"
HOOKS_ROUTE = "/sayonce/hooks"
RELOAD_ROUTE = "/sayonce/reload"
# A gateway busy with its first turn can take several seconds to answer anything.
TIMEOUT_SECONDS = 10.0
SEND_TIMEOUT_SECONDS = 90.0
SESSION_TIMEOUT_SECONDS = 35.0
_MAX_ANSWER_BYTES = 512_000  # The plugin cuts a model's text so that it fits.


class Trust(StrEnum):
    """Whether OpenClaw trusts a MEMORY.md. Our write never changes this."""

    TRUSTED = "trusted"
    AT_RISK = "at_risk"  # Changed from outside: still loaded, until the agent next edits it.
    UNTRUSTED = "untrusted"


class PluginUnreachable(UserError):
    """The plugin did not answer. The same write can be tried again later."""


class GatewayBusy(PluginUnreachable):
    """The gateway is there, and is starting or slow."""


class RouteMissing(PluginUnreachable):
    """The gateway answered, and no plugin of ours did."""


_NOT_INSTALLED = Text(
    "the OpenClaw plugin is not installed; run `sayonce plugin install`",
    "尚未安装 OpenClaw 插件，请运行 `sayonce plugin install`",
)
_NOT_LOADED = Text(
    "OpenClaw has not loaded the plugin; run `openclaw gateway restart`, and if that lasts, `sayonce plugin install`",
    "OpenClaw 没有加载插件，请运行 `openclaw gateway restart`；仍不行的话再运行 `sayonce plugin install`",
)
_NO_MODEL_ROUTE = Text(
    "the OpenClaw plugin is too old to lend a model, or is not loaded; run `sayonce plugin install`",
    "OpenClaw 插件版本太旧或没有加载，无法借用模型，请运行 `sayonce plugin install`",
)
_ALLOW_ANY_AGENT = "openclaw config set plugins.entries.sayonce.llm.allowAgentIdOverride true"
_STARTING = Text("OpenClaw's gateway is still starting; wait a moment", "OpenClaw 网关还在启动，请稍等")
_RELOADING = Text(
    "OpenClaw's gateway is reloading the plugin; if that lasts, run `openclaw gateway restart`",
    "OpenClaw 网关正在重新加载插件，如果一直这样，请运行 `openclaw gateway restart`",
)
_TIMED_OUT = Text(
    "OpenClaw's gateway did not answer in time; if that lasts, run `openclaw gateway restart`",
    "OpenClaw 网关没有及时响应，如果一直这样，请运行 `openclaw gateway restart`",
)
_WRONG_SECRET = Text(
    "the gateway that answered belongs to another OpenClaw home; check [openclaw] in config.toml",
    "响应的网关属于另一个 OpenClaw 目录，请检查 config.toml 中的 [openclaw]",
)
_REFUSALS = {
    "unknown_agent": Text(
        "OpenClaw's gateway does not know this agent; run `openclaw gateway restart`",
        "OpenClaw 网关不认识这个 Agent，请运行 `openclaw gateway restart`",
    ),
    "wrong_workspace": Text(
        "OpenClaw's gateway uses another workspace for this agent; compare with `openclaw agents list`",
        "OpenClaw 网关给这个 Agent 用的是另一个工作区，请对照 `openclaw agents list` 检查",
    ),
    "not_our_block": Text(
        "the plugin refused a change outside our block; run `sayonce plugin install` to update it",
        "插件拒绝修改规则区块以外的内容，请运行 `sayonce plugin install` 更新插件",
    ),
    "not_a_plain_file": Text(
        "MEMORY.md is a link or not a regular file; put a regular file in its place",
        "MEMORY.md 是链接或不是普通文件，请换成普通文件",
    ),
    "not_writable": Text(
        "OpenClaw's gateway may not write MEMORY.md; check the permissions of the file and its folder",
        "OpenClaw 网关无权写入 MEMORY.md，请检查文件和所在目录的权限",
    ),
    "not_utf8": Text(
        "MEMORY.md is not valid UTF-8, so OpenClaw cannot edit it; save it as UTF-8",
        "MEMORY.md 不是有效的 UTF-8，OpenClaw 无法编辑，请另存为 UTF-8",
    ),
    "tool_denied": Text(
        "OpenClaw's tool policy denies this agent `edit` or `write`; allow them in openclaw.json",
        "OpenClaw 的工具策略禁止这个 Agent 使用 `edit` 或 `write`，请在 openclaw.json 中放开",
    ),
    "default_agent_only": Text(
        f"this OpenClaw lends only its default agent's model; run `{_ALLOW_ANY_AGENT}`, or `openclaw update`",
        f"这个版本的 OpenClaw 只借出默认 Agent 的模型，请运行 `{_ALLOW_ANY_AGENT}` 或 `openclaw update`",
    ),
    "too_large": Text("MEMORY.md is over the 2 MB limit; shorten it", "MEMORY.md 超过了 2 MB 的上限，请精简"),
}


def secret_path(openclaw: OpenClaw) -> Path:
    return openclaw.home / "sayonce" / "secret"


def reply_hooks_marker(openclaw: OpenClaw) -> Path:
    """It is there for as long as the gateway may have the plugin's reply hooks."""
    return secret_path(openclaw).with_name("reply-hooks")


class Plugin:
    """The HTTP client for our plugin in the gateway. Thread-safe, as each call has its own connection."""

    def __init__(self, openclaw: OpenClaw) -> None:
        self._openclaw = openclaw

    def replace(self, agent_id: str, workspace: Path, before: bytes | None, after: bytes) -> Trust:
        """Take the agent's MEMORY.md from `before` (None: missing) to `after`. Only our block may differ."""
        if len(after) > MAX_FILE_BYTES:
            raise UserError(_REFUSALS["too_large"])
        change = {
            "agentId": agent_id,
            "workspace": str(workspace),
            "beforeSha256": None if before is None else hashlib.sha256(before).hexdigest(),
            "afterBase64": base64.b64encode(after).decode(),
        }
        answer = self._call({"change": change})
        if "trust" in answer:
            return Trust(answer["trust"])
        if answer.get("error") == "changed":
            raise FileChanged
        detail = shortened(str(answer.get("detail")), 200)
        failure = Text(
            f"OpenClaw could not write MEMORY.md ({detail}); see `openclaw logs`",
            f"OpenClaw 写入 MEMORY.md 失败（{detail}），请查看 `openclaw logs`",
        )
        raise UserError(_REFUSALS.get(str(answer.get("error")), failure))

    def distrusted(self, agent_id: str, workspace: Path, files: Sequence[str]) -> set[str]:
        answer = self._call({"change": {"agentId": agent_id, "workspace": str(workspace), "files": list(files)}})
        if "distrusted" not in answer:
            raise UserError(_REFUSALS.get(str(answer.get("error")), _NOT_LOADED))
        return set(answer["distrusted"])

    def send(self, message: Mapping[str, str]) -> bool:
        """False if it was held back, because a turn is under way in the session that `after` names."""
        answer = self._call({"message": message}, SEND_ROUTE, SEND_TIMEOUT_SECONDS)
        if "sent" not in answer:
            raise UserError(Text.verbatim(sanitized_line(str(answer.get("detail") or answer.get("error"))).rstrip(".")))
        return bool(answer["sent"])

    def call_session(self, request: Mapping[str, str]) -> dict[str, Any]:
        """Starts a turn in one of our sessions if the request has a `message`, and otherwise reads its history."""
        answer = self._call({"session": request}, AGENT_ROUTE, SESSION_TIMEOUT_SECONDS)
        if "error" in answer:
            detail = Text.verbatim(sanitized_line(str(answer.get("detail") or answer["error"])).rstrip("."))
            raise UserError(_REFUSALS.get(str(answer["error"]), detail))
        return answer

    def has_reply_hooks(self, seconds: float | None = None) -> bool:
        return self._call({}, HOOKS_ROUTE, seconds).get("replyHooks") is True

    def reload_if_idle(self) -> bool:
        """Whether a reload has been started. If the one before it failed, that is raised instead."""
        if "reload" not in (answer := self._call({}, RELOAD_ROUTE, SESSION_TIMEOUT_SECONDS)):
            raise UserError(Text.verbatim(sanitized_line(str(answer.get("detail") or answer.get("error")))))
        return bool(answer["reload"] == "started")

    def check_model(self, agent_id: str) -> None:
        """Raises the reason why the agent's model cannot be borrowed. The model itself is not asked."""
        if not (answer := self._call({"completion": {"agentId": agent_id}}, MODEL_ROUTE)).get("ready"):
            raise _model_failure(answer)

    def complete(self, agent_id: str, prompt: Prompt, seconds: float) -> Completion:
        """Asks the agent's model, with no tools and none of the agent's context. A UserError means that it cannot."""
        request = {"agentId": agent_id, "system": prompt.instructions, "message": prompt.data, "seconds": seconds}
        try:
            # The plugin keeps the time, so its own verdict arrives first.
            answer = self._call({"completion": request}, MODEL_ROUTE, seconds + 2)
        except GatewayBusy as error:
            raise (timeout_error(seconds) if error.text == _TIMED_OUT else error) from None
        if answer.get("error") == "timed_out":
            raise timeout_error(seconds)
        if answer.get("error") == "request_refused":
            raise NoUsableAnswer(_model_failure(answer).text.en)
        if not isinstance(text := answer.get("text"), str):
            raise _model_failure(answer)
        sent, received = (count if isinstance(count := answer.get(key), int) else None for key in ("input", "output"))
        return Completion(text, sent, received)

    def _call(self, request: dict[str, Any], route: str = ROUTE, seconds: float | None = None) -> dict[str, Any]:
        status, body = self._post(route, json.dumps(request).encode(), seconds or TIMEOUT_SECONDS)
        try:
            answer = json.loads(body)
        except ValueError:
            answer = None
        if status == http.HTTPStatus.SERVICE_UNAVAILABLE:
            raise GatewayBusy(_STARTING)
        if not isinstance(answer, dict) or answer.get("plugin") != "sayonce":
            if status == http.HTTPStatus.INTERNAL_SERVER_ERROR:
                raise GatewayBusy(_RELOADING)
            raise RouteMissing(_NO_MODEL_ROUTE if route == MODEL_ROUTE else _NOT_LOADED)
        if status == http.HTTPStatus.UNAUTHORIZED:
            raise PluginUnreachable(_WRONG_SECRET)
        return answer

    def _post(self, route: str, body: bytes, seconds: float) -> tuple[int, bytes]:
        headers = {"Authorization": f"Bearer {self._secret()}", "Content-Type": "application/json"}
        url = self._openclaw.gateway_url()
        try:
            with closing(_connection(url, seconds)) as connection:
                connection.request("POST", urlsplit(url).path + route, body, headers)
                response = connection.getresponse()
                return response.status, response.read(_MAX_ANSWER_BYTES)
        except TimeoutError:
            raise GatewayBusy(_TIMED_OUT) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            address = urlsplit(url).netloc.rpartition("@")[2]
            raise PluginUnreachable(
                certificate_fault(error)
                or Text(
                    f"OpenClaw's gateway is not running at {address}; run `openclaw gateway start`",
                    f"OpenClaw 网关没有在 {address} 运行，请运行 `openclaw gateway start`",
                )
            ) from None

    def _secret(self) -> str:
        path = secret_path(self._openclaw)
        try:
            secret = path.read_bytes().strip()
        except PermissionError:
            raise PluginUnreachable(
                Text(
                    f"{path} cannot be read; run sayonce as the user who runs OpenClaw",
                    f"无法读取 {path}，请用运行 OpenClaw 的用户来运行 sayonce",
                )
            ) from None
        except OSError:
            secret = b""
        if not secret.isalnum():
            raise PluginUnreachable(_NOT_INSTALLED)
        return secret.decode()


def _model_failure(answer: Mapping[str, Any]) -> UserError:
    # Cut at the first brace, where a provider may echo our data.
    detail = sanitized_line(str(answer.get("detail") or answer.get("error")).partition("{")[0]).rstrip(".")
    failure = Text(
        f"OpenClaw could not ask the agent's model ({detail}); see `openclaw models status` and `openclaw logs`",
        f"OpenClaw 调用 Agent 的模型失败（{detail}），请查看 `openclaw models status` 和 `openclaw logs`",
    )
    return UserError(_REFUSALS.get(str(answer.get("error")), failure))


def _connection(url: str, seconds: float) -> http.client.HTTPConnection:
    """http.client, unlike urllib, knows nothing of proxies or redirects, so the secret goes nowhere else."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if parts.scheme != "https":
        return http.client.HTTPConnection(host, parts.port, timeout=seconds)
    if host == "127.0.0.1":  # The gateway signs its own certificate.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    else:
        context = client_context()
    return http.client.HTTPSConnection(host, parts.port, timeout=seconds, context=context)
