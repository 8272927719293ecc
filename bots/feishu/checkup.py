"""Checks a Feishu app's scopes and chats, without a long connection or a post."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from bots.feishu.api import Api
from bots.feishu.errors import NO_SUCH_CHAT, NOT_A_MEMBER, Refusal
from relay.base import Chat, Text
from relay.chat.adapter import SetupFault


class _Permission(NamedTuple):
    scopes: tuple[str, ...]
    """The one to ask for, then the wider or older ones that also do."""
    ability: Text
    essential: bool = False


_GROUP_MESSAGES = ("im:message.group_msg", "im:message.group_msg:readonly")
_PERMISSIONS = (
    _Permission(("im:message:send_as_bot", "im:message", "im:message:send"), Text("post", "发消息"), essential=True),
    _Permission(
        ("im:message.p2p_msg:readonly", "im:message.p2p_msg"),
        Text("hear private messages", "收到私聊消息"),
        essential=True,
    ),
    _Permission(
        ("im:message.group_at_msg:readonly", "im:message.group_at_msg", *_GROUP_MESSAGES),
        Text("hear mentions in groups", "收到群里 @ 它的消息"),
    ),
    _Permission(_GROUP_MESSAGES, Text("hear a plain “remember: …” in groups", "收到群里不带 @ 的“记住：…”")),
    _Permission(
        ("im:message:readonly", "im:message"),
        Text("read a quoted message, or what it missed while away", "读取被引用的消息和断线期间的消息"),
    ),
    _Permission(
        ("im:chat:readonly", "im:chat", "im:chat:read"),
        Text("tell a private chat from a group when a button is pressed", "在按下按钮时分辨私聊和群聊"),
    ),
)
SCOPES = [permission.scopes[0] for permission in _PERMISSIONS]


async def setup_faults(api: Api, chats: Sequence[Chat]) -> list[SetupFault]:
    try:
        granted = await api.scopes()
        faults = [_scope_fault(permission) for permission in _PERMISSIONS if granted.isdisjoint(permission.scopes)]
    except Refusal as refusal:
        unchecked = Text("The app's scopes could not be checked. ", "无法检查应用的权限。")
        faults = [SetupFault("scopes_unknown", unchecked.then(refusal.to_error().text), broken=False)]
    for chat in chats:
        if not chat.user_id and (cause := await _why_cannot_post(api, chat.id)):
            faults.append(SetupFault("target", cause, chat=chat))
    return faults


def _scope_fault(permission: _Permission) -> SetupFault:
    text = Text(
        f"The bot cannot {permission.ability.en}. Add the scope {permission.scopes[0]} in the developer console and "
        "publish a new version.",
        f"机器人无法{permission.ability.zh}。请在开发者后台开通 {permission.scopes[0]} 权限并发布新版本。",
    )
    return SetupFault("scope", text, permission.essential)


async def _why_cannot_post(api: Api, chat_id: str) -> Text | None:
    try:
        if await api.is_member(chat_id):
            return None
    except Refusal as refusal:  # Any other refusal, such as a missing scope, says nothing about the chat.
        return refusal.to_error().text if refusal.code in NO_SUCH_CHAT else None
    with suppress(Refusal):
        if await api.is_private(chat_id):  # Membership is defined only for groups.
            return None
    return NOT_A_MEMBER
