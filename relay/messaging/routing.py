"""Which host sends to which chat."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from relay.base.address import API, OPENCLAW, Chat
from relay.messaging.outbox import WAITING
from relay.store.database import put
from relay.store.hosts import all_hosts
from relay.store.tables.chats import outbox
from relay.store.tables.hosts import windows


def host_of_window(db: Connection, chat: Chat) -> str | None:
    host: str | None = db.scalar(select(windows.c.host).filter_by(chat=str(chat)))
    return host


def claim_window(db: Connection, chat: Chat, host: str) -> None:
    put(db, windows, [{"chat": str(chat), "host": host}])


def release_leases(db: Connection, platform: str, host: str) -> None:
    """End other hosts' leases on a platform that this one has taken over."""
    waiting = (outbox.c.state == WAITING) & outbox.c.chat.startswith(f"{platform}:")
    theirs = ~outbox.c.leased_by.startswith(f"{host}/", autoescape=True)
    db.execute(outbox.update().where(waiting, theirs).values(leased_by=None))


def only_others_reach(db: Connection, chats: Iterable[Chat], host: str, platforms: Collection[str]) -> set[Chat]:
    """A chat that no host can reach is not among them: whoever tries it reports the fault."""
    if not (others := [other for other in all_hosts(db) if other.id != host]):
        return set()

    def is_theirs(chat: Chat) -> bool:
        if chat.platform in (API, OPENCLAW):
            place = chat.id if chat.platform == API else host_of_window(db, chat)
            return any(other.id == place for other in others)
        return chat.platform not in platforms and any(chat.platform in other.platforms for other in others)

    return set(filter(is_theirs, chats))
