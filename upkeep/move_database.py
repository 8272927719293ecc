"""Copies all that one host has stored into another database, which other hosts may already be using."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection, Table, func, select

from relay.messaging.outbox import WAITING
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.marks import Mark, Marks
from relay.store.schema import TABLES
from relay.store.tables.briefing import needs, resting_agents
from relay.store.tables.chats import bookmarks, chat_names, contacts, knocks, messages, outbox, pairing_codes
from relay.store.tables.compliance import breaches, check_counts, raised_rules
from relay.store.tables.facts import facts
from relay.store.tables.hosts import hosts
from relay.store.tables.questions import questions
from relay.store.tables.review import rule_marks, rule_pairs
from relay.store.tables.rules import changes, proposals
from relay.store.tables.summaries import raised
from relay.store.tables.wiki import wiki_facts, wiki_mentions
from relay.store.tables.workspaces import agents, deliveries, distilled, distilled_lines
from upkeep.backup.entries import entries_of
from upkeep.backup.records import Row, SavedRecords, rows_of

_SHARED_TABLES = (
    messages,
    contacts,
    chat_names,
    bookmarks,
    pairing_codes,
    resting_agents,
    distilled_lines,
    rule_pairs,
    rule_marks,
)
_RENUMBERED_TABLES = (distilled, wiki_facts, facts, questions, breaches)
_HOST_TABLES = [table for table in TABLES if "host" in table.c and table not in _RENUMBERED_TABLES]


@dataclass(frozen=True)
class Moved:
    renumbered: Mapping[int, int]
    messages_dropped: int
    merged: bool
    """The target had rules or proposals of its own, so ids in older messages now name other things."""


def move(source: Connection, target: Connection, host: str, origin: Origin) -> Moved:
    """Merges the source into the target. Doing it again adds nothing."""
    records, book = SavedRecords.of(source), RuleBook(target)
    records.entries = entries_of(source, host)
    are_unrelated, active = records.is_unknown_to(target), {rule.number for rule in book.active()}
    numbers = records.merge_into(target, origin, host)
    # A rule that is active in either database stays active, even if the other one forgot it.
    active |= {numbers[rule.number] for rule in RuleBook(source).active()}
    if are_unrelated:
        lost = [rule for _, rule in book.changed_since(0) if rule.number in active and not rule.active]
        if lost:
            book.record("import", origin, [replace(rule, active=True) for rule in lost])
    same_history = _ids(source) == _ids(target)
    # What the briefing has raised names proposals by their numbers.
    for table in (*_SHARED_TABLES, raised) if same_history else _SHARED_TABLES:
        _insert_missing(target, table, rows_of(source, table), *(key.name for key in table.primary_key))
    if not same_history:  # Actions name rules and changes by their numbers.
        Marks(target).clear(Mark.LAST_ACTION)
    _insert_missing(target, knocks, _without("id", rows_of(source, knocks)), "sender", "kind", "at")
    # A question that is there already may have been sent since, and must not be sent again.
    for table, key in ((needs, "digest"), (questions, "id")):
        offset = target.scalar(select(func.max(table.c.number))) or 0
        shifted = [row | {"number": offset + row["number"]} for row in rows_of(source, table)]
        _insert_missing(target, table, shifted, key)
    _move_host_rows(source, target, host, numbers, same_history=same_history)
    offset = target.scalar(select(func.max(breaches.c.number))) or 0
    shifted = [
        row | {"number": offset + row["number"], "rule": numbers[row["rule"]]} for row in rows_of(source, breaches)
    ]
    _insert_missing(target, breaches, shifted, "output", "rule")
    queued = _without("id", rows_of(source, outbox))
    kept = [row for row in queued if same_history or row["state"] != WAITING]
    _insert_missing(target, outbox, kept, "key")
    renumbered = {old: new for old, new in sorted(numbers.items()) if old != new}
    return Moved(renumbered, len(queued) - len(kept), not same_history)


def has_same_host(source: Connection, target: Connection, host: str) -> bool:
    """Whether a host of this name has served there, or has other agents. Then one database is a copy of the other."""
    theirs = rows_of(target, agents, host=host)
    return bool(rows_of(target, hosts, id=host)) or theirs not in ([], rows_of(source, agents, host=host))


def _ids(db: Connection) -> list[list[int]]:
    return [sorted(db.scalars(select(column))) for column in (changes.c.id, proposals.c.number)]


def _move_host_rows(
    source: Connection, target: Connection, host: str, rule_numbers: Mapping[int, int], *, same_history: bool
) -> None:
    target.execute(wiki_facts.delete().filter_by(host=host))
    lines = rows_of(source, wiki_facts, host=host)
    adding = wiki_facts.insert().returning(wiki_facts.c.id, sort_by_parameter_order=True)
    new_ids = target.scalars(adding, _without("id", lines)).all() if lines else []
    fact_ids = dict(zip((line["id"] for line in lines), new_ids, strict=True))
    for table in _HOST_TABLES:
        rows = rows_of(source, table, host=host)
        if table is wiki_mentions:
            rows = [row | {"fact": fact_ids[row["fact"]]} for row in rows]
        if table in (check_counts, raised_rules):
            renumbered = (row | {"rule": rule_numbers[row["rule"]]} for row in rows)
            # Two rules can become one.
            rows = list({(row["agent"], row["rule"], row.get("day")): row for row in renumbered}.values())
        if table is deliveries and not same_history:
            rows = [row | {"revision": 0, "numbers": [], "dropped": []} for row in rows]
        target.execute(table.delete().filter_by(host=host))
        if rows:
            target.execute(table.insert(), rows)


def _without(column: str, rows: list[Row]) -> list[Row]:
    return [{name: value for name, value in row.items() if name != column} for row in rows]


def _insert_missing(db: Connection, table: Table, rows: list[Row], *key: str) -> None:
    present = set(map(tuple, db.execute(select(*(table.c[name] for name in key)))))
    if missing := [row for row in rows if tuple(row[name] for name in key) not in present]:
        db.execute(table.insert(), missing)
