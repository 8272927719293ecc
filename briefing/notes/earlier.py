"""What the days before say about one day: how long an agent has been silent, and how long a to-do has been carried."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice

from briefing.notes.files import Notebook
from briefing.notes.labels import Role, read_label
from briefing.notes.model import Item, Kind, Standing
from briefing.notes.reader import read_day
from relay.text import Problem
from relay.workspace.files import read_file

DAYS_SEARCHED = 4
TOO_LONG = timedelta(days=3)

_MOST_TODOS, _MOST_FOLLOWED = 12, 3
_SHORTEST_TELLING_BYTES = 6
# Markup that the item's text has lost, asides such as "(day 3)", and the end of a topic's name.
_BREAKS = re.compile(r"[(（][^()（）]*[)）]|[:：] ?| [·—] |[*`\[\]…]")
_TICKED = re.compile(r"\[x\]|✅|~~".encode())


def last_report_before(notebook: Notebook, day: date) -> date | None:
    """A file that holds only a template or a dreaming block is no report, so the newest few are read."""
    days = list(islice(notebook.days_before(day), DAYS_SEARCHED))
    spoke = (one for one in days if read_day(notebook, one).standing is not Standing.no_notes)
    return next(spoke, days[-1] if days else None)


def carried_since(notebook: Notebook, day: date, items: Sequence[Item]) -> dict[Item, date]:
    """For each to-do that was also open in the notes before, the first day of that unbroken run.

    Parsing those notes would cost many times the rest of the briefing, so their bytes are searched instead.
    """
    done = " ".join(item.text for item in items if item.kind is Kind.done).encode().lower()
    todos = islice((item for item in items if item.kind is Kind.todo), _MOST_TODOS)
    wordings = {item: _wording(item) for item in todos}
    still_open = [
        item for item, words in wordings.items() if len(words) >= _SHORTEST_TELLING_BYTES and words not in done
    ]
    since: dict[Item, date] = {}
    for earlier in islice(notebook.days_before(day), DAYS_SEARCHED) if still_open else ():
        text = b"\n".join(_contents(notebook, earlier)).translate(None, b"*`").lower()
        if not (still_open := [item for item in still_open if _stands_open(wordings[item], text)]):
            break
        since |= dict.fromkeys(still_open, earlier)
        if day - earlier >= TOO_LONG - timedelta(1):  # These will be raised; the rest is only to tell their age.
            still_open = still_open[:_MOST_FOLLOWED]
    return since


def _wording(item: Item) -> bytes:
    return max(reversed(_BREAKS.split(item.text)), key=len).strip(" .。").encode().lower()


def _contents(notebook: Notebook, day: date) -> Iterator[bytes]:
    for name in notebook.names(day):
        with suppress(Problem, OSError):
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
