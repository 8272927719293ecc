"""The stored queue of overheard messages that wait to be read. A message is deleted once it has been."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import Connection, func, select

from relay.base.redaction import masked
from relay.chat.message import Message, Turn
from relay.commands.proposing import source_of
from relay.messaging.deduplication import channel_of, key_of
from relay.rules.rule import fingerprint
from relay.store.database import put
from relay.store.tables.chats import overheard

# No wait is this long, so a message that is due later was queued under a wrong clock.
_MAX_WAIT = timedelta(hours=6)
_MAX_READ_AT_ONCE = 500


@dataclass(frozen=True)
class Overheard:
    """An owner's message that was not said to us. It is stored as JSON, under these field names."""

    message: Message
    """Its text lacks the names that opened it."""
    called: tuple[str, ...] = ()
    """The agents that those names stand for."""
    attempts: int = 0
    """How often a model has failed to answer for it."""
    outages: int = 0
    """How often the call that held it was not taken."""

    @property
    def key(self) -> str:
        return key_of(self.message)

    @property
    def agents(self) -> tuple[str, ...]:
        """Whom it was said to. Empty if that is not known."""
        return self.called or tuple(filter(None, [self.message.agent]))

    @property
    def turn(self) -> Turn:
        return self.message.turn or Turn()

    def with_context(self, change: Callable[[str], str]) -> "Overheard":
        """With the texts around the owner's words changed."""
        message = self.message
        turn = message.turn and message.turn.reworded(change)
        return replace(self, message=replace(message, turn=turn, quoted=change(message.quoted)))


class OverheardQueue:
    """One host's waiting messages, each with the time at which it is to be read."""

    def __init__(self, db: Connection, host: str) -> None:
        self._db = db
        self._host = host
        self._ours = select(overheard.c.body).filter_by(host=host)

    def put(self, heard: Overheard, due: datetime) -> None:
        message = heard.message
        row = {"key": heard.key, "host": self._host, "source": source_of(message), "digest": _digest(message)}
        times = {"said_at": message.sent_at, "due_at": due}
        put(self._db, overheard, [row | times | {"body": _codec().dump_python(heard, mode="json")}])

    def add_turn(self, message: Message, *, due: datetime | None) -> None:
        """Adds the agent's turn to the waiting copy of this message, which another bot may have received first.

        If several agents answer it, it stays with the first.
        """
        is_this = overheard.c.key == key_of(message)
        is_same = is_this if message.private else is_this | (overheard.c.digest == _digest(message))
        same = select(overheard).filter_by(host=self._host).where(is_same)
        if not (row := self._db.execute(same.order_by(is_this.desc(), overheard.c.said_at.desc()).limit(1)).first()):
            return
        heard = _codec().validate_python(row.body)
        if not heard.message.turn or heard.message.agent == message.agent:
            answered = replace(heard.message, agent=message.agent, turn=message.turn)
            self.put(replace(heard, message=answered), due if due and not heard.attempts else row.due_at)

    def due(self, now: datetime) -> list[Overheard]:
        """Oldest first. Once any is due, those whose turn has ended come along, to save calls."""
        is_due = ~overheard.c.due_at.between(now + timedelta.resolution, now + _MAX_WAIT)
        if not self._db.execute(self._ours.where(is_due).limit(1)).first():
            return []
        rows = self._ours.add_columns(is_due).order_by(is_due.desc(), overheard.c.said_at).limit(_MAX_READ_AT_ONCE)
        waiting = [(_codec().validate_python(body), was_due) for body, was_due in self._db.execute(rows)]
        busy = {heard.agents for heard, was_due in waiting if was_due}
        early = (one for one, was_due in waiting if not was_due and one.turn.ended and not one.attempts)
        chosen = [*(heard for heard, was_due in waiting if was_due), *(one for one in early if one.agents in busy)]
        return sorted(chosen, key=_order_said)

    def postpone(self, batch: Iterable[Overheard], due: datetime) -> None:
        keys = [heard.key for heard in batch]
        self._db.execute(overheard.update().where(overheard.c.key.in_(keys)).values(due_at=due))

    def remove(self, heard: Overheard) -> bool:
        """False if it is gone already, as after an edit."""
        return bool(self._db.execute(overheard.delete().filter_by(key=heard.key)).rowcount)

    def remove_earlier_versions(self, message: Message) -> None:
        self._db.execute(overheard.delete().filter_by(source=source_of(message)))

    def size_and_oldest(self) -> tuple[int, datetime | None]:
        both = self._ours.with_only_columns(func.count(), func.min(overheard.c.said_at))
        size, oldest = self._db.execute(both).one()
        return size, oldest


def for_storage(message: Message, words: str) -> Message:
    """The message with `words` for its text, and without credentials or the means to answer it."""
    return replace(Overheard(message).with_context(masked).message, text=masked(words), reply_handle="")


def _order_said(heard: Overheard) -> tuple[datetime, int, str]:
    """Telegram's times are whole seconds, and its ids count up."""
    return heard.message.sent_at, len(heard.message.id), heard.message.id


def _digest(message: Message) -> str:
    words = f"{channel_of(message, message.same_as or message.chat)}:{fingerprint(message.text)}"
    return hashlib.sha256(words.encode()).hexdigest()[:24]


@cache
def _codec() -> TypeAdapter[Overheard]:
    return TypeAdapter(Overheard)
