"""Feishu's and Lark's group webhooks (自定义机器人)."""

import base64
import hmac
import time

from bots.feishu.card import Json, card, compact, post, within_element_limit
from bots.webhooks.hook import Hook, HookResponse
from bots.webhooks.sender import Webhooks
from relay.base import Text
from relay.chat.reply import Reply

MAX_BODY_BYTES = 20_000

_SIGNED = Hook("", secret="any")  # Every signature has the same length.
_BUSY = {11232, 11233, 99991400}
_BAD_REQUEST = 9499  # Also given for too many requests.
_HOOK_REFUSALS = {
    19001: Text(
        "It was deleted, or its address is wrong. Add a custom bot to the group and put its address in the settings.",
        "它已被删除，或地址有误。请在群里添加自定义机器人，并把新地址填入设置。",
    ),
    19007: Text(
        "Its bot is disabled. Enable it in the group's settings, or add another.",
        "该机器人已停用。请在群设置中启用，或重新添加一个。",
    ),
    19021: Text(
        "The signature was rejected. Copy the secret from the bot's security settings, and check this machine's clock.",
        "签名校验失败。请从机器人的安全设置中复制密钥，并检查本机时间。",
    ),
    19022: Text(
        "This machine's IP address is not allowed. Add it in the bot's security settings, or use a signature instead.",
        "本机 IP 不在白名单内。请在机器人的安全设置中添加，或改用签名校验。",
    ),
    19024: Text(
        "The bot takes only messages that hold one of its keywords. In its security settings, use a signature instead.",
        "该机器人只接收含有自定义关键词的消息。请在它的安全设置中改用签名校验。",
    ),
}


class FeishuWebhooks(Webhooks):
    platform = "feishu-webhook"
    _label = Text("Feishu", "飞书")
    _code_field = "code"
    _hook_refusals = _HOOK_REFUSALS

    def _fits_card(self, reply: Reply) -> bool:
        body = self._card_body(reply, _SIGNED)
        return len(body.encode()) <= MAX_BODY_BYTES and within_element_limit(body)

    def _fits_plain(self, reply: Reply) -> bool:
        return len(self._plain_body(reply, _SIGNED).encode()) <= MAX_BODY_BYTES

    def _card_body(self, reply: Reply, hook: Hook) -> str:
        return compact({"msg_type": "interactive", "card": card(reply)} | _signature(hook))

    def _plain_body(self, reply: Reply, hook: Hook) -> str:
        return compact({"msg_type": "post", "content": {"post": post(reply)}} | _signature(hook))

    def _is_busy(self, answer: HookResponse) -> bool:
        code = answer.fields["code"]
        return code in _BUSY or (code == _BAD_REQUEST and "too many" in str(answer.fields.get("msg")).lower())


def _signature(hook: Hook) -> Json:
    if not hook.secret:
        return {}
    timestamp = str(int(time.time()))
    # The timestamp and the secret make the key, and the message is empty.
    digest = hmac.digest(f"{timestamp}\n{hook.secret.strip()}".encode(), b"", "sha256")
    return {"timestamp": timestamp, "sign": base64.b64encode(digest).decode()}
