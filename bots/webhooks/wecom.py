"""WeCom's group webhooks (消息推送, formerly 群机器人)."""

import json
import re

from bots.common.formatting import format_card
from bots.webhooks.hook import Hook, HookResponse
from bots.webhooks.sender import Webhooks
from relay.base import Text, encodable
from relay.chat.reply import Reply

MAX_TEXT_BYTES = 2048
MAX_MARKDOWN_BYTES = 4096

_BUSY = {-1, 45009, 45033}  # System busy; over 20 messages a minute; too many calls at once.
_GONE = Text(
    "It was deleted, or its address is wrong. Add a bot to the group and put its address in the settings.",
    "它已被删除，或地址有误。请在群里添加消息推送（群机器人），并把新地址填入设置。",
)
_HOOK_REFUSALS = {
    93000: _GONE,
    93008: _GONE,
    93001: Text(
        "The group takes no messages from bots. Ask its owner to allow them.", "该群不允许推送消息。请让群主开放权限。"
    ),
    93004: Text(
        "It has been disabled. Ask a WeCom administrator to enable it.", "它已被停用。请让企业微信管理员重新启用。"
    ),
}

# WeCom documents no escapes, so an invisible word joiner goes where it breaks the syntax.
_JOINER = "\u2060"
_IN_TAG_OR_MENTION = re.compile(r"(?<=<)(?=[@/a-z])|(?<=@)(?=all\b|所有人)", re.ASCII | re.IGNORECASE)
_IN_MARKDOWN = re.compile(r"(?=\*)|(?<=\*)|(?<=\])(?=\()|^(?=[ \t]*[#>])", re.MULTILINE)
_BACKTICK_LOOKALIKE = "\u02cb"  # One backtick is the whole token, so there is nowhere to break it.


class WeComWebhooks(Webhooks):
    platform = "wecom"
    _label = Text("WeCom", "企业微信")
    _code_field = "errcode"
    _hook_refusals = _HOOK_REFUSALS

    def _fits_card(self, reply: Reply) -> bool:
        return len(format_card(reply, _bold, _escape).encode()) <= MAX_MARKDOWN_BYTES

    def _fits_plain(self, reply: Reply) -> bool:
        return len(_defuse_mentions(reply.plain()).encode()) <= MAX_TEXT_BYTES

    def _card_body(self, reply: Reply, hook: Hook) -> str:
        # Not markdown_v2, which older clients show as source.
        return _body("markdown", format_card(reply, _bold, _escape))

    def _plain_body(self, reply: Reply, hook: Hook) -> str:
        return _body("text", _defuse_mentions(reply.plain()))

    def _is_busy(self, answer: HookResponse) -> bool:
        return answer.fields["errcode"] in _BUSY


def _body(kind: str, content: str) -> str:
    return json.dumps({"msgtype": kind, kind: {"content": content}}, ensure_ascii=False)


def _bold(text: str) -> str:
    words = _escape(" ".join(text.split()))
    return f"**{words}**" if words else ""


def _escape(text: str) -> str:
    return _IN_MARKDOWN.sub(_JOINER, _defuse_mentions(text)).replace("`", _BACKTICK_LOOKALIKE)


def _defuse_mentions(text: str) -> str:
    """`<@userid>` is a mention in plain text too."""
    return _IN_TAG_OR_MENTION.sub(_JOINER, encodable(text))
