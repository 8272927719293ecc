"""Merges saved facts into the live ones, which keep their numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from relay.store.facts import Fact, Facts
from relay.store.tables.hosts import hosts


def changes_to_facts(db: Connection, saved: Sequence[Fact]) -> list[Fact]:
    """Each saved fact that is not here, or that has ended while its match here has not, under its number here."""
    here = Facts(db).where()
    live, taken = dict(zip(_identities(here), here, strict=True)), {fact.number for fact in here}
    pairs = list(zip(saved, map(live.get, _identities(saved)), strict=True))
    last, numbers = max([0, *taken, *(fact.number for fact in saved)]), dict[int | None, int]()
    for fact, match in pairs:
        if match:
            numbers[fact.number] = match.number
        else:
            numbers[fact.number] = (last := last + 1) if fact.number in taken else fact.number
    changes = []
    for fact, match in pairs:
        successor = numbers.get(fact.replaced_by)
        # If what replaced it is here too, an edit has since taken that back.
        if not match or (match.active and not fact.active and successor not in taken):
            changes.append(replace(fact, number=numbers[fact.number], replaced_by=successor))
    return changes


def merge_facts(db: Connection, saved: Sequence[Fact], host: str) -> None:
    """A fact that has ended on either side stays ended. One from a host that is unknown here becomes this host's."""
    store, known_hosts = Facts(db), set(db.scalars(select(hosts.c.id)))
    for fact in changes_to_facts(db, saved):
        if store.where(number=fact.number):
            store.end([fact.number], replaced_by=fact.replaced_by)
        else:
            store.add(fact if fact.host in known_hosts else replace(fact, host=host))


def _identities(facts: Sequence[Fact]) -> Iterator[tuple[object, ...]]:
    """An edited message can state the same fact again, so each is also known by how many like it came before."""
    seen = Counter[tuple[object, ...]]()
    for fact in facts:
        seen[key := (fact.stated_at, fact.agent, fact.text)] += 1
        yield *key, seen[key]
