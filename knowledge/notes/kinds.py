"""Decides an entry's kind from its role, its own words, and what was written after it."""

import re

from knowledge.notes.cues import StateCue, final_state
from knowledge.notes.labels import Role
from knowledge.notes.model import ItemKind
from knowledge.notes.node import Node, NodeForm

PROBLEM_ROLES = (Role.blocker, Role.trouble)
KIND_OF_ROLE: dict[Role | None, ItemKind] = {
    Role.blocker: ItemKind.problem,
    Role.trouble: ItemKind.problem,
    Role.todo: ItemKind.todo,
    Role.lesson: ItemKind.lesson,
    Role.decision: ItemKind.decision,
    Role.done: ItemKind.done,
    Role.fix: ItemKind.done,
}
_KIND_OF_STATE: dict[StateCue | None, ItemKind] = {
    StateCue.stuck: ItemKind.problem,
    StateCue.failed: ItemKind.problem,
    StateCue.pending: ItemKind.todo,
    StateCue.decided: ItemKind.decision,
    StateCue.fixed: ItemKind.done,
    StateCue.done: ItemKind.done,
}
_OPEN = (StateCue.stuck, StateCue.failed, StateCue.pending)
_FINISHED = frozenset((StateCue.done, StateCue.succeeded, StateCue.fixed, StateCue.tick))
# A longer passage that mentions a failure is telling a story, not raising an alarm.
_MAX_ALARM_BYTES = 200
_REMEDY = re.compile(
    r"方案|改[进進]|[优優]化|[调調]整|措施|\b(?:improvements?|new approach|changes made)\b", re.IGNORECASE
)


def kind_of(entry: Node, role: Role | None, settled: bool) -> ItemKind:
    """`role` is the entry's own or the one it inherits; `settled`, whether a fix was written after it."""
    if entry.box:
        return ItemKind.done
    kind = _stated_kind(entry, role, settled)
    is_failed_attempt = "❌" in entry.text and not {StateCue.tick, StateCue.fixed, StateCue.succeeded} & {*entry.cues}
    return ItemKind.note if kind is ItemKind.done and (is_failed_attempt or entry.is_quotation) else kind


def _stated_kind(entry: Node, role: Role | None, settled: bool) -> ItemKind:
    named = KIND_OF_ROLE.get(role)
    state = final_state(entry.cues)
    if named is ItemKind.problem:
        if is_solved(entry):
            return ItemKind.done
        return ItemKind.note if settled and role is Role.trouble and state is not StateCue.stuck else named
    if named is ItemKind.lesson or named is ItemKind.decision:
        return named
    if state is StateCue.stuck and not is_solved(entry):
        return ItemKind.problem
    if entry.box is False:
        return ItemKind.todo
    ticked = StateCue.tick in entry.cues and state not in _OPEN
    if named is ItemKind.todo:
        return ItemKind.done if ticked else named
    if state is StateCue.failed and not _is_alarm(entry, settled or role is Role.fix):
        return named or ItemKind.note
    if named and not (state in _OPEN and _FINISHED.isdisjoint(entry.cues)):
        return named
    if state is StateCue.stuck:
        return ItemKind.done  # its details report the fix
    if state is StateCue.pending and entry.cues[0] in _FINISHED:
        return ItemKind.done  # "Sent the quote, awaiting a reply"
    return _KIND_OF_STATE.get(state, ItemKind.done if ticked else ItemKind.note)


def _is_alarm(entry: Node, settled: bool) -> bool:
    explains = entry.label.role is Role.detail or len(entry.text.encode()) > _MAX_ALARM_BYTES
    return not (settled or explains or StateCue.tick in entry.cues or is_solved(entry))


def is_solved(entry: Node) -> bool:
    details = list(entry.descendants())
    for detail in reversed(details):
        if (verdict := _reports_fix(detail, same_topic=False)) is not None:
            return verdict
    cues = entry.cues + [cue for detail in details for cue in detail.cues]
    state = final_state(cues)
    if state in _OPEN:
        return state is StateCue.failed and StateCue.tick in entry.cues
    # "Sent the form twice" is no fix, but a section about a problem that ends in finished work is.
    return state is StateCue.fixed or StateCue.tick in cues or (state is StateCue.done and entry.is_heading)


def settled_after(entries: list[Node], same_topic: bool) -> list[bool]:
    """For each entry, whether those after it report a fix. Only within one topic does any later success count."""
    settled: list[bool] = []
    verdict: bool | None = None
    for entry in reversed(entries):
        settled.append(bool(verdict))
        if entry.label.role is Role.trouble:
            verdict = None  # that fix belonged to this problem
        elif verdict is None:
            verdict = _reports_fix(entry, same_topic)
    return settled[::-1]


def _reports_fix(entry: Node, same_topic: bool) -> bool | None:
    """True if the entry reports a fix, False if it says there is none yet."""
    role = entry.label.role
    remedies = same_topic and entry.is_heading and role in (None, Role.detail) and _REMEDY.search(entry.text)
    if remedies or (role is Role.fix and (same_topic or not entry.is_heading or not entry.has_own_name)):
        return final_state(entry.cues) not in (StateCue.stuck, StateCue.pending)
    if entry.form is NodeForm.row or (not same_topic and (entry.is_heading or role is not Role.outcome)):
        return None
    cues = entry.cues + [cue for detail in entry.children for cue in detail.cues]
    state = final_state(cues)
    if role is Role.outcome and (state or StateCue.tick in cues or StateCue.calm in cues):
        return state not in _OPEN
    if state is StateCue.fixed or (state is StateCue.done and role not in KIND_OF_ROLE and entry.children):
        return True
    return None
