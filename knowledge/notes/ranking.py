"""Chooses the statements worth reporting, and ranks them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from knowledge.notes.asks import is_put_to_owner
from knowledge.notes.cues import StateCue, final_state, is_all_quiet, is_bare_verdict, says_nothing
from knowledge.notes.item_text import item_text, own_words
from knowledge.notes.kinds import KIND_OF_ROLE, PROBLEM_ROLES, kind_of
from knowledge.notes.labels import Role, word_count
from knowledge.notes.model import ItemKind, NoteItem, Subject
from knowledge.notes.node import Node, NodeForm
from knowledge.notes.statements import Statement, StatementContext, statements
from relay.base.redaction import masked

_MAX_NOTES_PER_TOPIC = 3
MAX_IDLE_BYTES = 160
_MIN_SENTENCE_WORDS = 4
_WEIGHTS = {
    ItemKind.problem: 90,
    ItemKind.done: 60,
    ItemKind.decision: 60,
    ItemKind.lesson: 50,
    ItemKind.todo: 48,
    ItemKind.note: 46,
}
_SUMMARY_WEIGHT = 70  # the agent's own account of its day
LETTER = re.compile(r"[^\W\d_]")
_BLANK_OR_FOOTER = re.compile(r"\[(?!redacted)[^\[\]]*\]|\{.*\}|<[^<>]*>|[(（][^()（）]*[)）]|_.*_|\*[^*]*\*|[\W_]*")
_ADDRESS = re.compile(r"[\w~.]*+[/\\](?=\S*?[/\\.])\S++|\w++://\S++|[0-9a-f-]{20,}", re.ASCII)


@dataclass(frozen=True)
class RankedStatement:
    item: NoteItem
    statement: Statement
    words: str  # without the topic


def rank_statements(
    name: str, day: date, entries: list[Node], subjects: Mapping[Node, Subject]
) -> tuple[list[RankedStatement], bool]:
    """The statements in the order written, and whether the note says anywhere that there was nothing to do."""
    sections: defaultdict[Node | None, list[Statement]] = defaultdict(list)
    says_idle = False
    for statement in statements(entries, StatementContext()):
        if _is_idle(statement):
            says_idle = True
        elif _says_something(statement) and not _is_old_news(statement, day):
            sections[statement.scope.section].append(statement)
    ranked = [one for section in sections.values() for one in _rank_section(name, section, subjects)]
    return sorted(ranked, key=lambda one: one.statement.entry.line), says_idle


def _is_idle(statement: Statement) -> bool:
    entry, scope = statement.entry, statement.scope
    if not entry.children and says_nothing(entry.body):
        return True
    if (scope.role is not None and scope.role not in PROBLEM_ROLES) or entry.box is False:
        return False
    if scope.routine and scope.role is None:
        state = final_state(entry.cues)
        is_quiet = not state or bool(entry.name) or StateCue.calm in entry.cues
        return is_quiet and state not in (StateCue.stuck, StateCue.failed)
    limit = MAX_IDLE_BYTES // 4 if scope.role else MAX_IDLE_BYTES
    return is_all_quiet(entry.cues) and not entry.children and len(entry.text.encode()) <= limit


def _is_old_news(statement: Statement, day: date) -> bool:
    """Some agents copy a dated memory list into every note. What is still open in it is no recap."""
    entry, scope = statement.entry, statement.scope
    if not entry.day or entry.day >= str(day - timedelta(1)):
        return False
    is_listed_open = scope.role in (Role.todo, Role.blocker) or entry.box is False
    return not is_listed_open and final_state(entry.cues) is not StateCue.stuck


def _says_something(statement: Statement) -> bool:
    entry = statement.entry
    if entry.is_title and not entry.children:
        # An empty heading is a template's or a signature, unless it is a log entry or a sentence.
        is_real = entry.stamp or entry.cues or statement.scope.role or word_count(entry.text) > _MIN_SENTENCE_WORDS
        return bool(entry.body and entry.label.names_topic and is_real and word_count(entry.title) > 2)
    if not LETTER.search(entry.text):
        return False
    if entry.form is NodeForm.row or entry.is_heading:
        return True
    if entry.is_reference and final_state(entry.cues) is None and entry.box is None:
        return statement.scope.role is not None and word_count(entry.body) >= _MIN_SENTENCE_WORDS
    if entry.is_title:
        return any(child.body and not _BLANK_OR_FOOTER.fullmatch(child.body) for child in entry.children)
    if _BLANK_OR_FOOTER.fullmatch(entry.text if entry.cues else entry.body):
        return False
    return statement.scope.role is not None or not _ADDRESS.fullmatch(entry.body)


def _rank_section(name: str, section: list[Statement], subjects: Mapping[Node, Subject]) -> Iterator[RankedStatement]:
    topic = section[0].scope.topic
    finished = topic is not None and _is_finished(topic, section)
    if topic:
        section = sorted(section, key=_order_in_topic)
    counts: Counter[ItemKind] = Counter()
    for statement in section:
        entry, scope = statement.entry, statement.scope
        kind = kind_of(entry, scope.role, scope.settled)
        if kind is ItemKind.problem and counts[kind] and _only_elaborates(entry):
            continue
        if kind is ItemKind.done and not topic and entry.name and _is_verdict(entry):
            continue  # "Status: done" as a note's footer
        # What was done and what was merely noted compete for the lead of a topic.
        group = ItemKind.done if kind is ItemKind.note and topic else kind
        rank = counts[group]
        if topic and group is ItemKind.done:
            if rank and _is_redundant(statement, kind, rank):
                continue
            is_own_trouble = entry.is_heading and scope.role in PROBLEM_ROLES
            kind = ItemKind.done if finished and not (rank or is_own_trouble) else kind
        words = own_words(entry)
        weight = _weight(kind, scope, rank, words)
        if not counts and _is_summary(scope, words):
            weight = max(weight, _SUMMARY_WEIGHT)
        counts[group] += 1
        text = item_text(entry, words, scope.topic, kind)
        uncut = f"{scope.topic.title} {words}" if scope.topic else words
        whole = "" if uncut in text else masked(uncut)
        subject, blocks = subjects.get(entry), is_put_to_owner(statement, kind, text)
        quoted_as = None if subject else _quoted_as(statement, kind)
        item = NoteItem(kind, text, f"{name}:{entry.line}", weight, False, whole, blocks, quoted_as, subject)
        yield RankedStatement(item, statement, words)


def _quoted_as(statement: Statement, kind: ItemKind) -> ItemKind | None:
    """A result is what the agent lists as one. Wording alone does not tell it from a step or a plan."""
    entry, scope = statement.entry, statement.scope
    is_line = entry.form is NodeForm.line and not (entry.is_title or entry.is_quotation or entry.is_reference)
    if not is_line or scope.topic or scope.routine or kind is ItemKind.todo:
        return None
    is_listed = KIND_OF_ROLE.get(scope.role) is kind and not (entry.label.role and entry.has_own_name)
    if entry.box or is_listed:
        return kind
    return ItemKind.note if entry.cues or word_count(entry.body) > _MIN_SENTENCE_WORDS else None


def _is_finished(topic: Node, section: list[Statement]) -> bool:
    verdicts = [topic, *(statement.entry for statement in section if _is_verdict(statement.entry))]
    cues = [cue for entry in verdicts for cue in entry.cues]
    state = final_state(cues)
    return state in (StateCue.done, StateCue.fixed) or (state is None and StateCue.tick in cues)


def _is_verdict(entry: Node) -> bool:
    """Like "Result: passed", which says how the topic ended and nothing else."""
    about_topic = not entry.name or entry.label.role is Role.outcome
    return bool(entry.cues) and about_topic and entry.box is None and is_bare_verdict(entry.body)


def _only_elaborates(entry: Node) -> bool:
    """A line like "Status: still failing" is the problem above it, not another."""
    return bool(entry.name) and not entry.has_own_name and entry.label.role not in PROBLEM_ROLES


def _is_redundant(statement: Statement, kind: ItemKind, rank: int) -> bool:
    if statement.entry.form is NodeForm.row:
        return False
    if kind is ItemKind.note:
        return rank >= _MAX_NOTES_PER_TOPIC or statement.entry.label.role is Role.detail
    return _is_verdict(statement.entry)


def _order_in_topic(statement: Statement) -> int:
    entry = statement.entry
    if _is_verdict(entry):
        return 3
    if entry.label.role is Role.detail or (entry.label.role is Role.trouble and statement.scope.settled):
        return 2
    return 0 if _sums_up(entry) and word_count(entry.body) > _MIN_SENTENCE_WORDS else 1


def _sums_up(entry: Node) -> bool:
    return entry.label.role is Role.outcome and not entry.has_own_name


def _is_summary(scope: StatementContext, words: str) -> bool:
    return scope.section is not None and _sums_up(scope.section) and word_count(words) > 2 * _MIN_SENTENCE_WORDS


def _weight(kind: ItemKind, scope: StatementContext, rank: int, words: str) -> float:
    """Every topic's first line outranks any topic's second, and a long list does not crowd out the other kinds."""
    weight = _WEIGHTS[kind] + (8 if scope.role else 0) + (4 if scope.role is Role.blocker else 0)
    if kind is ItemKind.problem:
        return weight - min(rank, 5)
    follows = 16 if rank and scope.topic else 0
    fragment = 6 if len(words.encode()) < 20 and not scope.topic else 0
    return weight - follows - fragment - min(rank, 10) * 2
