"""What a backup holds of our database, and how that is merged back."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, Date, Table, func, select

from relay.rules.history import Origin
from relay.store import schema
from relay.text import Problem, Text
from relay.workspace.identity import adopt_identities, load_identity
from upkeep.backup.rule_history import Merge, Step, all_steps

Row = dict[str, Any]

# Each with the columns that tell whether a row is here already. The rest of the database can be rebuilt.
_TABLES: Mapping[Table, tuple[str, ...]] = {
    schema.proposals: ("fingerprint",),
    schema.owners: ("platform", "sender_id"),
    schema.open_chats: ("chat",),
    schema.chat_moves: ("platform", "old_id"),
    schema.subscriptions: ("chat",),
}


class Records(BaseModel):
    own: str
    identities: list[str]
    steps: list[Step]
    tables: dict[str, list[Row]]

    @classmethod
    def of(cls, db: Connection) -> "Records":
        identity = load_identity(db)
        tables = {
            table.name: [dict(row) for row in db.execute(select(table).order_by(*table.primary_key)).mappings()]
            for table in _TABLES
        }
        return cls(own=identity.own, identities=sorted(identity.known), steps=all_steps(db), tables=tables)

    @classmethod
    def parse(cls, name: str, content: bytes) -> "Records":
        try:
            return cls.model_validate_json(content)
        except ValidationError:
            raise Problem(
                Text(
                    f"The backup's {name} is damaged. Restore from an earlier day with --at.",
                    f"备份里的 {name} 已损坏。请用 --at 选更早的一天。",
                )
            ) from None

    def add_to(self, db: Connection) -> bool:
        """Whether merging would change anything."""
        return self.own not in load_identity(db).known or bool(Merge(db, self.steps).lacking)

    def merge_into(self, db: Connection, origin: Origin, host: str) -> None:
        merge = Merge(db, self.steps)
        merge.apply(origin)
        adopt_identities(db, set(self.identities) - load_identity(db).known)
        for table in _TABLES:
            for row in self._absent(db, table, host):
                if row.get("became"):
                    row["became"] = merge.numbers.get(row["became"])
                if "number" in row and db.execute(select(table).filter_by(number=row["number"])).first():
                    row["number"] = db.execute(select(func.max(table.c.number))).scalar_one() + 1
                db.execute(table.insert(), row)

    def _absent(self, db: Connection, table: Table, host: str) -> Iterator[Row]:
        keys = _TABLES[table]
        present = {tuple(row) for row in db.execute(select(*(table.c[key] for key in keys)))}
        for saved in self.tables.get(table.name, ()):
            row = {name: _typed(table, name, value) for name, value in saved.items() if name in table.c}
            row |= {"host": host} if "host" in row else {}
            if tuple(row[key] for key in keys) not in present:
                yield row


def _typed(table: Table, column: str, value: Any) -> Any:
    kind = table.c[column].type
    if value and isinstance(kind, schema.Moment):
        return datetime.fromisoformat(value)
    return date.fromisoformat(value) if value and isinstance(kind, Date) else value
