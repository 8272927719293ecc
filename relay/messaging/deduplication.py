"""Knows a message that has come before: again from its platform, or once more by way of OpenClaw."""

import hashlib
import zlib
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, select

from relay.base.address import Chat
from relay.chat.message import Message
from relay.rules.rule import fingerprint
from relay.store.tables.chats import messages
from relay.store.tables.rules import changes

_SAME_MOMENT = timedelta(seconds=60)

_RECEIVED = messages.insert()
_SEEN = select(messages.c.key).where(messages.c.key == bindparam("wanted"))
_ACTED_ON = select(changes.c.id).filter_by(
    message_id=bindparam("message_id"), chat=bindparam("chat"), said_at=bindparam("said_at")
)


def key_of(message: Message) -> str:
    """An edit's time is only to the second, so its text tells it from the next."""
    edit = f"@{message.edited_at.timestamp():.0f}-{zlib.crc32(message.text.encode()):x}" if message.edited_at else ""
    return f"{_channel_of(message, message.chat)}:{message.id}{edit}"


def _channel_of(message: Message, chat: Chat) -> str:
    """OpenClaw knows a thread that is a channel by its id alone, and so does our bot until the thread is cached."""
    return f"{chat.platform}:{chat.topic if message.topic_is_channel and chat.topic else chat.id}"


class Deduplicator:
    def __init__(self, db: Connection, now: datetime) -> None:
        self._db = db
        self._now = now

    def is_new(self, message: Message, key: str) -> bool:
        if message.edited_at:  # The original may still be on its way, and is out of date.
            self._note(key_of(replace(message, edited_at=None)), self._now)
            return self._note(key, self._now)
        # Keys are pruned, and early under a wrong clock. The rules' history never is.
        origin = {"message_id": message.id, "chat": str(message.chat), "said_at": message.sent_at}
        return self._note(key, self._now) and not self._db.execute(_ACTED_ON, origin).first()

    def prune(self, before: datetime) -> None:
        self._db.execute(messages.delete().where(messages.c.received_at < before))

    def is_second_hearing(self, message: Message, words: str) -> bool:
        """Bots in one group hear one message under different ids. It is new only if no other has heard it oftener."""
        if message.private or message.edited_at:
            return False
        place = _channel_of(message, message.same_as or message.chat)
        said = hashlib.sha256(f"{place}:{fingerprint(words)}".encode()).hexdigest()[:24]
        bot = f"{zlib.crc32(str(message.chat).encode()):x}"
        lately = select(messages.c.key).where(
            messages.c.key.between(f"heard/{said}/", f"heard/{said}0"),
            messages.c.received_at.between(message.sent_at - _SAME_MOMENT, message.sent_at + _SAME_MOMENT),
        )
        hearings = Counter(key.split("/")[2] for key in self._db.scalars(lately))
        self._note(f"heard/{said}/{bot}/{message.id}", message.sent_at)
        return hearings[bot] < max(hearings.values(), default=0)

    def _note(self, key: str, at: datetime) -> bool:
        if self._db.execute(_SEEN, {"wanted": key}).first():
            return False
        self._db.execute(_RECEIVED, {"key": key, "received_at": at})
        return True
