"""What the days before say about one day: how long an agent has been silent, and how long a to-do has been carried."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import islice

from briefing.notes.files import Notebook
from briefing.notes.labels import Role, read_label
from briefing.notes.model import Item, Kind, Standing
from briefing.notes.reader import read_day
from relay.text import Problem
from relay.workspace.files import read_file

DAYS_SEARCHED = 6

_MOST_TODOS = 12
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
    return since


def _wording(item: Item) -> bytes:
    return max(reversed(_BREAKS.split(item.text)), key=len).strip(" .。").encode().lower()


def _contents(notebook: Notebook, day: date) -> Iterator[bytes]:
    for name in notebook.names(day):
        with suppress(Problem, OSError):
            yield read_file(notebook.workspace / name).content or b""


def _stands_open(words: bytes, text: bytes) -> bool:
    if (at := text.rfind(words)) < 0:
        return False
    line, heading = (text[start + 1 : start + 400].partition(b"\n")[0] for start in _starts(text, at))
    label = read_label(heading.lstrip(b"# ").decode(errors="replace"))
    return not _TICKED.search(line) and label.role is not Role.done


def _starts(text: bytes, at: int) -> tuple[int, int]:
    return text.rfind(b"\n", 0, at), text.rfind(b"\n#", 0, at)
