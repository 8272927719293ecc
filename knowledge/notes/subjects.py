"""Finds the headings that name what a day was about."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import islice

from knowledge.notes.files import NoteFolder
from knowledge.notes.labels import ASIDE, Role, own_word_count, read_label
from knowledge.notes.node import Node, NodeForm
from knowledge.notes.statements import names_the_file
from relay.base import UserError

_MAX_TITLE_BYTES = 100
_USUAL_AFTER_DAYS = 2
_NO_WORK = (Role.recap, Role.routine, Role.todo, Role.blocker, Role.lesson, Role.reference, Role.outcome)
_TRAILER = re.compile(r"(?<=\S) ?[✅⚠❌⏳].*| as of$")
_PARTS = re.compile(r"[:：]\s*| [—–|&-] ")
_SESSION = re.compile(r"\bsession\b|[会會][话話]", re.IGNORECASE)
_HEARTBEAT = re.compile(r"(?:heartbeat|心跳) ?(?:monitor|check|[检檢]查)", re.IGNORECASE)
_HEADING = re.compile(r"^#.*", re.MULTILINE)


def subjects(entries: list[Node]) -> Iterator[tuple[Node, str]]:
    """The outermost headings with words of their own, and those words."""
    for entry in entries:
        if entry.is_heading and entry.label.role not in _NO_WORK and not _HEARTBEAT.search(entry.text):
            is_cover = names_the_file(entry) or (entry.form is NodeForm.title and entry.is_dated)
            title = "" if is_cover else _own_part(entry)
            yield from [(entry, title)] if title else subjects(entry.children)


def _own_part(heading: Node) -> str:
    """Without asides, marks of state, and an opening label such as "Update:" or "Evening session:"."""
    title = _TRAILER.sub("", " ".join(ASIDE.sub("", heading.title).split())).strip(":：—–- ")
    first, *rest = _PARTS.split(title, maxsplit=1)
    if not _is_specific(first):
        title = rest[0] if rest and _is_specific(rest[0]) else ""
    return title if len(title.encode()) <= _MAX_TITLE_BYTES else ""


def _is_specific(words: str) -> bool:
    """One Chinese word alone is a label, where one English word is often a name."""
    has_words = read_label(words).names_topic and (words.isascii() or own_word_count(words) > 1)
    return has_words and not _SESSION.search(words)


def earlier_headings(folder: NoteFolder, day: date) -> list[str]:
    """Those of each of the last days. A heading that is in all of them is a template's or a daily job's."""
    headings = [""] * _USUAL_AFTER_DAYS
    for index, earlier in enumerate(islice(folder.days_before(day), _USUAL_AFTER_DAYS)):
        with suppress(UserError):
            headings[index] = "\n".join(
                line for name in folder.names(earlier) for line in _HEADING.findall(folder.read(name))
            )
    return headings
