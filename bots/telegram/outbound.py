"""A Reply as the arguments of sendMessage."""

import html
import re
from functools import partial
from typing import Any

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity, ReplyParameters
from telegram.constants import InlineKeyboardButtonLimit, InlineKeyboardMarkupLimit, MessageLimit, ParseMode

from bots.common.formatting import format_card
from relay.base import Chat, Text, encodable, utf16_length
from relay.chat.adapter import Outgoing, Undeliverable
from relay.chat.reply import Reply

_SHORT_LABEL_BYTES = 12  # Twelve letters or four Chinese characters: about a third of a phone's width.
_GENERAL_TOPIC = "1"
# Telegram finds @names even in plain text and notifies their owners, but not inside code.
_MENTION = re.compile(r"((?<!\w)@\w+)", re.ASCII)


def fits(reply: Reply) -> bool:
    # Length is counted after markup is parsed, so a card is as long as its plain form, and has no fewer entities.
    return (
        utf16_length(encodable(reply.plain())) <= MessageLimit.MAX_TEXT_LENGTH
        and _card_html(reply).count("</") <= MessageLimit.MESSAGE_ENTITIES
        and len(reply.buttons) <= InlineKeyboardMarkupLimit.TOTAL_BUTTON_NUMBER
        and all(len(button.command.encode()) <= InlineKeyboardButtonLimit.MAX_CALLBACK_DATA for button in reply.buttons)
    )


def plain_arguments(outgoing: Outgoing) -> dict[str, Any]:
    """No markup and no reply target: the form with the least for Telegram to reject."""
    text = encodable(outgoing.reply.plain()) or "…"  # Buttons cannot be sent without any text.
    names = [MessageEntity(MessageEntity.CODE, name.start(), len(name[0])) for name in _MENTION.finditer(text)]
    return {
        "chat_id": outgoing.chat.user_id or outgoing.chat.id,
        "message_thread_id": _thread_id(outgoing.chat),
        "text": text,
        "entities": MessageEntity.adjust_message_entities_to_utf_16(text, names) or None,
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
        "reply_markup": _keyboard(outgoing.reply),
    }


def rich_arguments(outgoing: Outgoing) -> dict[str, Any]:
    arguments = plain_arguments(outgoing)
    if outgoing.reply.is_card:
        arguments |= {"text": _card_html(outgoing.reply), "parse_mode": ParseMode.HTML, "entities": None}
    chat_id, _, message_id = outgoing.reply_handle.partition(":")
    # Once a group has become a supergroup, the same message id means another message.
    if chat_id == arguments["chat_id"]:
        arguments["reply_parameters"] = ReplyParameters(int(message_id), allow_sending_without_reply=True)
    return arguments


def _thread_id(chat: Chat) -> int | None:
    if chat.topic in ("", _GENERAL_TOPIC):  # Telegram rejects General's own id.
        return None
    if not chat.topic.isdecimal():
        raise Undeliverable(
            Text(
                f"The topic in {chat} must be a number. Send /brief here in the topic instead.",
                f"{chat} 里的话题必须是数字。也可以直接在该话题里发送 /brief here。",
            )
        )
    return int(chat.topic)


def _keyboard(reply: Reply) -> InlineKeyboardMarkup | None:
    keys = [InlineKeyboardButton(button.label, callback_data=button.command) for button in reply.buttons]
    # Telegram shares a row's width equally and clips the labels.
    width = 3 if len(keys) == 3 and all(len(key.text.encode()) <= _SHORT_LABEL_BYTES for key in keys) else 2
    rows = [keys[first : first + width] for first in range(0, len(keys), width)]
    return InlineKeyboardMarkup(rows) if rows else None


def _card_html(reply: Reply) -> str:
    return format_card(reply, partial(_html, bold=True), _html)


def _html(text: str, *, bold: bool = False) -> str:
    pieces = []
    for index, piece in enumerate(_MENTION.split(html.escape(encodable(text), quote=False))):
        if index % 2:
            pieces.append(f"<code>{piece}</code>")  # Beside the bold, since Telegram does not nest code in it.
        elif piece:
            pieces.append(f"<b>{piece}</b>" if bold else piece)
    return "".join(pieces)
