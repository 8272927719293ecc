"""Replies and notices. Unprompted notices go only to owners' private chats."""

from collections.abc import Iterable

from sqlalchemy import Connection

from relay.base import Chat, Clock, Text
from relay.base.options import Options
from relay.chat.reply import Button, Reply
from relay.messaging.outbox import DeferredReply, Outbox
from relay.messaging.owners import Owners

Choice = tuple[Text, str]
"""A button's label and the command that it stands for."""


class Notifier:
    """Builds replies in the configured language, and posts notices to the outbox."""

    def __init__(self, options: Options, clock: Clock) -> None:
        self._options = options
        self._now = clock

    def reply(self, text: Text, *choices: Choice) -> Reply:
        language = self._options.language
        return Reply(text[language], buttons=tuple(Button(label[language], command) for label, command in choices))

    def tell_owners(self, db: Connection, key: str, notice: Text | Reply | DeferredReply) -> None:
        body = self.reply(notice) if isinstance(notice, Text) else notice
        self.tell(db, Owners(db, self._options).private_chats(), key, body)

    def tell(self, db: Connection, chats: Iterable[Chat], key: str, body: Reply | DeferredReply) -> None:
        """Posts to each chat, at most once for each key."""
        for chat in chats:
            Outbox(db).post(f"{key}>{chat}", chat, body, self._now())
