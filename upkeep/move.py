"""Carries all that one host has stored into another database, which other hosts may already be using."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Table, func, select

from relay.outbox.letters import WAITING
from relay.rules.history import Origin
from relay.store.schema import TABLES
from relay.store.tables.briefing import needs, resting_agents
from relay.store.tables.chats import bookmarks, contacts, knocks, messages, outbox, pairing_codes
from relay.store.tables.wiki import wiki_facts, wiki_mentions
from relay.store.tables.workspaces import deliveries, distilled, distilled_lines
from upkeep.backup.entries import entries_of
from upkeep.backup.records import Records
from upkeep.backup.rule_history import all_steps

Row = dict[str, Any]

_SHARED = (messages, contacts, bookmarks, pairing_codes, resting_agents, distilled_lines)
_BY_HOST = [table for table in TABLES if "host" in table.c and table not in (distilled, wiki_facts)]


@dataclass(frozen=True)
class Moved:
    renumbered: Mapping[int, int]
    letters_dropped: int


def move(source: Connection, target: Connection, host: str, origin: Origin) -> Moved:
    """Doing it again adds nothing."""
    records = Records.of(source)
    records.entries = entries_of(source, host)
    numbers = records.merge_into(target, origin, host)
    same_history = [step.id for step in records.steps] == [step.id for step in all_steps(target)]
    for table in _SHARED:
        _add_lacking(target, table, _rows(source, table), *(key.name for key in table.primary_key))
    _add_lacking(target, knocks, _without("id", _rows(source, knocks)), "sender", "kind", "at")
    last_need = target.scalar(select(func.max(needs.c.number))) or 0
    _add_lacking(target, needs, [row | {"number": last_need + row["number"]} for row in _rows(source, needs)], "digest")
    _move_own_rows(source, target, host, same_history=same_history)
    # A receipt that has yet to be written names its change by id, which here may be someone else's.
    letters = _without("id", _rows(source, outbox))
    kept = [row for row in letters if same_history or row["state"] != WAITING or "later" not in row["body"]]
    _add_lacking(target, outbox, kept, "key")
    return Moved({old: new for old, new in sorted(numbers.items()) if old != new}, len(letters) - len(kept))


def _move_own_rows(source: Connection, target: Connection, host: str, *, same_history: bool) -> None:
    target.execute(wiki_facts.delete().filter_by(host=host))
    facts = _rows(source, wiki_facts, host=host)
    adding = wiki_facts.insert().returning(wiki_facts.c.id, sort_by_parameter_order=True)
    new_ids = target.scalars(adding, _without("id", facts)).all() if facts else []
    fact_ids = dict(zip((fact["id"] for fact in facts), new_ids, strict=True))
    for table in _BY_HOST:
        rows = _rows(source, table, host=host)
        if table is wiki_mentions:
            rows = [row | {"fact": fact_ids[row["fact"]]} for row in rows]
        if table is deliveries and not same_history:
            rows = [row | {"revision": 0, "numbers": [], "dropped": []} for row in rows]
        target.execute(table.delete().filter_by(host=host))
        if rows:
            target.execute(table.insert(), rows)


def _rows(db: Connection, table: Table, **wanted: str) -> list[Row]:
    return [dict(row) for row in db.execute(select(table).filter_by(**wanted).order_by(*table.primary_key)).mappings()]


def _without(column: str, rows: list[Row]) -> list[Row]:
    return [{name: value for name, value in row.items() if name != column} for row in rows]


def _add_lacking(db: Connection, table: Table, rows: list[Row], *key: str) -> None:
    present = set(map(tuple, db.execute(select(*(table.c[name] for name in key)))))
    if lacking := [row for row in rows if tuple(row[name] for name in key) not in present]:
        db.execute(table.insert(), lacking)
