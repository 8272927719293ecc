"""Which host sends to which chat."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from relay.base import API, OPENCLAW, Chat
from relay.messaging.outbox import WAITING
from relay.store.database import put
from relay.store.hosts import all_hosts
from relay.store.tables.chats import outbox
from relay.store.tables.hosts import windows


def host_of_window(db: Connection, chat: Chat) -> str | None:
    return db.execute(select(windows.c.host).filter_by(chat=str(chat))).scalar()


def claim_window(db: Connection, chat: Chat, host: str) -> None:
    put(db, windows, [{"chat": str(chat), "host": host}])


def release_leases(db: Connection, platform: str, host: str) -> None:
    """End other hosts' leases on a platform that this one has taken over."""
    waiting = (outbox.c.state == WAITING) & outbox.c.chat.startswith(f"{platform}:")
    theirs = ~outbox.c.leased_by.startswith(f"{host}/", autoescape=True)
    db.execute(outbox.update().where(waiting, theirs).values(leased_by=None))


def chats_of_other_hosts(db: Connection, chats: Iterable[Chat], host: str, platforms: Collection[str]) -> set[Chat]:
    """The chats that only other hosts can reach. One that none can is left out: whoever tries it reports the error."""
    if not (others := [other for other in all_hosts(db) if other.id != host]):
        return set()

    def is_theirs(chat: Chat) -> bool:
        if chat.platform in (API, OPENCLAW):
            its_host = chat.id if chat.platform == API else host_of_window(db, chat)
            return any(other.id == its_host for other in others)
        return chat.platform not in platforms and any(chat.platform in other.platforms for other in others)

    return set(filter(is_theirs, chats))
