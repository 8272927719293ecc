"""Walks a note's outline and gives each statement the role and topic of what stands above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from knowledge.notes.cues import StateCue, final_state
from knowledge.notes.kinds import KIND_OF_ROLE, PROBLEM_ROLES, is_solved, settled_after
from knowledge.notes.labels import Role, word_count
from knowledge.notes.node import Node, NodeForm

_DIARY = re.compile(r"\b(?:daily|journal|diary|memory|log|notes)\b|日[志誌记記报報]|[记記][忆憶录錄]", re.IGNORECASE)
_PLURAL = re.compile(r"(?:issues|problems|bugs|errors|failures|risks|blockers|alerts|warnings)\b", re.IGNORECASE)
_LISTED_ROLES = (Role.blocker, Role.todo, Role.lesson, Role.decision)


class StatementContext(NamedTuple):
    section: Node | None = None  # statements are ranked within it
    topic: Node | None = None  # the title they make no sense without
    role: Role | None = None  # of the nearest label that gives a kind
    settled: bool = False  # a fix was reported for whatever went wrong here
    routine: bool = False


@dataclass(frozen=True)
class Statement:
    entry: Node
    scope: StatementContext


def statements(entries: list[Node], scope: StatementContext) -> Iterator[Statement]:
    same_topic = scope.topic is not None and scope.role not in PROBLEM_ROLES
    for entry, settled in zip(entries, settled_after(entries, same_topic), strict=True):
        if entry.label.role is Role.recap:
            continue
        inner = _within(scope, entry, settled)
        if _is_section(entry, scope):
            yield from _section(entry, inner)
            continue
        yield Statement(entry, inner)
        if entry.children:
            yield from _standalone_details(entry, inner)


def stands_alone(detail: Node) -> bool:
    """Other sub-bullets only explain their parent."""
    return detail.box is not None or detail.label.role in _LISTED_ROLES


def _standalone_details(entry: Node, scope: StatementContext) -> Iterator[Statement]:
    topic = entry if entry.has_own_name else scope.topic
    details = [detail for detail in entry.children if stands_alone(detail)]
    return statements(details, StatementContext(scope.section, topic, routine=scope.routine))


def _within(scope: StatementContext, entry: Node, settled: bool) -> StatementContext:
    role = entry.label.role
    if role is Role.routine:
        return StatementContext(entry, routine=True)
    if entry.stamp and entry.children and not entry.is_heading and scope.role is not Role.done:
        scope = StatementContext(scope.section)  # a log entry, appended under whichever heading came last
    if settled:
        scope = scope._replace(settled=True)
    return scope._replace(role=role) if role in KIND_OF_ROLE and _overrules(entry, scope.role) else scope


def _overrules(entry: Node, inherited: Role | None) -> bool:
    """Under "Lessons", "Login issues:" is a lesson; under "Done", "Problem:" says what the work was about."""
    if inherited is None:
        return True
    if entry.label.role is Role.trouble:
        return entry.is_heading and not entry.has_own_name and inherited is not Role.fix
    if entry.label.role is Role.fix and inherited in (Role.todo, Role.lesson):
        return entry.is_heading
    return not entry.has_own_name or entry.label.role is Role.blocker


def _is_section(entry: Node, scope: StatementContext) -> bool:
    if entry.is_heading:
        # "Removed:" over a list is one more thing to say about the topic, not a topic.
        one_word = entry.label == (None, True) and entry.text.endswith((":", "：")) and word_count(entry.text) == 1
        return not (one_word and scope.topic)
    if not (entry.children and entry.is_title):
        return False
    role = entry.label.role
    if entry.stamp or role in _LISTED_ROLES or role in (Role.filler, Role.routine):
        return True
    # Within a topic, "Problem:" and "Fix:" each tell one thing in several lines.
    return role in KIND_OF_ROLE and (scope.topic is None or role is Role.done)


def _section(entry: Node, scope: StatementContext) -> Iterator[Statement]:
    if entry.is_reference and (not entry.has_own_name or not entry.name) and not names_the_file(entry):
        return
    if not _names_topic(entry):
        if not entry.children or (entry.form is NodeForm.title and final_state(entry.cues)):
            yield Statement(entry, scope)
        shared = scope.topic is not None and (scope.settled or scope.role not in PROBLEM_ROLES)
        yield from statements(entry.children, scope if shared else scope._replace(section=entry))
    elif not entry.children or _title_says_it_all(entry, scope):
        yield Statement(entry, scope)
        yield from _standalone_details(entry, scope)
    else:
        solved = scope.role in PROBLEM_ROLES and _is_incident(entry)
        finished = final_state(entry.cues) in (StateCue.done, StateCue.fixed) or StateCue.tick in entry.cues
        role = Role.fix if solved else scope.role
        inner = StatementContext(entry, entry, role, scope.settled or finished, scope.routine)
        yield from statements(entry.children, inner)
        if all(child.is_reference for child in entry.children) and word_count(entry.title) > 1:
            yield Statement(entry, scope)


def _names_topic(entry: Node) -> bool:
    if not entry.label.names_topic:
        return False
    if entry.form is NodeForm.title and any(child.is_heading for child in entry.children):
        return entry.label.role in PROBLEM_ROLES or not (entry.is_dated or _DIARY.search(entry.text))
    return not names_the_file(entry)


def names_the_file(entry: Node) -> bool:
    return bool((entry.form is NodeForm.title or entry.is_dated) and _DIARY.search(entry.text))


def _title_says_it_all(entry: Node, scope: StatementContext) -> bool:
    """An open problem or a "Decision: …" is one item, however long its explanation."""
    if scope.role in PROBLEM_ROLES:
        return _is_incident(entry) and not is_solved(entry)
    return bool(entry.name and entry.body) and entry.label.role in _LISTED_ROLES and not entry.has_own_name


def _is_incident(entry: Node) -> bool:
    """One problem, as "Login bug" is and "Login bugs" is not."""
    return not _PLURAL.search(entry.text) and (entry.label.role is not Role.blocker or bool(entry.name and entry.body))
