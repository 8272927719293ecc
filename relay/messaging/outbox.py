"""The outbox, in which every outgoing message is stored before it is sent."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from relay.base import Chat, Text
from relay.chat.reply import Button, Reply, Section
from relay.store.database import put
from relay.store.tables.chats import chat_moves, outbox

WAITING = "waiting"
SENT = "sent"
FAILED = "failed"
COMBINED = "combined"
"""It was merged into an earlier message."""
PREMATURE = "premature"
"""It was posted while the clock was ahead. Its key stays taken, since a platform would drop it as a repeat."""

_MAX_COMBINED_MESSAGES = 2_000


@dataclass(frozen=True)
class DeferredReply:
    """A reply too slow to write before acknowledging. The named composer writes it just before it is sent."""

    composer: str
    arguments: Mapping[str, Any]
    in_a_burst: str = ""
    """The composer that writes one reply for many like this. It is given their arguments, as `each`."""


@dataclass(frozen=True)
class OutboxMessage:
    id: int
    key: str
    chat: Chat
    reply_handle: str
    body: Reply | DeferredReply | None
    """Dropped once it is sent or given up."""
    state: str
    parts_sent: int
    problem: Text | None
    holder: str | None
    beats: int
    """How often it has been leased or its lease renewed."""

    @property
    def burst_composer(self) -> str:
        """Empty once it may have been sent: a platform would drop it as a repeat, with all that was merged into it."""
        return self.body.in_a_burst if isinstance(self.body, DeferredReply) and not self.beats else ""


_BY_KEY = select(outbox).where(outbox.c.key == bindparam("wanted"))
_WAITING = select(outbox).where(outbox.c.state == WAITING)
_WAITING_CHATS = _WAITING.with_only_columns(outbox.c.chat).distinct()
_QUEUE = _WAITING.where(outbox.c.chat == bindparam("wanted")).order_by(outbox.c.id)
_FIRST_IN_QUEUE = _QUEUE.limit(1)
_BURST_CANDIDATES = _QUEUE.limit(_MAX_COMBINED_MESSAGES)
_LAST_IN_QUEUE = _QUEUE.with_only_columns(func.max(outbox.c.id)).order_by(None)
_POST = outbox.insert()
_UPDATE = outbox.update().where(outbox.c.id == bindparam("wanted"))
_UPDATE_WAITING = _UPDATE.where(outbox.c.state == WAITING)
_CLAIM = _UPDATE_WAITING.where(outbox.c.beats == bindparam("seen"))
_RENEW = _UPDATE_WAITING.where(outbox.c.leased_by == bindparam("holder")).values(beats=outbox.c.beats + 1)
_CLOSED = {"body": None, "reply_handle": "", "leased_by": None}
_MOVED_TO = select(chat_moves.c.new_id).filter_by(platform=bindparam("platform"), old_id=bindparam("old_id"))


class Outbox:
    """The queue of outgoing messages for each chat, with their leases and delivery state."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def post(self, key: str, chat: Chat, body: Reply | DeferredReply, now: datetime, reply_handle: str = "") -> None:
        """Posting under a key that has been used before does nothing."""
        if self.find(key) is None:
            row = {"key": key, "chat": str(chat), "reply_handle": reply_handle, "body": _body_to_json(body)}
            self._db.execute(_POST, {**row, "state": WAITING, "parts_sent": 0, "beats": 0, "posted_at": now})

    def find(self, key: str) -> OutboxMessage | None:
        row = self._db.execute(_BY_KEY, {"wanted": key}).first()
        return _message_from(row) if row else None

    def waiting_chats(self) -> list[str]:
        return list(self._db.scalars(_WAITING_CHATS))

    def waiting(self) -> int:
        return self._db.execute(_WAITING.with_only_columns(func.count(outbox.c.id))).scalar_one()

    def last_sent(self, key_prefix: str) -> datetime | None:
        """When the newest such message that has gone out was posted."""
        sent = select(func.max(outbox.c.posted_at)).where(outbox.c.state == SENT, outbox.c.key.startswith(key_prefix))
        return self._db.execute(sent).scalar()

    def recent_failures(self, since: datetime) -> list[OutboxMessage]:
        """For each chat, the newest message that was tried, if that try failed."""
        tried = (outbox.c.posted_at >= since) & ((outbox.c.state == SENT) | outbox.c.problem.is_not(None))
        newest = select(func.max(outbox.c.id)).where(tried).group_by(outbox.c.chat)
        rows = self._db.execute(select(outbox).where(outbox.c.id.in_(newest), outbox.c.state != SENT))
        return [_message_from(row) for row in rows]

    def first_in_line(self, chat: str) -> OutboxMessage | None:
        """Only a chat's oldest message is ever leased, which keeps its messages in order."""
        row = self._db.execute(_FIRST_IN_QUEUE, {"wanted": chat}).first()
        return _message_from(row) if row else None

    def last_in_line(self, chat: str) -> int | None:
        return self._db.execute(_LAST_IN_QUEUE, {"wanted": chat}).scalar()

    def burst_from(self, first: OutboxMessage) -> list[OutboxMessage]:
        """The waiting messages that could go as one, this one among them."""
        queue = map(_message_from, self._db.execute(_BURST_CANDIDATES, {"wanted": str(first.chat)}))
        return [message for message in queue if message.burst_composer == first.burst_composer]

    def claim(self, message: OutboxMessage, holder: str) -> bool:
        """False if anyone has claimed or renewed it since it was read."""
        lease = {"wanted": message.id, "seen": message.beats, "leased_by": holder, "beats": message.beats + 1}
        return bool(self._db.execute(_CLAIM, lease).rowcount)

    def renew(self, message: OutboxMessage, holder: str) -> bool:
        return bool(self._db.execute(_RENEW, {"wanted": message.id, "holder": holder}).rowcount)

    def combine(self, burst: Sequence[OutboxMessage]) -> OutboxMessage:
        """Merges the burst into its first message, and closes the others."""
        first, *others = burst
        each = [message.body.arguments for message in burst if isinstance(message.body, DeferredReply)]
        body = DeferredReply(first.burst_composer, {"each": each})
        self._update(first.id, body=_body_to_json(body))
        self._db.execute(_UPDATE, [{"wanted": message.id, "state": COMBINED, **_CLOSED} for message in others])
        return replace(first, body=body)

    def release(self, holder_prefix: str) -> None:
        held = (outbox.c.state == WAITING) & outbox.c.leased_by.startswith(holder_prefix, autoescape=True)
        self._db.execute(outbox.update().where(held).values(leased_by=None))

    def composed(self, message: OutboxMessage, reply: Reply | DeferredReply) -> None:
        self._update(message.id, body=_body_to_json(reply))

    def progressed(self, message: OutboxMessage, parts_sent: int) -> None:
        self._update(message.id, parts_sent=parts_sent)

    def delayed(self, message: OutboxMessage, cause: Text) -> None:
        self._update(message.id, problem=asdict(cause))

    def finished(self, message: OutboxMessage, failure: Text | None = None) -> None:
        self._update(message.id, state=FAILED if failure else SENT, problem=failure and asdict(failure), **_CLOSED)

    def mark_premature(self, key_prefix: str) -> None:
        """One that may have gone out is marked, and one that was never tried is dropped."""
        chosen = outbox.c.key.startswith(key_prefix, autoescape=True)
        self._db.execute(outbox.delete().where(chosen, outbox.c.state == WAITING, outbox.c.beats == 0))
        self._db.execute(outbox.update().where(chosen).values(state=PREMATURE, **_CLOSED))

    def prune(self, before: datetime) -> None:
        self._db.execute(outbox.delete().where(outbox.c.state != WAITING, outbox.c.posted_at < before))

    def record_chat_move(self, old: Chat, new_id: str) -> None:
        put(self._db, chat_moves, [{"platform": old.platform, "old_id": old.id, "new_id": new_id}])

    def current_address(self, chat: Chat) -> Chat:
        new_id = self._db.execute(_MOVED_TO, {"platform": chat.platform, "old_id": chat.id}).scalar()
        return replace(chat, id=new_id) if new_id else chat

    def _update(self, message_id: int, **values: object) -> None:
        self._db.execute(_UPDATE_WAITING, {**values, "wanted": message_id})


def _body_to_json(body: Reply | DeferredReply) -> dict[str, Any]:
    return {"later": vars(body)} if isinstance(body, DeferredReply) else {"reply": asdict(body)}


def _body_from_json(stored: Mapping[str, Any]) -> Reply | DeferredReply:
    if "later" in stored:
        return DeferredReply(**stored["later"])
    reply = stored["reply"]
    sections = tuple(Section(**section) for section in reply["sections"])
    return Reply(reply["text"], reply["title"], sections, tuple(Button(**button) for button in reply["buttons"]))


def _message_from(row: Row[Any]) -> OutboxMessage:
    body, problem = row.body and _body_from_json(row.body), row.problem and Text(**row.problem)
    chat, progress = Chat.parse(row.chat), (row.state, row.parts_sent, problem)
    return OutboxMessage(row.id, row.key, chat, row.reply_handle, body, *progress, row.leased_by, row.beats)
