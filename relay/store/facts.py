"""The stored facts. One that ends keeps its row, so its id is never given again."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from relay.store.tables.facts import facts


@dataclass(frozen=True)
class Fact:
    """Something lasting that an owner has told an agent. A backup holds it under these field names."""

    host: str
    agent: str
    text: str
    stated_at: datetime
    private: bool
    source: str = ""
    """The message that stated it."""
    active: bool = True
    replaced_by: int | None = None
    number: int = 0

    @property
    def id(self) -> str:
        return f"F{self.number}"


class Facts:
    """Reads and changes facts within one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def where(self, **wanted: object) -> list[Fact]:
        """Oldest first."""
        rows = self._db.execute(select(facts).filter_by(**wanted).order_by(facts.c.number))
        return [Fact(**row) for row in rows.mappings()]

    def add(self, fact: Fact) -> int:
        """Returns its number: its own if it has one, and otherwise the next."""
        number = fact.number or (self._db.scalar(select(func.max(facts.c.number))) or 0) + 1
        self._db.execute(facts.insert(), vars(fact) | {"number": number})
        return number

    def end(self, numbers: Iterable[int], *, replaced_by: int | None = None) -> None:
        ending = facts.update().where(facts.c.number.in_(list(numbers)))
        self._db.execute(ending.values(active=False, replaced_by=replaced_by))

    def withdraw(self, source: str) -> None:
        """Ends an edited message's facts. Whatever one of them had replaced takes its place again."""
        for fact in self.where(source=source):
            earlier = facts.update().filter_by(replaced_by=fact.number)
            self._db.execute(earlier.values(active=fact.active, replaced_by=fact.replaced_by))
            self.end([fact.number])
