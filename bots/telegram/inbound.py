"""A Telegram update as a Message."""

import re
from datetime import UTC, datetime

import telegram
from telegram.constants import ChatID, ChatType, MessageEntityType

from relay.chat.message import Chat, Message

PLATFORM = "telegram"

# Anonymous admins, channels and linked-channel posts: each id stands for many people.
_SHARED_SENDERS = {ChatID.ANONYMOUS_ADMIN, ChatID.FAKE_CHANNEL, ChatID.SERVICE_CHAT}
_COMMAND_FOR_A_BOT = re.compile(r"(/\w+)@(\w+)", re.ASCII)


def message_in(update: telegram.Update, me: telegram.User) -> Message | None:
    """None when there is nothing for the relay to hear."""
    if update.callback_query:
        return _pressed(update.callback_query)
    typed = update.message or update.edited_message
    return _typed(typed, me) if typed else None


def _pressed(press: telegram.CallbackQuery) -> Message | None:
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


def _typed(typed: telegram.Message, me: telegram.User) -> Message | None:
    sender = typed.from_user
    if sender is None or sender.is_bot or typed.sender_chat or sender.id in _SHARED_SENDERS:
        return None
    written = _plain_text(typed)
    if not written:
        return None
    command = _COMMAND_FOR_A_BOT.match(written)
    if command and command[2].lower() != str(me.username).lower():
        return None
    text = _without_mention(command[1] + written[command.end() :] if command else written, me)

    original = typed.reply_to_message
    if original and original.forum_topic_created:
        original = None  # Every message in a topic is reported as a reply to the topic's creation.
    author = original.from_user if original else None
    private = typed.chat.type == ChatType.PRIVATE
    addressed = private or text != written or author == me
    replies_to_a_person = author is not None and author != sender and not author.is_bot
    return Message(
        chat=_chat_of(typed),
        id=f"{me.id}-{typed.message_id}",  # In a private chat, each bot counts from 1.
        sender_id=str(sender.id),
        sender_name=sender.full_name,
        text="/help" if private and text == "/start" else text,  # What Telegram's Start button types.
        sent_at=typed.date,
        private=private,
        addressed=addressed,
        for_someone_else=not addressed and (text.startswith("@") or replies_to_a_person),
        quoted=typed.quote.text if typed.quote else _plain_text(original) if original else "",
        forwarded=typed.forward_origin is not None,
        edited_at=typed.edit_date,
        reply_handle=_reply_handle(typed),
    )


def _chat_of(message: telegram.MaybeInaccessibleMessage) -> Chat:
    # Outside forums, a chain of replies has a thread id too.
    topic = message.message_thread_id if isinstance(message, telegram.Message) and message.is_topic_message else None
    return Chat(PLATFORM, str(message.chat.id), str(topic or ""))


def _reply_handle(message: telegram.MaybeInaccessibleMessage) -> str:
    return f"{message.chat.id}:{message.message_id}"


def _plain_text(message: telegram.Message) -> str:
    """The text or caption, with what only its entities hold spelled out: links, and mentions without a username."""
    units = bytearray((message.text or message.caption or "").encode("utf-16-le"))
    insertions = []
    for entity in message.entities or message.caption_entities:
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        if entity.type == MessageEntityType.TEXT_MENTION:
            insertions.append((start, "@"))
        elif entity.type == MessageEntityType.TEXT_LINK:
            insertions.append((end, f" ({entity.url})"))
    for position, words in sorted(insertions, reverse=True):
        units[position:position] = words.encode("utf-16-le")
    return units.decode("utf-16-le").strip()


def _without_mention(text: str, me: telegram.User) -> str:
    # ASCII, because Chinese is written with no space around a mention.
    mention = rf"(?<![\w/])@{me.username}\b"
    return re.sub(rf"^{mention}[,:，：]|{mention} ?", "", text, flags=re.ASCII | re.IGNORECASE).strip()
