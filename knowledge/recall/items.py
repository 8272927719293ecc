"""The items that recall finds in each kind of file. Unlike a briefing, it keeps every detail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from knowledge.learnings import folder as learnings
from knowledge.learnings.entries import parse_entries
from knowledge.notes.blocks import without_pasted_blocks
from knowledge.notes.cues import StateCue, final_state, is_all_quiet, says_nothing
from knowledge.notes.journal import journal_span
from knowledge.notes.kinds import KIND_OF_ROLE
from knowledge.notes.labels import Role, word_count
from knowledge.notes.node import Node
from knowledge.notes.noise import split_off_chat, without_hidden_text
from knowledge.notes.ranking import LETTER, MAX_IDLE_BYTES
from knowledge.notes.statements import names_the_file
from knowledge.notes.tree import note_tree, readable_part
from knowledge.recall.index import IndexItem
from relay.base import shortened
from relay.base.redaction import masked
from relay.rules.rule import MAX_RULE_CHARS

_MAX_TOPIC_CHARS = 60
_FINISHED = (StateCue.fixed, StateCue.succeeded, StateCue.done)
_PASSAGE = re.compile(r".{1,400}$|.{100,400}(?:[。！？；]|[.!?;] )|.{100,400} |.{1,400}")
_RULE_ID = re.compile(r"\bR[0-9]+\b", re.ASCII)


def note_items(text: str) -> Iterator[IndexItem]:
    journal = journal_span(text)
    for item in _items(_entries(without_pasted_blocks(text)), (), is_diary=True):
        yield replace(item, private=True) if item.line in journal else item


def page_items(text: str) -> Iterator[IndexItem]:
    return _items(_entries(text), (), is_diary=False)


def briefing_items(text: str) -> Iterator[IndexItem]:
    """Skips its opening figures, and the rules that it quotes, which may since have been forgotten."""
    heading = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("## "):
            heading = line[3:]
        elif heading and line.startswith("- ") and LETTER.search(line) and not _RULE_ID.search(line):
            yield IndexItem(f"{heading}: {line[2:]}", number)


def learning_items(text: str) -> Iterator[IndexItem]:
    for entry in parse_entries(text.encode(), learnings.LEARNINGS):
        words = entry.summary if entry.action in entry.summary else f"{entry.summary} → {entry.action}"
        yield from (replace(item, day=entry.logged) for item in _passages(words, entry.line))


def _entries(text: str) -> list[Node]:
    return note_tree(readable_part(without_hidden_text(split_off_chat(text)[0])))


def _items(
    entries: Sequence[Node], topics: tuple[str, ...], parent: int = 0, *, is_diary: bool, are_todos: bool = False
) -> Iterator[IndexItem]:
    """Each line with the two nearest topics above it, so that it can be found and read alone."""
    for entry in entries:
        if is_diary and entry.label.role is Role.routine:
            yield from _routine_items(entry)
            continue
        if _says_something(entry) and not (is_diary and _is_idle(entry)):
            yield from _passages(_with_status(entry, is_todo=are_todos), entry.line, topics, parent)
        if entry.children:
            topic = entry.title if entry.is_heading else entry.text  # In a sentence, a date is part of what is said.
            inner, line = ((*topics[-1:], topic), entry.line) if _is_topic(entry) else (topics, parent)
            lists_todos = entry.is_title and entry.label.role is Role.todo and not _is_topic(entry)
            yield from _items(entry.children, inner, line, is_diary=is_diary, are_todos=lists_todos)


def _with_status(entry: Node, *, is_todo: bool) -> str:
    """A heading such as "Next steps" is no topic, so without a mark its lines would read as done."""
    is_open = is_todo and entry.with_status == entry.text and final_state(entry.cues) not in _FINISHED
    return f"{entry.text} ⏳" if is_open else entry.with_status


def _routine_items(entry: Node) -> Iterator[IndexItem]:
    """The items of a heartbeat: what it did or found wrong, and the sections that were appended under it."""
    state = final_state(entry.cues)
    if state in (StateCue.failed, StateCue.stuck) or (state and not (entry.name or entry.is_title or _is_idle(entry))):
        yield from _passages(entry.text, entry.line)
    for child in entry.children:
        if child.label.role in KIND_OF_ROLE or (child.stamp and child.children):
            yield from _items([child], (), is_diary=True)
        else:
            yield from _routine_items(child)


def _says_something(entry: Node) -> bool:
    if entry.is_heading:
        is_whole = not entry.children and word_count(entry.title) > 2
        return _is_topic(entry) and (is_whole or len(entry.title) > _MAX_TOPIC_CHARS)
    return bool(entry.body and LETTER.search(entry.text)) and not (entry.is_title and entry.children)


def _is_idle(entry: Node) -> bool:
    is_quiet = is_all_quiet(entry.cues) and len(entry.text.encode()) <= MAX_IDLE_BYTES
    return not entry.children and (is_quiet or says_nothing(entry.body))


def _is_topic(entry: Node) -> bool:
    return bool(entry.label.names_topic and LETTER.search(entry.title) and not names_the_file(entry))


def _passages(text: str, line: int, topics: Sequence[str] = (), parent: int = 0) -> Iterator[IndexItem]:
    """Masked first: a credential cut in two is no longer recognisable."""
    text, short = masked(text), [shortened(topic, _MAX_TOPIC_CHARS) for topic in topics]
    for found in _PASSAGE.finditer(text):
        passage = found[0].strip()
        around = text[max(0, found.start() - MAX_RULE_CHARS) : found.end() + MAX_RULE_CHARS]
        is_cut = found[0] != text or short != list(topics)
        lead = "".join(f"{topic} · " for topic in short if topic not in passage)
        whole = " · ".join([*topics, around]) if is_cut else ""
        yield IndexItem(lead + passage, line, whole=whole, topic=lead, parent=parent)
