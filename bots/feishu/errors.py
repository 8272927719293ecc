"""What each of Feishu's error codes means to the relay, and what the owner can do about it."""

from collections.abc import Mapping
from dataclasses import dataclass

from relay.base import Text, UserError, shortened
from relay.base.tls import certificate_fault
from relay.chat.adapter import Misconfigured, TryAgain, Undeliverable

STALE_TOKEN = 99991663
BAD_PARAMETER = 230001
NO_SUCH_CHAT = {230034, 232006, 232009}
GONE = {*NO_SUCH_CHAT, 230002, 230019, 230073, 230110}  # Also: bot removed; thread gone, hidden or deleted.
BAD_CARD = {BAD_PARAMETER, 230025, 230099}
# Recalled, topic gone, hidden from the bot, of a type that takes no reply, threads switched off, deleted.
BAD_REPLY_TARGET = {230011, 230019, 230050, 230054, 230071, 231003}

BAD_CREDENTIALS = Text(
    "Feishu rejected the app's credentials. Copy feishu.app_id and feishu.app_secret again from the developer "
    "console; a Lark app also needs feishu.api_base.",
    "飞书拒绝了应用凭证。请从开发者后台重新复制 feishu.app_id 和 feishu.app_secret；Lark 还需设置 feishu.api_base。",
)
BAD_API_BASE = Text(
    "feishu.api_base must be an https address with no path, such as https://open.larksuite.com.",
    "feishu.api_base 必须是不带路径的 https 地址，例如 https://open.larksuite.com。",
)
CONNECTION_LOST = Text("The connection to Feishu dropped; reconnecting.", "与飞书的连接已断开，正在重连。")
CONNECTION_REFUSED = Text(
    "Feishu refused the long connection. Use a custom app that is enabled, and stop other programs connected as it.",
    "飞书拒绝了长连接。请使用已启用的企业自建应用，并停止其他使用该应用的程序。",
)
BOT_OFF = Text(
    "The Feishu app has no bot. Add the Bot feature in the developer console and publish a new version.",
    "飞书应用未启用机器人。请在开发者后台添加「机器人」能力并发布新版本。",
)

_BUSY = Text("Feishu is busy or limiting our rate; trying again later.", "飞书繁忙或正在限流，稍后重试。")
_NO_SCOPE = Text(
    "The Feishu app lacks a permission. Add it in the developer console and publish a new version.",
    "飞书应用缺少权限。请在开发者后台开通后发布新版本。",
)
_NO_QUOTA = Text(
    "This month's Feishu API quota, shared by all your custom apps, is used up. Upgrade the plan or wait for the 1st.",
    "本月飞书 API 调用量（所有自建应用共用）已用完。请升级版本，或等到下月 1 日。",
)
_NO_CHAT = Text(
    "That Feishu chat does not exist or was dissolved. Check its id.", "该飞书会话不存在或已解散，请检查会话 ID。"
)
_MUTED = Text(
    "The bot may not post in that Feishu chat. Ask the group's owner to allow it.",
    "机器人无权在该飞书会话中发言，请让群主开放权限。",
)
_REVIEW = Text(
    "Feishu's content review blocked the message. A phone number or e-mail address in it can be the cause.",
    "消息未通过飞书内容审核，可能是因为含有手机号或邮箱地址。",
)
NOT_A_MEMBER = Text("The bot is not in that Feishu chat. Add it again.", "机器人不在该飞书会话中，请重新添加。")
_OUT_OF_RANGE = Text(
    "The Feishu app is not available to that user. Widen its availability and publish a new version.",
    "该用户不在飞书应用的可用范围内。请扩大可用范围并发布新版本。",
)
_STOPPED = Text(
    "That user has stopped the bot's messages. They can resume them in the chat's settings.",
    "该用户已停止接收机器人消息，可在会话设置中恢复。",
)
_REFUSED = Text("Feishu refused the request.", "飞书拒绝了请求。")


class NameUnknown(Exception):
    """A group message mentions someone, and Feishu has not told us whether that is the bot."""


class QuotaSpent(Misconfigured):
    """Every call is refused until the month ends, and events still arrive."""


_ERRORS_BY_CODE: tuple[tuple[set[int], type[UserError], Text], ...] = (
    ({1, 11232, 230020, 230049, 99991400, 1000040343}, TryAgain, _BUSY),
    ({STALE_TOKEN}, TryAgain, Text("Feishu's access token expired; renewing it.", "飞书访问凭证已过期，正在更新。")),
    ({99991403}, QuotaSpent, _NO_QUOTA),
    ({230027, 99991672}, Misconfigured, _NO_SCOPE),
    ({11205, 230006}, Misconfigured, BOT_OFF),
    ({230002}, Undeliverable, NOT_A_MEMBER),
    (NO_SUCH_CHAT, Undeliverable, _NO_CHAT),
    ({230013}, Undeliverable, _OUT_OF_RANGE),
    ({230018, 230035}, Undeliverable, _MUTED),
    ({230053}, Undeliverable, _STOPPED),
    ({230022, 230028}, Undeliverable, _REVIEW),
)


@dataclass
class Refusal(Exception):
    """An answer from Feishu whose code is not 0."""

    status: int
    code: int
    detail: str
    wait: float | None
    signing_in: bool

    def to_error(self) -> UserError:
        kind, text = self._classify()
        # Feishu's own words name the missing scope or the bad field, but about a credential they might quote it.
        about_credentials = self.signing_in or self.code == STALE_TOKEN
        cause = str(self.code) if about_credentials else shortened(f"{self.code} {self.detail}", 300)
        text = Text(f"{text.en} ({cause})", f"{text.zh}（{cause}）")
        return TryAgain(text, self.wait) if kind is TryAgain else kind(text)

    def _classify(self) -> tuple[type[UserError], Text]:
        # The code comes before the status: the monthly quota is an HTTP 429 too.
        for codes, kind, text in _ERRORS_BY_CODE:
            if self.code in codes:
                return kind, text
        if self.status == 429 or self.status >= 500:
            return TryAgain, _BUSY
        return (Misconfigured, BAD_CREDENTIALS) if self.signing_in else (Undeliverable, _REFUSED)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that Feishu's gateway asks us to wait."""
    try:
        return float(headers["x-ogw-ratelimit-reset"])
    except (KeyError, ValueError):
        return None


def connection_failed(error: Exception) -> TryAgain:
    """The error's own text is left out: it can hold the proxy's password or the socket's ticket."""
    fault = certificate_fault(error)
    return TryAgain(fault) if fault else unreachable(type(error).__name__)


def unreachable(cause: str, wait: float | None = None) -> TryAgain:
    return TryAgain(
        Text(
            f"Cannot reach Feishu ({cause}). If this lasts, check the network, feishu.proxy and feishu.api_base.",
            f"无法连接飞书（{cause}）。如果一直如此，请检查网络、feishu.proxy 和 feishu.api_base。",
        ),
        wait,
    )
