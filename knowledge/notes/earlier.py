"""Looks at earlier days' notes: how long an agent has been silent, and how long a to-do has been carried."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from itertools import islice

from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import has_only_journals
from knowledge.notes.labels import Role, read_label
from knowledge.notes.model import DayStatus, ItemKind, NoteItem
from knowledge.notes.reader import read_day
from relay.base import UserError
from relay.files.safe_write import read_file

DAYS_SEARCHED = 4
STALE_AFTER = timedelta(days=3)

_MAX_TODOS = 12
_MIN_PHRASE_BYTES = 6
# Markup that the item's text has lost, asides such as "(day 3)", and the end of a topic's name.
_BREAKS = re.compile(r"[(（][^()（）]*[)）]|[:：] ?| [·—] |[*`\[\]…]")
_TICKED = re.compile(r"\[x\]|✅|~~".encode())


def last_report_before(folder: NoteFolder, day: date) -> date | None:
    """A file that holds only a template or a dreaming block is no report, so the newest few are read."""
    days = _days_with_own_notes(folder, day)
    reported = (one for one in days if read_day(folder, one).standing is not DayStatus.no_notes)
    return next(reported, days[-1] if days else None)


def overdue(folder: NoteFolder, day: date, items: Sequence[NoteItem]) -> Iterator[tuple[NoteItem, int]]:
    """Each to-do that has stood open in the notes for too long, and for how many days, most important first.

    Parsing those notes would cost many times the rest of the briefing, so their bytes are searched instead.
    """
    todos = [item for item in items if item.kind is ItemKind.todo][:_MAX_TODOS]
    done = " ".join(item.text for item in items if item.kind is ItemKind.done).encode().lower()
    before = _days_with_own_notes(folder, day) if todos else []
    text_of = cache(lambda one: b"\n".join(_contents(folder, one)).replace(b"*", b"").replace(b"`", b"").lower())
    for item in todos if before else ():
        words, since = _longest_phrase(item), day
        if len(words) < _MIN_PHRASE_BYTES or words in done:
            continue
        for earlier in before:
            if not _is_open(words, text_of(earlier)):
                break
            since = earlier
        if (days := (day - since).days + 1) >= STALE_AFTER.days:
            yield item, days


def _days_with_own_notes(folder: NoteFolder, before: date) -> list[date]:
    days = (day for day in folder.days_before(before) if not has_only_journals(folder, day))
    return list(islice(days, DAYS_SEARCHED))


def _longest_phrase(item: NoteItem) -> bytes:
    return max(reversed(_BREAKS.split(item.text)), key=len).strip(" .。").encode().lower()


def _contents(folder: NoteFolder, day: date) -> Iterator[bytes]:
    for name in folder.names(day):
        with suppress(UserError, OSError):
            yield read_file(folder.workspace / name).content or b""


def _is_open(words: bytes, text: bytes) -> bool:
    """A daily task is both done and to do in the same note, and is not being put off."""
    first = text.find(words)
    return first >= 0 and not any(_is_done_at(at, text) for at in {first, text.rfind(words)})


def _is_done_at(at: int, text: bytes) -> bool:
    line, heading = (_line_after(text.rfind(opening, 0, at), text) for opening in (b"\n", b"\n#"))
    return bool(_TICKED.search(line)) or read_label(heading.lstrip(b"# ").decode(errors="replace")).role is Role.done


def _line_after(newline: int, text: bytes) -> bytes:
    return text[newline + 1 : newline + 400].partition(b"\n")[0]
