"""Stores how far one platform's chats have been read."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, select

from relay.base import Chat, system_clock
from relay.base.options import Options
from relay.chat.history import Bookmark, HistoryChannel, Unread
from relay.messaging.owners import Owners
from relay.server.transactions import transact
from relay.store.database import Database
from relay.store.tables.chats import bookmarks

_MAX_BACKFILL = timedelta(days=29)  # Messages' keys are kept for 30 days, and an older message could count twice.
_GROUPS_KEPT = timedelta(days=90)
_ELSEWHERE = ""


class StoredBookmarks:
    """One platform's bookmarks. They go by the real clock, because they are compared with the platform's times."""

    def __init__(self, database: Database, options: Options, platform: str) -> None:
        self._database = database
        self._options = options
        self._platform = platform
        self._ours = bookmarks.c.platform == platform

    async def unread(self) -> Unread:
        return await transact(self._database.write, self._unread)

    async def follow(self, places: Sequence[HistoryChannel]) -> None:
        def store(db: Connection) -> None:
            now = system_clock()
            start = db.scalar(select(bookmarks.c.read_until).where(self._ours).filter_by(channel=_ELSEWHERE)) or now
            for place in places:
                used = bookmarks.update().where(self._ours).filter_by(channel=place.channel).values(used_at=now)
                if not db.execute(used).rowcount:
                    row = {"channel": place.channel, "chat": str(place.chat), "private": place.private}
                    db.execute(bookmarks.insert().values(platform=self._platform, read_until=start, used_at=now, **row))

        await transact(self._database.write, store)

    async def forget(self, channel: str) -> None:
        deletion = bookmarks.delete().where(self._ours).filter_by(channel=channel)
        await transact(self._database.write, lambda db: db.execute(deletion))

    async def advance(self, moment: datetime, except_in: Collection[str]) -> None:
        passed = ((bookmarks.c.read_until < moment) | _is_in_the_future(), bookmarks.c.channel.not_in(list(except_in)))
        update = bookmarks.update().where(self._ours, *passed).values(read_until=moment)
        await transact(self._database.write, lambda db: db.execute(update))

    def _unread(self, db: Connection) -> Unread:
        now = system_clock()
        earliest = now - _MAX_BACKFILL
        db.execute(bookmarks.delete().where(self._ours, ~bookmarks.c.private, bookmarks.c.used_at < now - _GROUPS_KEPT))
        db.execute(bookmarks.update().where(self._ours, _is_in_the_future()).values(read_until=now))
        rows = {row.channel: row for row in db.execute(select(bookmarks).where(self._ours))}
        if (elsewhere := rows.pop(_ELSEWHERE, None)) is None:
            start = {"platform": self._platform, "channel": _ELSEWHERE, "chat": "", "private": False, "read_until": now}
            db.execute(bookmarks.insert(), start)
        marks = [
            Bookmark(
                HistoryChannel(row.channel, Chat.parse(row.chat), row.private),
                max(row.read_until, earliest),
                row.used_at,
            )
            for row in sorted(rows.values(), key=lambda row: row.used_at, reverse=True)
        ]
        owners = Owners(db, self._options).since(self._platform)
        return Unread(
            marks,
            max(elsewhere.read_until, earliest) if elsewhere else now,
            {owner: paired_at or earliest for owner, paired_at in owners.items()},
        )


def _is_in_the_future() -> ColumnElement[bool]:
    """A start that was marked while this machine's clock was ahead would hide all that follows."""
    return bookmarks.c.read_until > system_clock() + timedelta(hours=1)
