"""Checks a Telegram bot's set-up and chats, without polling or posting."""

from collections.abc import Sequence
from typing import Any

from telegram import Bot, User

from bots.telegram.errors import WEBHOOK, translated_errors
from relay.base import Chat, Text
from relay.chat.adapter import ChatMoved, SetupFault, Undeliverable

PRIVACY_MODE = Text(
    "Privacy mode is on: in groups the bot hears only replies to it and commands that carry its name, not "
    "“remember: …”. Make it a group admin, or turn the mode off with /setprivacy in @BotFather and add it to the "
    "group again.",
    "隐私模式已开启：机器人在群里只能收到对它的回复和带它名字的命令，收不到“记住：…”。"
    "请把它设为群管理员，或在 @BotFather 用 /setprivacy 关闭该模式后重新拉它入群。",
)
_MAY_NOT_POST = Text(
    "The bot cannot post in this Telegram chat. Check the id, and add the bot with the right to post; "
    "in a private chat, press Start.",
    "机器人无法在这个 Telegram 会话里发言。请检查 ID，把机器人加进去并允许它发言；如果是私聊，请先点“开始”。",
)


async def setup_faults(bot: Bot, me: User, chats: Sequence[Chat]) -> list[SetupFault]:
    faults = [SetupFault("privacy_mode", PRIVACY_MODE, broken=False)] if me.can_read_all_group_messages is False else []
    with translated_errors(bot.token):
        if (await bot.get_webhook_info()).url:
            faults.append(SetupFault("webhook", WEBHOOK))
    for chat in chats:
        if not await _may_post(bot, me, chat.user_id or chat.id):
            faults.append(SetupFault("target", _MAY_NOT_POST, chat=chat))
    return faults


async def _may_post(bot: Bot, me: User, chat_id: str) -> bool:
    try:
        with translated_errors(bot.token, sending=True):
            # Raw, because the SDK's classes require fields that an older self-hosted server does not send.
            chat: dict[str, Any] = await bot.do_api_request("get_Chat", {"chat_id": chat_id})
            if chat.get("type") == "private":
                return True
            member: dict[str, Any] = await bot.do_api_request("get_Chat_Member", {"chat_id": chat_id, "user_id": me.id})
    except ChatMoved:  # The next post follows it.
        return True
    except Undeliverable:
        return False
    match member.get("status"):
        case "administrator":
            return member.get("can_post_messages") is not False
        case "member":
            return chat.get("type") != "channel" and chat.get("permissions", {}).get("can_send_messages") is not False
        case "restricted":
            return bool(member.get("is_member") and member.get("can_send_messages"))
    return False
