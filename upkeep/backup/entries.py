"""Saves and merges distilled entries, struck ones included.

They grow without end, so they are saved in pages, each when it changes. Each host saves and restores its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, func, select

from relay.rules.rule import fingerprint
from relay.store.tables.workspaces import distilled
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries
from upkeep.distill.matching import repeats_struck

PAGE = TypeAdapter(list[DistilledEntry])

_ENTRIES_PER_PAGE = 200
_FINAL_STATES = (EntryState.STRUCK, EntryState.FINISHED, EntryState.HANDED_OVER)


def page_marks(db: Connection, host: str) -> dict[int, int]:
    """For each page, a number that differs whenever an entry on it does."""
    page = distilled.c.number // _ENTRIES_PER_PAGE
    marks = select(page, func.sum(distilled.c.revision)).where(distilled.c.host == host).group_by(page)
    return {row[0]: row[1] for row in db.execute(marks)}


def page_content(db: Connection, host: str, page: int) -> bytes:
    within = distilled.c.number.between(page * _ENTRIES_PER_PAGE, (page + 1) * _ENTRIES_PER_PAGE - 1)
    return PAGE.dump_json(entries_of(db, host, within), indent=1)


def entries_of(db: Connection, host: str, *conditions: ColumnElement[bool]) -> list[DistilledEntry]:
    rows = db.execute(select(distilled).filter_by(host=host).where(*conditions).order_by(distilled.c.number))
    return PAGE.validate_python([dict(row) for row in rows.mappings()])


def missing_entries(
    db: Connection, saved: Sequence[DistilledEntry], host: str
) -> list[tuple[DistilledEntry, DistilledEntry | None]]:
    """Each saved entry that is not here, or that was struck or finished while its match here was not."""
    live = {_identity(one): one for one in entries_of(db, host)}
    pairs = ((entry, live.get(_identity(entry))) for entry in saved)
    return [
        (entry, match)
        for entry, match in pairs
        if not match or (entry.state in _FINAL_STATES and match.state not in _FINAL_STATES)
    ]


def merge_entries(db: Connection, saved: Sequence[DistilledEntry], host: str, proposals: Mapping[int, int]) -> None:
    store, taken, to_renumber = DistilledEntries(db), set(db.scalars(select(distilled.c.number))), []
    sides = [{_identity(entry): entry.state for entry in side} for side in (saved, entries_of(db, host))]
    for old, match in missing_entries(db, saved, host):
        entry = replace(old, host=host, proposal=proposals.get(old.proposal or 0))
        if match:
            store.move(match, entry.state, entry.finished_on)
        elif entry.number in taken:
            to_renumber.append(entry)
        else:
            row = {**vars(entry), "fingerprint": fingerprint(entry.text), "revision": store.revision() + 1}
            db.execute(distilled.insert(), row)
    for entry in to_renumber:
        store.add(entry)
    for entry in _revivals(db, host, sides):
        store.move(entry, EntryState.STRUCK)


def _revivals(
    db: Connection, host: str, sides: Sequence[Mapping[tuple[object, ...], EntryState]]
) -> list[DistilledEntry]:
    """Kept entries that say what the other side struck. One that stood beside the struck one was the owner's choice."""
    struck = defaultdict[str, list[tuple[str, tuple[object, ...]]]](list)
    for entry in entries_of(db, host, distilled.c.state == EntryState.STRUCK):
        struck[entry.agent].append((entry.text, _identity(entry)))

    def is_revival(entry: DistilledEntry) -> bool:
        kept_by = [side for side in sides if side.get(_identity(entry)) is EntryState.KEPT]
        unmet = (
            text for text, key in struck[entry.agent] if all(side.get(key) is not EntryState.STRUCK for side in kept_by)
        )
        return any(repeats_struck(entry.text, text) or fingerprint(entry.text) == fingerprint(text) for text in unmet)

    return list(filter(is_revival, entries_of(db, host, distilled.c.state == EntryState.KEPT)))


def _identity(entry: DistilledEntry) -> tuple[object, ...]:
    return entry.agent, entry.day, fingerprint(entry.text)
