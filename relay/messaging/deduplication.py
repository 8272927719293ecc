"""Detects duplicate messages: redelivered by their platform, or also received through OpenClaw."""

import hashlib
import zlib
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, select

from relay.base import Chat
from relay.chat.message import Message
from relay.rules.rule import fingerprint
from relay.store.tables.chats import messages
from relay.store.tables.rules import changes

_DUPLICATE_WINDOW = timedelta(seconds=60)

_INSERT = messages.insert()
_SEEN = select(messages.c.key).where(messages.c.key == bindparam("wanted"))
_ACTED_ON = select(changes.c.id).filter_by(
    message_id=bindparam("message_id"), chat=bindparam("chat"), said_at=bindparam("said_at")
)


def key_of(message: Message) -> str:
    """An edit's time is only to the second, so its text tells it from the next."""
    edit = f"@{message.edited_at.timestamp():.0f}-{zlib.crc32(message.text.encode()):x}" if message.edited_at else ""
    return f"{channel_of(message, message.chat)}:{message.id}{edit}"


def channel_of(message: Message, chat: Chat) -> str:
    """OpenClaw knows a thread that is a channel by its id alone, and so does our bot until the thread is cached."""
    return f"{chat.platform}:{chat.topic if message.topic_is_channel and chat.topic else chat.id}"


class Deduplicator:
    """Records the keys of incoming messages, so that each is acted on once."""

    def __init__(self, db: Connection, now: datetime) -> None:
        self._db = db
        self._now = now

    def is_new(self, message: Message, key: str) -> bool:
        if message.edited_at:  # The original may still be on its way, and is out of date.
            self._record(key_of(replace(message, edited_at=None)), self._now)
            return self._record(key, self._now)
        # Keys are pruned, and early under a wrong clock. The rules' history never is.
        origin = {"message_id": message.id, "chat": str(message.chat), "said_at": message.sent_at}
        return self._record(key, self._now) and not self._db.execute(_ACTED_ON, origin).first()

    def prune(self, before: datetime) -> None:
        self._db.execute(messages.delete().where(messages.c.received_at < before))

    def is_cross_bot_duplicate(self, message: Message, words: str) -> bool:
        """Whether another bot in the group, which gets other ids for messages, has received this text more often."""
        if message.private or message.edited_at:
            return False
        channel = channel_of(message, message.same_as or message.chat)
        digest = hashlib.sha256(f"{channel}:{fingerprint(words)}".encode()).hexdigest()[:24]
        bot = f"{zlib.crc32(str(message.chat).encode()):x}"
        recent = select(messages.c.key).where(
            messages.c.key.between(f"heard/{digest}/", f"heard/{digest}0"),
            messages.c.received_at.between(message.sent_at - _DUPLICATE_WINDOW, message.sent_at + _DUPLICATE_WINDOW),
        )
        count_by_bot = Counter(key.split("/")[2] for key in self._db.scalars(recent))
        self._record(f"heard/{digest}/{bot}/{message.id}", message.sent_at)
        return count_by_bot[bot] < max(count_by_bot.values(), default=0)

    def _record(self, key: str, at: datetime) -> bool:
        if self._db.execute(_SEEN, {"wanted": key}).first():
            return False
        self._db.execute(_INSERT, {"key": key, "received_at": at})
        return True
