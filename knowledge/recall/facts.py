"""The facts that an owner has told the agents, as a collection."""

from datetime import date

from sqlalchemy import Connection, func, select

from knowledge.recall.index import FileItems, IndexItem, digest_of
from relay.context import Context
from relay.store.hosts import unshared_agents_of
from relay.store.tables.facts import facts


class FactCollection:
    """The shared or the private facts. Each stands as a file, with its id for a path."""

    kind = "fact"

    def __init__(self, context: Context, *, private: bool) -> None:
        self.private = private
        self.key = digest_of(f"facts {private}")
        self._context = context
        self._active = select(facts).filter_by(active=True, private=private)
        # A row's text never changes, so the numbers tell.
        self._summary = self._active.with_only_columns(func.count(), func.sum(facts.c.number), func.max(facts.c.number))
        self._seen: tuple[int, ...] = ()

    def has_changed(self, db: Connection) -> bool:
        return tuple(db.execute(self._summary).one()) != self._seen

    def stamps(self) -> dict[str, str]:
        zone = self._context.options.timezone
        with self._context.database.read() as db:
            self._seen = tuple(db.execute(self._summary).one())
            rows = db.execute(self._active).all()
        return {f"F{row.number}": f"fact {row.stated_at.astimezone(zone).date()} {row.text}" for row in rows}

    def read(self, path: str, stamp: str) -> FileItems:
        _, day, text = stamp.split(" ", 2)
        return FileItems(self.key, path, stamp, [IndexItem(text, 0)], date.fromisoformat(day), is_dated=True)

    def agent_told(self, path: str, *, for_the_owner: bool) -> str | None:
        """Empty if it was no one agent. None if it no longer stands, or another host's agent keeps it to itself."""
        with self._context.database.read() as db:  # The index may lag.
            row = db.execute(self._active.filter_by(number=int(path[1:]))).first()
            if row and not for_the_owner and row.host != self._context.options.host:
                return None if row.agent in unshared_agents_of(db, row.host) else row.agent
        return row.agent if row else None
