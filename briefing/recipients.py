"""Which chats have lately been shown a briefing."""

from datetime import datetime

from sqlalchemy import Connection, select

from relay.base import Chat
from relay.store.database import put
from relay.store.tables.chats import messages, outbox


def record_briefing_request(db: Connection, chat: Chat, now: datetime) -> None:
    put(db, messages, [{"key": f"briefed/{chat}", "received_at": now}])


def record_posting(db: Connection, chat: Chat, now: datetime) -> bool:
    """Returns whether it is the chat's first. Each posting renews the key, which would otherwise be pruned."""
    key = f"briefing-posted/{chat}"
    is_first = db.execute(select(messages.c.key).filter_by(key=key)).first() is None
    put(db, messages, [{"key": key, "received_at": now}])
    return is_first


def was_briefed(db: Connection, chat: Chat, since: datetime) -> bool:
    asked = select(messages.c.key).where(messages.c.key == f"briefed/{chat}", messages.c.received_at >= since)
    posted = select(outbox.c.id).where(
        outbox.c.chat == str(chat), outbox.c.key.startswith("briefing:"), outbox.c.posted_at >= since
    )
    return bool(db.execute(asked).first() or db.execute(posted).first())
