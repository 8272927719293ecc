"""Decides an entry's kind from its label, its own words, and what was written around it."""

from briefing.notes.cues import Cue, final_state
from briefing.notes.entry import Entry, Form
from briefing.notes.labels import Role
from briefing.notes.model import Kind

KIND_OF_ROLE = {
    Role.blocker: Kind.problem,
    Role.trouble: Kind.problem,
    Role.todo: Kind.todo,
    Role.lesson: Kind.lesson,
    Role.decision: Kind.decision,
    Role.done: Kind.done,
    Role.fix: Kind.done,
}
_KIND_OF_STATE = {
    Cue.stuck: Kind.problem,
    Cue.failed: Kind.problem,
    Cue.pending: Kind.todo,
    Cue.decided: Kind.decision,
    Cue.fixed: Kind.done,
    Cue.done: Kind.done,
}
_OPEN = (Cue.stuck, Cue.failed, Cue.pending)


def kind_of(entry: Entry, role: Role | None, settled: bool) -> Kind:
    """`role` is the entry's own or the one it inherits; `settled`, whether a fix was written after it."""
    if entry.box:
        return Kind.done
    named = KIND_OF_ROLE.get(role) if role else None
    state = final_state(entry.cues)
    if named is Kind.problem:
        if _is_solved(entry):
            return Kind.done
        return Kind.note if settled and role is Role.trouble and state is not Cue.stuck else Kind.problem
    if named in (Kind.lesson, Kind.decision):
        return named
    if state is Cue.stuck and not settled and not _is_solved(entry):
        return Kind.problem
    if entry.box is False:
        return Kind.todo
    ticked = Cue.tick in entry.cues and state not in _OPEN
    if named is Kind.todo:
        return Kind.done if ticked else named
    if state is Cue.failed and (settled or Cue.tick in entry.cues or _is_solved(entry)):
        return named or Kind.note
    if named is Kind.done:
        # Finished work mentions failures in passing, so it takes a mark to overrule the heading.
        overruled = state in _OPEN and not {Cue.done, Cue.fixed, Cue.tick} & set(entry.cues)
        return _KIND_OF_STATE[state] if state and overruled else named
    return _KIND_OF_STATE[state] if state else Kind.done if ticked else Kind.note


def _is_solved(entry: Entry) -> bool:
    cues = entry.cues + [cue for detail in entry.descendants() for cue in detail.cues]
    state = final_state(cues)
    if entry.children and (verdict := settled_after([entry, *entry.children], one_story=False)[0]):
        return verdict
    if state in _OPEN:
        return False
    # "Sent the form twice" is no fix, but "failed, and the retry was sent" is.
    return state is Cue.fixed or Cue.tick in entry.cues or (state is Cue.done and Cue.failed in cues)


def settled_after(entries: list[Entry], one_story: bool) -> list[bool]:
    """For each entry, whether those after it report a fix. Only within one story does any later fix count."""
    settled: list[bool] = []
    verdict: bool | None = None
    for entry in reversed(entries):
        settled.append(bool(verdict))
        if entry.label.role is Role.trouble and entry.form is not Form.row:
            verdict = None  # that fix belonged to this problem
        elif verdict is None:
            verdict = _verdict(entry, one_story)
    return settled[::-1]


def _verdict(entry: Entry, one_story: bool) -> bool | None:
    role = entry.label.role
    if role is Role.fix and (one_story or not entry.is_title or not entry.label.names_topic):
        return final_state(entry.cues) not in (Cue.stuck, Cue.pending)
    if entry.form is Form.row or (entry.form is Form.heading and not one_story):
        return None
    if role is Role.outcome:
        cues = entry.cues + [cue for detail in entry.children for cue in detail.cues]
        state = final_state(cues)
        return state not in _OPEN if state or Cue.tick in cues or Cue.calm in cues else None
    return True if one_story and final_state(entry.cues) is Cue.fixed else None
