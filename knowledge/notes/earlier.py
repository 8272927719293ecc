"""What the days before say about one day: how long an agent has been silent, and how long a to-do has been carried."""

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
from relay.base.errors import UserError
from relay.files.safe_write import read_file

DAYS_SEARCHED = 4
TOO_LONG = timedelta(days=3)

_MOST_TODOS = 12
_SHORTEST_TELLING_BYTES = 6
# Markup that the item's text has lost, asides such as "(day 3)", and the end of a topic's name.
_BREAKS = re.compile(r"[(（][^()（）]*[)）]|[:：] ?| [·—] |[*`\[\]…]")
_TICKED = re.compile(r"\[x\]|✅|~~".encode())


def last_report_before(notebook: NoteFolder, day: date) -> date | None:
    """A file that holds only a template or a dreaming block is no report, so the newest few are read."""
    days = _days_it_wrote(notebook, day)
    spoke = (one for one in days if read_day(notebook, one).standing is not DayStatus.no_notes)
    return next(spoke, days[-1] if days else None)


def overdue(notebook: NoteFolder, day: date, items: Sequence[NoteItem]) -> Iterator[tuple[NoteItem, int]]:
    """Each to-do that has stood open in the notes for too long, and for how many days, most important first.

    Parsing those notes would cost many times the rest of the briefing, so their bytes are searched instead.
    """
    done = " ".join(item.text for item in items if item.kind is ItemKind.done).encode().lower()
    before = _days_it_wrote(notebook, day) if any(item.kind is ItemKind.todo for item in items) else []
    text_of = cache(lambda one: b"\n".join(_contents(notebook, one)).replace(b"*", b"").replace(b"`", b"").lower())
    for item in islice((item for item in items if item.kind is ItemKind.todo), _MOST_TODOS) if before else ():
        words, since = _wording(item), day
        if len(words) < _SHORTEST_TELLING_BYTES or words in done:
            continue
        for earlier in before:
            if not _stands_open(words, text_of(earlier)):
                break
            since = earlier
        if (days := (day - since).days + 1) >= TOO_LONG.days:
            yield item, days


def _days_it_wrote(notebook: NoteFolder, before: date) -> list[date]:
    days = (day for day in notebook.days_before(before) if not has_only_journals(notebook, day))
    return list(islice(days, DAYS_SEARCHED))


def _wording(item: NoteItem) -> bytes:
    return max(reversed(_BREAKS.split(item.text)), key=len).strip(" .。").encode().lower()


def _contents(notebook: NoteFolder, day: date) -> Iterator[bytes]:
    for name in notebook.names(day):
        with suppress(UserError, OSError):
            yield read_file(notebook.workspace / name).content or b""


def _stands_open(words: bytes, text: bytes) -> bool:
    """A daily chore is done and to do in the same note, and is not being put off."""
    first = text.find(words)
    return first >= 0 and not any(_is_done_at(at, text) for at in {first, text.rfind(words)})


def _is_done_at(at: int, text: bytes) -> bool:
    line, heading = (_line_after(text.rfind(opening, 0, at), text) for opening in (b"\n", b"\n#"))
    return bool(_TICKED.search(line)) or read_label(heading.lstrip(b"# ").decode(errors="replace")).role is Role.done


def _line_after(newline: int, text: bytes) -> bytes:
    return text[newline + 1 : newline + 400].partition(b"\n")[0]
