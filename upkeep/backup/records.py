"""What a backup holds of our database, and how that is merged back. The rest of it is rebuilt from the files."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection, Table, select

from knowledge.compliance.checked_rules import CheckStore
from relay.base import Text, UserError
from relay.rules.history import Origin, RuleHistory
from relay.rules.marks import OWNERS_ANSWERS
from relay.store.database import put
from relay.store.facts import Fact, Facts
from relay.store.tables import briefing, chats, rules, workspaces
from relay.store.tables.base import UtcDateTime
from relay.store.tables.compliance import rule_checks
from relay.store.tables.review import rule_marks
from relay.sync.distilled.entry import DistilledEntry
from relay.sync.identity import adopt_identities, load_identity
from upkeep.backup.entries import PAGE, merge_entries, missing_entries, page_content, page_marks
from upkeep.backup.facts import changes_to_facts, merge_facts
from upkeep.backup.manifest import DATABASES, Manifest
from upkeep.backup.repository import File
from upkeep.backup.rule_history import Merge, Step, all_steps

Row = dict[str, Any]

_RULES = "rules.json"
_CHAT_TABLES = (chats.owners, chats.open_chats, chats.suggestion_chats, chats.chat_moves, briefing.subscriptions)


class SavedRecords(BaseModel):
    own: str
    identities: list[str]
    steps: list[Step]
    tables: dict[str, list[Row]]
    facts: list[Fact] = []
    entries: list[DistilledEntry] = Field(default=[], exclude=True)

    @classmethod
    def of(cls, db: Connection) -> "SavedRecords":
        """Reads everything but the distilled entries."""
        identity = load_identity(db)
        tables = {table.name: rows_of(db, table) for table in (rules.proposals, rule_checks, *_CHAT_TABLES)}
        tables[rule_marks.name] = [row for kind in OWNERS_ANSWERS for row in rows_of(db, rule_marks, kind=kind.value)]
        steps, facts = all_steps(db), Facts(db).where()
        return cls(own=identity.own, identities=sorted(identity.known), steps=steps, tables=tables, facts=facts)

    def is_unknown_to(self, db: Connection) -> bool:
        return self.own not in load_identity(db).known

    def has_anything_new(self, db: Connection, host: str) -> bool:
        return self.is_unknown_to(db) or bool(
            Merge(db, self.steps).missing or missing_entries(db, self.entries, host) or changes_to_facts(db, self.facts)
        )

    def merge_into(self, db: Connection, origin: Origin, host: str) -> dict[int, int]:
        """Returns each saved rule's number in the live database."""
        self._merge_identities(db)
        merge = Merge(db, self.steps)
        merge.apply(origin)
        merge_entries(db, self.entries, host, self._merge_proposals(db, merge))
        merge_facts(db, self.facts, host)
        CheckStore(db).add_missing(self._rows(rule_checks), merge.numbers)
        for table in (*_CHAT_TABLES, rule_marks):
            for row in self._rows(table):
                if not db.execute(select(table).where(*(key == row[key.name] for key in table.primary_key))).first():
                    db.execute(table.insert(), row)
        return merge.numbers

    def _merge_identities(self, db: Connection) -> None:
        """A database without rules becomes the saved one again, so that no marker in any file has to change."""
        live = load_identity(db)
        adopt_identities(db, set(self.identities) - live.known)
        if self.own not in live.known and not RuleHistory(db).revision():
            adopt_identities(db, [live.own])
            put(db, workspaces.identities, [{"id": self.own, "adopted": False}])

    def _merge_proposals(self, db: Connection, merge: Merge) -> dict[int, int]:
        """Returns each saved proposal's number in the live database."""
        table, numbers = rules.proposals, dict[int, int]()
        live = {(row.fingerprint, row.made_at): row.number for row in db.execute(select(table))}
        taken, rows = set(live.values()), list(self._rows(table))
        last = max([0, *taken, *(row["number"] for row in rows)])
        for row in rows:
            number = live.get((row["fingerprint"], row["made_at"]))
            if number is None:
                number = (last := last + 1) if row["number"] in taken else row["number"]
                links = {"became": merge.numbers.get(row["became"]), "revision": merge.ids.get(row["revision"], 0)}
                db.execute(table.insert(), row | links | {"number": number})
            numbers[row["number"]] = number
        return numbers

    def _rows(self, table: Table) -> Iterator[Row]:
        time_columns = {column.name for column in table.c if isinstance(column.type, UtcDateTime)}
        for row in self.tables.get(table.name, ()):
            yield row | {name: datetime.fromisoformat(str(row[name])) for name in time_columns}


def rows_of(db: Connection, table: Table, **wanted: str) -> list[Row]:
    return [dict(row) for row in db.execute(select(table).filter_by(**wanted).order_by(*table.primary_key)).mappings()]


def records_as_files(db: Connection, host: str, manifest: Manifest) -> dict[str, File]:
    """The files to save, under the database's own id so that the empty successor of a lost one cannot replace it."""
    records, marks = SavedRecords.of(db), page_marks(db, host)
    pages = (page for page, _ in marks.items() - manifest.page_marks.get(records.own, {}).items())
    files = {f"distilled-{page:04}.json": page_content(db, host, page) for page in pages}
    manifest.page_marks[records.own] = marks
    files[_RULES] = records.model_dump_json(indent=1).encode()
    return {f"{DATABASES}{records.own}/{name}": File(content) for name, content in files.items()}


def records_from_files(files: Mapping[str, File]) -> list[SavedRecords]:
    """The saved databases, longest history first, as that one may contain the others."""
    found = dict[str, SavedRecords]()
    for name in sorted((name for name in files if name.startswith(DATABASES)), key=lambda name: _RULES not in name):
        folder, _, file = name.rpartition("/")
        try:
            if file == _RULES:
                found[folder] = SavedRecords.model_validate_json(files[name].content)
            else:
                found[folder].entries += PAGE.validate_json(files[name].content)
        except (ValidationError, KeyError):
            raise UserError(
                Text(
                    f"The backup's {name} is damaged. Restore from an earlier day with --at.",
                    f"备份里的 {name} 已损坏。请用 --at 选更早的一天。",
                )
            ) from None
    return sorted(found.values(), key=lambda records: -len(records.steps))
