"""The journal that sayonce keeps for an agent: its format, and what it adds to the agent's own notes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from hashlib import sha256

from knowledge.notes.files import NoteFolder
from knowledge.notes.lexicon import content_terms, lower_simplified
from knowledge.notes.model import ItemKind, NoteItem
from knowledge.notes.ranking import RankedStatement
from relay.base import Text, UserError
from relay.files.markdown import blank_lines

MARK = "<!-- sayonce:journal -->"


class JournalSection(StrEnum):
    done = "done"
    decision = "decision"
    progress = "progress"
    todo = "todo"
    pitfall = "pitfall"
    jobs = "jobs"
    conversations = "conversations"
    """Counts of messages, which only an earlier release wrote."""


HEADINGS = {
    JournalSection.done: Text("Done", "已完成"),
    JournalSection.decision: Text("Decisions", "决定"),
    JournalSection.progress: Text("Progress", "进展"),
    JournalSection.todo: Text("To do", "待办"),
    JournalSection.pitfall: Text("Pitfalls", "踩坑"),
    JournalSection.jobs: Text("Scheduled jobs", "定时任务"),
    JournalSection.conversations: Text("Conversations", "对话"),
}
KINDS = {
    JournalSection.done: ItemKind.done,
    JournalSection.decision: ItemKind.decision,
    JournalSection.progress: ItemKind.note,
    JournalSection.todo: ItemKind.todo,
    JournalSection.pitfall: ItemKind.lesson,
    JournalSection.jobs: ItemKind.note,
    JournalSection.conversations: ItemKind.note,
}
_SECTIONS = {f"## {words}": section for section, heading in HEADINGS.items() for words in (heading.en, heading.zh)}
_WEIGHTS = {
    JournalSection.done: 44,
    JournalSection.decision: 44,
    JournalSection.jobs: 20,
}
_DEFAULT_WEIGHT = 40  # All below what the agent wrote itself.
_JOURNAL = re.compile(rf"^({MARK}\n.*?)^<!-- sayonce:sealed (\w+) -->$", re.MULTILINE | re.DOTALL)
_DECISIVE = re.compile(r"[0-9]+|\b(?:no|not|never)\b|n't|[不没未别]", re.ASCII)
_MIN_OVERLAP_RATIO = 0.8


@dataclass(frozen=True)
class JournalLine:
    section: JournalSection
    item: NoteItem


def sealed(body: str) -> str:
    """Adds the mark and a checksum, which shows, from the file alone, whether anyone has written in it since."""
    marked = f"{MARK}\n{body}\n\n"
    return f"{marked}<!-- sayonce:sealed {_checksum(marked)} -->\n"


def _checksum(marked: str) -> str:
    return sha256(marked.encode()).hexdigest()[:12]


def is_untouched(note: str) -> bool:
    found = _JOURNAL.match(note)
    return bool(found and found[2] == _checksum(found[1]) and note[found.end() :] == "\n")


def has_only_journals(folder: NoteFolder, day: date) -> bool:
    with suppress(UserError):
        return all(is_untouched(folder.read(name)) for name in folder.names(day))
    return False


def split_off_journal(name: str, note: str) -> tuple[str, list[JournalLine]]:
    """The agent's part, with its line numbers kept, and our lines. An edited journal counts as the agent's."""
    # Only the first mark is tried: a search would read on to the end from each one.
    start = f"\n{note}".find(f"\n{MARK}\n")
    found = _JOURNAL.match(note, start) if start >= 0 else None
    if not found or found[2] != _checksum(found[1]):
        return note, []
    above = note[: found.start()]
    lines = list(_lines(name, found[1], above.count("\n") + 1))
    return above + blank_lines(found) + note[found.end() :], lines


def journal_span(note: str) -> range:
    """The numbers of the journal's lines, edited or not. Any of them may be from a private chat."""
    above, mark, rest = note.partition(MARK)
    first = above.count("\n") + 1
    return range(first, first + rest.partition("<!-- sayonce:sealed ")[0].count("\n") + 1) if mark else range(0)


def mark_journal_private(ranked: list[RankedStatement], note: str) -> list[RankedStatement]:
    """Marks as private what is in an edited journal."""
    ours = journal_span(note)
    return [
        replace(one, item=replace(one.item, private=True)) if one.statement.entry.line in ours else one
        for one in ranked
    ]


def _lines(name: str, journal: str, first: int) -> Iterator[JournalLine]:
    section = None
    for number, line in enumerate(journal.split("\n"), first):
        section = _SECTIONS.get(line, section)
        if section and line.startswith("- "):
            weight, private = _WEIGHTS.get(section, _DEFAULT_WEIGHT), section is not JournalSection.jobs
            item = NoteItem(KINDS[section], line[2:], f"{name}:{number}", weight, private, quoted_as=KINDS[section])
            yield JournalLine(section, item)


def journal_additions(own: Sequence[NoteItem], lines: Sequence[JournalLine]) -> list[NoteItem]:
    """The journal's items that the agent's own lack. Jobs count only when it wrote nothing."""
    omitted = {JournalSection.conversations, *([JournalSection.jobs] if own else [])}
    seen = SeenTexts(own if lines else ())
    items = (line.item for line in lines if line.section not in omitted)
    return list({item.text: item for item in items if not seen.holds(item.kind, item.text)}.values())


class SeenTexts:
    """What has been written down already, in these words or nearly."""

    def __init__(self, items: Sequence[NoteItem]) -> None:
        self._seen = [(item.kind, *_gist(item.text)) for item in items]

    def add(self, kind: ItemKind, text: str) -> None:
        self._seen.append((kind, *_gist(text)))

    def holds(self, kind: ItemKind, text: str) -> bool:
        terms, decisive = _gist(text)
        return bool(terms) and any(
            len(terms & its_terms) >= _MIN_OVERLAP_RATIO * len(terms) and decisive <= its_decisive
            for its_kind, its_terms, its_decisive in self._seen
            if not (its_kind is ItemKind.todo and kind is ItemKind.done)
        )


def _gist(text: str) -> tuple[set[str], set[str]]:
    return content_terms(text), set(_DECISIVE.findall(lower_simplified(text)))
