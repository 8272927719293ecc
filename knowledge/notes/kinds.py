"""Decides an entry's kind from its role, its own words, and what was written after it."""

import re

from knowledge.notes.cues import Cue, final_state
from knowledge.notes.labels import Role
from knowledge.notes.model import Kind
from knowledge.notes.node import Entry, Form

PROBLEM_ROLES = (Role.blocker, Role.trouble)
KIND_OF_ROLE: dict[Role | None, Kind] = {
    Role.blocker: Kind.problem,
    Role.trouble: Kind.problem,
    Role.todo: Kind.todo,
    Role.lesson: Kind.lesson,
    Role.decision: Kind.decision,
    Role.done: Kind.done,
    Role.fix: Kind.done,
}
_KIND_OF_STATE: dict[Cue | None, Kind] = {
    Cue.stuck: Kind.problem,
    Cue.failed: Kind.problem,
    Cue.pending: Kind.todo,
    Cue.decided: Kind.decision,
    Cue.fixed: Kind.done,
    Cue.done: Kind.done,
}
_OPEN = (Cue.stuck, Cue.failed, Cue.pending)
_FINISHED = frozenset((Cue.done, Cue.succeeded, Cue.fixed, Cue.tick))
# A longer passage that mentions a failure is telling a story, not raising an alarm.
_MAX_ALARM_BYTES = 200
_REMEDY = re.compile(
    r"方案|改[进進]|[优優]化|[调調]整|措施|\b(?:improvements?|new approach|changes made)\b", re.IGNORECASE
)


def kind_of(entry: Entry, role: Role | None, settled: bool) -> Kind:
    """`role` is the entry's own or the one it inherits; `settled`, whether a fix was written after it."""
    if entry.box:
        return Kind.done
    kind = _kind_told(entry, role, settled)
    is_failed_attempt = "❌" in entry.text and not {Cue.tick, Cue.fixed, Cue.succeeded} & {*entry.cues}
    return Kind.note if kind is Kind.done and (is_failed_attempt or entry.is_quotation) else kind


def _kind_told(entry: Entry, role: Role | None, settled: bool) -> Kind:
    named = KIND_OF_ROLE.get(role)
    state = final_state(entry.cues)
    if named is Kind.problem:
        if is_solved(entry):
            return Kind.done
        return Kind.note if settled and role is Role.trouble and state is not Cue.stuck else named
    if named is Kind.lesson or named is Kind.decision:
        return named
    if state is Cue.stuck and not is_solved(entry):
        return Kind.problem
    if entry.box is False:
        return Kind.todo
    ticked = Cue.tick in entry.cues and state not in _OPEN
    if named is Kind.todo:
        return Kind.done if ticked else named
    if state is Cue.failed and not _is_alarm(entry, settled or role is Role.fix):
        return named or Kind.note
    if named and not (state in _OPEN and _FINISHED.isdisjoint(entry.cues)):
        return named
    if state is Cue.stuck:
        return Kind.done  # its details report the fix
    if state is Cue.pending and entry.cues[0] in _FINISHED:
        return Kind.done  # "Sent the quote, awaiting a reply"
    return _KIND_OF_STATE.get(state, Kind.done if ticked else Kind.note)


def _is_alarm(entry: Entry, settled: bool) -> bool:
    explains = entry.label.role is Role.detail or len(entry.text.encode()) > _MAX_ALARM_BYTES
    return not (settled or explains or Cue.tick in entry.cues or is_solved(entry))


def is_solved(entry: Entry) -> bool:
    details = list(entry.descendants())
    verdicts = (verdict for detail in reversed(details) if (verdict := _verdict(detail, one_story=False)) is not None)
    if (verdict := next(verdicts, None)) is not None:
        return verdict
    cues = entry.cues + [cue for detail in details for cue in detail.cues]
    state = final_state(cues)
    if state in _OPEN:
        return state is Cue.failed and Cue.tick in entry.cues
    # "Sent the form twice" is no fix, but a section about a problem that ends in finished work is.
    return state is Cue.fixed or Cue.tick in cues or (state is Cue.done and entry.is_heading)


def settled_after(entries: list[Entry], one_story: bool) -> list[bool]:
    """For each entry, whether those after it report a fix. Only within one story does any later success count."""
    settled: list[bool] = []
    verdict: bool | None = None
    for entry in reversed(entries):
        settled.append(bool(verdict))
        if entry.label.role is Role.trouble:
            verdict = None  # that fix belonged to this problem
        elif verdict is None:
            verdict = _verdict(entry, one_story)
    return settled[::-1]


def _verdict(entry: Entry, one_story: bool) -> bool | None:
    """True if the entry reports a fix, False if it says there is none yet."""
    role = entry.label.role
    remedies = one_story and entry.is_heading and role in (None, Role.detail) and _REMEDY.search(entry.text)
    if remedies or (role is Role.fix and (one_story or not entry.is_heading or not entry.has_own_name)):
        return final_state(entry.cues) not in (Cue.stuck, Cue.pending)
    if entry.form is Form.row or (entry.is_heading and not one_story):
        return None
    if role is not Role.outcome and not one_story:
        return None
    cues = entry.cues + [cue for detail in entry.children for cue in detail.cues]
    state = final_state(cues)
    if role is Role.outcome and (state or Cue.tick in cues or Cue.calm in cues):
        return state not in _OPEN
    return True if state is Cue.fixed or (state is Cue.done and role not in KIND_OF_ROLE and entry.children) else None
