"""Converts a Telegram update into a Message."""

import logging
import re
from datetime import UTC, datetime, timedelta
from typing import Any

import telegram
from telegram.constants import ChatID, ChatType

from bots.common.mentions import strip_bot_mention
from bots.telegram.content import apply_entities, plain_text
from relay.base import Chat
from relay.chat.message import Message, VoiceNote

PLATFORM = "telegram"

# Anonymous admins, channels and linked-channel posts: each id stands for many people.
_SHARED_SENDERS = {ChatID.ANONYMOUS_ADMIN, ChatID.FAKE_CHANNEL, ChatID.SERVICE_CHAT}
_COMMAND_FOR_A_BOT = re.compile(r"(/\w+)@(\w+)", re.ASCII)
_REQUIRED_FIELDS = ("message_id", "date", "chat", "from", "sender_chat", "is_topic_message", "message_thread_id")
_TEXT_FIELDS = ("text", "caption", "entities", "caption_entities", "rich_message", "forward_origin")

log = logging.getLogger(__name__)


def parse_update(raw: dict[str, Any]) -> telegram.Update:
    """The SDK refuses a whole update over one attachment that it does not know, so that is then left out."""
    try:
        return telegram.Update.de_json(raw)
    except Exception as error:
        log.warning("Read only the words of Telegram update %s: %s", raw["update_id"], type(error).__name__)
        message = {key: value for key, value in raw["message"].items() if key in (*_REQUIRED_FIELDS, *_TEXT_FIELDS)}
        return telegram.Update.de_json({"update_id": raw["update_id"], "message": message | {"unreadable": True}})


def message_from(update: telegram.Update, me: telegram.User) -> Message | None:
    """None when there is nothing for the relay in it."""
    if update.callback_query:
        return _from_button(update.callback_query)
    message = update.message or update.edited_message
    return _from_message(message, me) if message else None


def _from_button(press: telegram.CallbackQuery) -> Message | None:
    if not press.data:
        return None
    shown = press.message
    return Message(
        chat=_chat_of(shown) if shown else Chat(PLATFORM, str(press.from_user.id)),
        id=f"press-{press.id}",
        sender_id=str(press.from_user.id),
        sender_name=press.from_user.full_name,
        text=press.data,
        sent_at=datetime.now(UTC),  # Telegram does not date a press.
        private=shown is None or shown.chat.type == ChatType.PRIVATE,
        addressed=True,
        reply_handle=_reply_handle(shown) if shown else "",
    )


def _from_message(message: telegram.Message, me: telegram.User) -> Message | None:
    sender = message.from_user
    if sender is None or sender.is_bot or message.sender_chat or sender.id in _SHARED_SENDERS:
        return None
    written = plain_text(message)
    private = message.chat.type == ChatType.PRIVATE
    # Pins and the like come as messages too, and nobody expects an answer to those.
    is_attachment = private and (message.effective_attachment or message.checklist or message.api_kwargs)
    if not (written or is_attachment or message.voice):
        return None
    command = _COMMAND_FOR_A_BOT.match(written)
    if command and command[2].lower() != str(me.username).lower() and not private:
        return None
    # ASCII, because Chinese is written with no space around a mention.
    mention = rf"(?ai:(?<![\w/])@{me.username}\b)"
    text = command[1] + written[command.end() :] if command else strip_bot_mention(written, mention, private=private)

    original = message.reply_to_message
    if original and original.forum_topic_created:
        original = None  # Every message in a topic is reported as a reply to the topic's creation.
    original_text = plain_text(original) if original and not message.quote else ""
    author = original.from_user if original else None
    addressed = private or bool(command or re.search(mention, written)) or author == me
    if not (written or addressed):
        return None
    replies_to_a_person = author is not None and author != sender and not author.is_bot
    return Message(
        chat=_chat_of(message),
        # In a private chat, each bot counts from 1. An album comes as many messages, and needs one answer.
        id=f"{me.id}-{message.message_id if written else message.media_group_id or message.message_id}",
        sender_id=str(sender.id),
        sender_name=sender.full_name,
        chat_name=message.chat.title or "",
        text="/help" if private and text == "/start" else text,  # What Telegram's Start button types.
        sent_at=message.date,
        private=private,
        addressed=addressed,
        for_someone_else=not addressed and (text.startswith("@") or replies_to_a_person),
        quoted=apply_entities(message.quote.text, message.quote.entities) if message.quote else original_text,
        forwarded=message.forward_origin is not None,
        edited_at=message.edit_date,
        voice=_voice_note(message.voice) if message.voice else None,
        reply_handle=_reply_handle(message),
    )


def _voice_note(voice: telegram.Voice) -> VoiceNote:
    length = voice.duration
    return VoiceNote(
        voice.file_id, length.total_seconds() if isinstance(length, timedelta) else length, voice.file_size or 0
    )


def _chat_of(message: telegram.MaybeInaccessibleMessage) -> Chat:
    # Outside forums, a chain of replies has a thread id too.
    topic = message.message_thread_id if isinstance(message, telegram.Message) and message.is_topic_message else None
    return Chat(PLATFORM, str(message.chat.id), str(topic or ""))


def _reply_handle(message: telegram.MaybeInaccessibleMessage) -> str:
    return f"{message.chat.id}:{message.message_id}"
