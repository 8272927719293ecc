"""The journal that sayonce keeps for an agent: its format, and what it adds to the agent's own notes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from hashlib import sha256

from knowledge.notes.files import Notebook
from knowledge.notes.model import Item, Kind
from knowledge.notes.ranking import Finding
from relay.base.errors import Problem
from relay.base.text import Text

MARK = "<!-- sayonce:journal -->"


class Section(StrEnum):
    done = "done"
    decision = "decision"
    progress = "progress"
    todo = "todo"
    pitfall = "pitfall"
    jobs = "jobs"
    conversations = "conversations"


HEADINGS = {
    Section.done: Text("Done", "已完成"),
    Section.decision: Text("Decisions", "决定"),
    Section.progress: Text("Progress", "进展"),
    Section.todo: Text("To do", "待办"),
    Section.pitfall: Text("Pitfalls", "踩坑"),
    Section.jobs: Text("Scheduled jobs", "定时任务"),
    Section.conversations: Text("Conversations", "对话"),
}
KINDS = {
    Section.done: Kind.done,
    Section.decision: Kind.decision,
    Section.progress: Kind.note,
    Section.todo: Kind.todo,
    Section.pitfall: Kind.lesson,
    Section.jobs: Kind.note,
    Section.conversations: Kind.note,
}
_SECTIONS = {f"## {words}": section for section, heading in HEADINGS.items() for words in (heading.en, heading.zh)}
_WEIGHTS = {Section.done: 44, Section.decision: 44, Section.jobs: 20, Section.conversations: 10}
_USUAL_WEIGHT = 40  # All below what the agent wrote itself.
_JOURNAL = re.compile(rf"^({MARK}\n.*?)^<!-- sayonce:sealed (\w+) -->$", re.MULTILINE | re.DOTALL)
_TERM = re.compile(r"(?=([一-鿿]{2}))|\b(?!(?:the|and|for|was|has|will)\b)([a-z]{3,4})", re.ASCII)
_DECISIVE = re.compile(r"[0-9]+|\b(?:no|not|never)\b|n't|[不没未别]", re.ASCII)
_OVERLAP = 0.8


@dataclass(frozen=True)
class Line:
    section: Section
    item: Item


def sealed(body: str) -> str:
    """The seal tells, from the file alone, whether anyone has written in it since."""
    marked = f"{MARK}\n{body}\n\n"
    return f"{marked}<!-- sayonce:sealed {_seal(marked)} -->\n"


def _seal(marked: str) -> str:
    return sha256(marked.encode()).hexdigest()[:12]


def is_untouched(note: str) -> bool:
    found = _JOURNAL.match(note)
    return bool(found and found[2] == _seal(found[1]) and note[found.end() :] == "\n")


def has_only_journals(notebook: Notebook, day: date) -> bool:
    with suppress(Problem):
        return all(is_untouched(notebook.read(name)) for name in notebook.names(day))
    return False


def split_off_journal(name: str, note: str) -> tuple[str, list[Line]]:
    """The agent's part, with every line where it was, and our lines. A journal that was edited within is all its."""
    # Only the first mark is tried: a search would read on to the end from each one.
    start = f"\n{note}".find(f"\n{MARK}\n")
    found = _JOURNAL.match(note, start) if start >= 0 else None
    if not found or found[2] != _seal(found[1]):
        return note, []
    above = note[: found.start()]
    lines = list(_lines(name, found[1], above.count("\n") + 1))
    return above + "\n" * found[0].count("\n") + note[found.end() :], lines


def kept_private(findings: list[Finding], note: str) -> list[Finding]:
    """In a journal that was edited within, any line down to the seal may be from a private chat."""
    above, mark, rest = note.partition(MARK)
    if not mark:
        return findings
    first = above.count("\n") + 1
    ours = range(first, first + rest.partition("<!-- sayonce:sealed ")[0].count("\n") + 1)
    return [
        replace(one, item=replace(one.item, private=True)) if one.statement.entry.line in ours else one
        for one in findings
    ]


def _lines(name: str, journal: str, first: int) -> Iterator[Line]:
    section = None
    for number, line in enumerate(journal.split("\n"), first):
        section = _SECTIONS.get(line, section)
        if section and line.startswith("- "):
            weight, private = _WEIGHTS.get(section, _USUAL_WEIGHT), section is not Section.jobs
            yield Line(section, Item(KINDS[section], line[2:], f"{name}:{number}", weight, private))


def gaps_filled(own: Sequence[Item], lines: Sequence[Line]) -> list[Item]:
    """That jobs ran and conversations took place is worth telling only where there is nothing better."""
    spare = {Section.jobs, Section.conversations} if own else set()
    if any(line.section not in (Section.jobs, Section.conversations) for line in lines):
        spare.add(Section.conversations)
    told = Told(own if lines else ())
    fresh = (
        line.item for line in lines if line.section not in spare and not told.holds(line.item.kind, line.item.text)
    )
    return list({item.text: item for item in fresh}.values())


class Told:
    """What has been written down already, in these words or nearly."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._told = [(item.kind, *_gist(item.text)) for item in items]

    def add(self, kind: Kind, text: str) -> None:
        self._told.append((kind, *_gist(text)))

    def holds(self, kind: Kind, text: str) -> bool:
        terms, decisive = _gist(text)
        return bool(terms) and any(
            len(terms & its_terms) >= _OVERLAP * len(terms) and decisive <= its_decisive
            for its_kind, its_terms, its_decisive in self._told
            if not (its_kind is Kind.todo and kind is Kind.done)
        )


def _gist(text: str) -> tuple[set[tuple[str, str]], set[str]]:
    return set(_TERM.findall(text.lower())), set(_DECISIVE.findall(text.lower()))
