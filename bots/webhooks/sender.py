"""The base class of the group webhook senders."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import aiohttp

from bots.common.fallback import PlainFallback
from bots.webhooks.hook import Hook, HookResponse, call
from relay.base import Chat, Text
from relay.base.tls import certificate_fault
from relay.chat.adapter import Outgoing, Rate, TryAgain, Undeliverable
from relay.chat.reply import Reply

_TRANSIENT_STATUSES = {403, 407, 408, 429}  # With no code in the body, these come from something in between.

_NO_SUCH_HOOK = Text(
    "No webhook has this name. Add it to the settings, or correct the name.",
    "没有这个名字的 webhook。请在设置中添加，或改正名字。",
)
_BAD_ADDRESS = Text(
    "Its address or its proxy is not a URL. Copy the whole address from the group's bot, and write a proxy like "
    "http://127.0.0.1:7890.",
    "它的地址或代理不是有效的网址。请从群机器人处完整复制地址；代理请写成 http://127.0.0.1:7890 这样的形式。",
)
_NOT_A_HOOK = Text(
    "What answered is not a group webhook of this platform. Copy the whole address again from the group's bot.",
    "应答的不是该平台的群 webhook。请从群机器人处重新完整复制地址。",
)
_UNREACHABLE = Text(
    "It cannot be reached. If this lasts, check the network and the webhook's proxy.",
    "无法连接。如果一直如此，请检查网络和该 webhook 的代理。",
)
_BUSY = Text("The platform is busy or limiting our rate; trying again later.", "平台繁忙或正在限流，稍后重试。")
_REFUSED = Text(
    "The message was refused. Look up the code in the platform's documentation.",
    "消息被拒收。请在平台文档中查询该错误码。",
)


class Webhooks(ABC):
    """Sends to one platform's webhooks. A chat's id is a hook's name, and the result is a code in the response."""

    platform: str
    _label: Text
    _code_field: str
    _hook_refusals: Mapping[int, Text]
    """Codes that blame the hook and not the message, with the fix."""

    def __init__(self, hooks: Mapping[str, Hook]) -> None:
        self._hooks = hooks
        self._fallback = PlainFallback(self._try_card, self._send_plain, self._fits_plain)

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return (Rate(5, 1), Rate(20, 60))

    def fits(self, reply: Reply) -> bool:
        reply = replace(reply, buttons=())
        return self._fits_card(reply) if reply.is_card else self._fits_plain(reply)

    async def send(self, outgoing: Outgoing) -> None:
        reply = replace(outgoing.reply, buttons=())  # A webhook receives neither a press nor a typed command.
        if reply != Reply():
            await self._fallback.send(replace(outgoing, reply=reply))

    async def close(self) -> None:  # noqa: B027
        """Nothing stays open between messages."""

    @abstractmethod
    def _fits_card(self, reply: Reply) -> bool: ...

    @abstractmethod
    def _fits_plain(self, reply: Reply) -> bool: ...

    @abstractmethod
    def _card_body(self, reply: Reply, hook: Hook) -> str: ...

    @abstractmethod
    def _plain_body(self, reply: Reply, hook: Hook) -> str: ...

    @abstractmethod
    def _is_busy(self, answer: HookResponse) -> bool: ...

    async def _try_card(self, outgoing: Outgoing) -> bool:
        return not await self._post(outgoing, self._card_body)

    async def _send_plain(self, outgoing: Outgoing) -> None:
        if code := await self._post(outgoing, self._plain_body):
            raise Undeliverable(self._explain(outgoing.chat.id, _REFUSED, code))

    async def _post(self, outgoing: Outgoing, format_body: Callable[[Reply, Hook], str]) -> int:
        """Returns 0, or the code with which this one message was refused. Any other failure raises."""
        name = outgoing.chat.id
        if name not in self._hooks:
            raise Undeliverable(self._explain(name, _NO_SUCH_HOOK))
        body = format_body(outgoing.reply, self._hooks[name])
        try:
            answer = await call(self._hooks[name], body)
        except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
            raise Undeliverable(self._explain(name, _BAD_ADDRESS)) from None
        except (aiohttp.ClientError, OSError) as error:
            cause = certificate_fault(error) or _UNREACHABLE
            raise TryAgain(self._explain(name, cause, type(error).__name__)) from None
        except ValueError:  # Last, because a certificate error is one too.
            raise Undeliverable(self._explain(name, _BAD_ADDRESS)) from None
        code = answer.fields.get(self._code_field)
        status = f"HTTP {answer.status}"
        if not isinstance(code, int) or (code == 0 and answer.status != 200):
            if answer.status in _TRANSIENT_STATUSES or answer.status >= 500:
                raise TryAgain(self._explain(name, _UNREACHABLE, status))
            raise Undeliverable(self._explain(name, _NOT_A_HOOK, status))
        if code in self._hook_refusals:
            raise Undeliverable(self._explain(name, self._hook_refusals[code], code))
        if self._is_busy(answer) or answer.status == 429 or answer.status >= 500:
            raise TryAgain(self._explain(name, _BUSY, code), answer.wait)
        return code

    def _explain(self, name: str, text: Text, cause: object = None) -> Text:
        """The platform's own words are left out, since an error page may quote the address."""
        hook = Text(f"{self._label.en} webhook “{name}”", f"{self._label.zh} webhook「{name}」")
        hook = hook.with_notes([] if cause is None else [Text.verbatim(str(cause))])
        return Text(f"{hook.en}: {text.en}", f"{hook.zh}：{text.zh}")
