"""Picks the entries of a note that are worth telling, and makes each stand on its own."""

import re
from dataclasses import dataclass, replace

from briefing.notes.cues import Cue, final_state, is_all_quiet, says_nothing
from briefing.notes.entry import Entry, Form
from briefing.notes.kinds import KIND_OF_ROLE, kind_of, settled_after
from briefing.notes.labels import Role
from briefing.notes.model import Item, Kind
from briefing.notes.plain import leading_sentences

_MAX_TEXT = 200
_MAX_TOPIC = 70
_NOTES_PER_TOPIC = 3
_WEIGHTS = {Kind.problem: 90, Kind.done: 60, Kind.decision: 60, Kind.lesson: 50, Kind.todo: 48, Kind.note: 40}
_CHINESE = re.compile(r"[一-鿿]")
_LETTER = re.compile(r"[^\W\d_]")
# A template's blank, or a bare path, address or id.
_NO_STATEMENT = re.compile(
    r"[_*]?(?:\[[^\[\]]*\]|\{.*\}|<[^<>]*>|[(（][^()（）]*[)）])[_*]?|(?=.*[/\\\d])[!-~]{12,}|_.*_|\*[^*]*\*"
)


@dataclass(frozen=True)
class Finding:
    item: Item
    words: str  # without the topic, for telling repeats
    line: int
    timed: bool


@dataclass(frozen=True)
class _Scope:
    role: Role | None = None  # of the nearest label that gives a kind
    topic: str = ""
    finished: bool = False  # the topic's title says so
    settled: bool = False
    routine: bool = False


class Extraction:
    def __init__(self, name: str, entries: list[Entry]) -> None:
        self.findings: list[Finding] = []
        self.says_idle = False
        self._name = name
        self._read(entries, _Scope())
        self.findings.sort(key=lambda finding: finding.line)

    def _read(self, entries: list[Entry], scope: _Scope) -> None:
        one_story = bool(scope.topic) and KIND_OF_ROLE.get(scope.role or Role.filler) is not Kind.problem
        statements: list[tuple[Entry, _Scope]] = []
        for entry, settled in zip(entries, settled_after(entries, one_story), strict=True):
            role = entry.label.role
            if role is Role.recap or (role is Role.reference and self._only_points(entry, scope)):
                continue
            inner = _within(scope, entry, settled)
            if entry.is_title and (entry.form is Form.heading or role in KIND_OF_ROLE or _is_section(entry)):
                self._section(entry, inner)
            else:
                statements.append((entry, inner))
                self._read([detail for detail in entry.children if _stands_alone(detail)], _under(entry, inner))
        if scope.topic:
            statements.sort(key=lambda statement: _distance_from_point(statement[0]))
        told = 0
        for entry, inner in statements:
            told += self._tell(entry, inner, told)

    @staticmethod
    def _only_points(entry: Entry, scope: _Scope) -> bool:
        if not entry.label.names_topic or entry.name:
            return not entry.cues and entry.box is None and scope.role not in (Role.todo, Role.blocker, Role.decision)
        return False

    def _section(self, entry: Entry, scope: _Scope) -> None:
        before = len(self.findings)
        self.says_idle |= scope.routine or (not entry.children and says_nothing(entry.text))
        state = final_state(entry.cues)
        is_topic = entry.label.names_topic and not scope.routine and not (entry.is_dated and state is None)
        if not is_topic:
            self._read(entry.children, scope)
            return
        finished = state in (Cue.done, Cue.fixed) or Cue.tick in entry.cues
        topic = leading_sentences(entry.title, _MAX_TOPIC)
        inner = replace(scope, topic=topic, finished=finished, settled=scope.settled or finished)
        role = entry.label.role
        if (
            scope.role in (Role.blocker, Role.trouble)
            and role not in KIND_OF_ROLE
            or (entry.name and entry.body and role in KIND_OF_ROLE)
        ):
            # The title is the problem or the decision, and the rest explains it.
            self._tell(entry, scope, 0)
            self._read(
                [detail for detail in entry.children if _stands_alone(detail)], replace(inner, role=None, settled=True)
            )
            return
        self._read(entry.children, inner)
        if len(self.findings) == before and (finished or scope.role or _has_substance(entry)):
            self._tell(entry, scope, 0)

    def _tell(self, entry: Entry, scope: _Scope, rank: int) -> bool:
        words = _words(entry)
        body = entry.body or words
        if says_nothing(body) or (is_all_quiet(entry.cues) and _may_be_idle(entry, scope)):
            self.says_idle = True
            return False
        if not _LETTER.search(words) or (entry.is_title and not entry.children and entry.form is not Form.heading):
            return False
        if _NO_STATEMENT.fullmatch(body) and entry.form is not Form.row and not (entry.name and entry.cues):
            return False
        kind = kind_of(entry, scope.role, scope.settled)
        if scope.routine and kind is not Kind.problem and not scope.role and not _is_work(entry):
            return False
        if kind is Kind.note and scope.topic and entry.form is not Form.row:
            if rank >= _NOTES_PER_TOPIC or (rank and entry.label.role is Role.detail):
                return False
            kind = Kind.done if scope.finished and not rank else kind
        if kind is Kind.todo and entry.stamp:
            words = f"{entry.stamp} {words}"
        text = leading_sentences(_joined(scope.topic, words), _MAX_TEXT)
        item = Item(kind, text, f"{self._name}:{entry.line}", _weight(kind, scope, rank, words))
        self.findings.append(Finding(item, words, entry.line, bool(entry.stamp)))
        return True


def _within(scope: _Scope, entry: Entry, settled: bool) -> _Scope:
    role = entry.label.role
    if role is Role.routine:
        return _Scope(routine=True)
    if role in KIND_OF_ROLE and entry.form is not Form.row:
        # "Problem:" inside finished work or a lesson tells what it was about.
        if role is Role.trouble and scope.role in (Role.done, Role.fix, Role.lesson, Role.decision):
            settled = settled or entry.form is not Form.heading or entry.label.names_topic
        if not (role is Role.fix and scope.role in (Role.todo, Role.lesson)):
            return _Scope(role, scope.topic, scope.finished, scope.settled or settled, scope.routine)
    if entry.stamp and entry.children and scope.role is not Role.done:
        return _Scope(routine=scope.routine)  # a log entry, appended after whichever heading came last
    return replace(scope, settled=True) if settled else scope


def _under(entry: Entry, scope: _Scope) -> _Scope:
    if not entry.children:
        return scope
    return _Scope(None, leading_sentences(entry.title, _MAX_TOPIC), settled=scope.settled, routine=scope.routine)


def _is_section(entry: Entry) -> bool:
    return bool(entry.children) and (bool(entry.stamp) or entry.label.role in (Role.filler, Role.routine))


def _stands_alone(detail: Entry) -> bool:
    return detail.box is not None or detail.label.role in (Role.blocker, Role.todo, Role.lesson, Role.decision)


def _has_substance(section: Entry) -> bool:
    """An empty heading is a template's, unless it is a log entry; one over nothing but idle lines is idle too."""
    if not section.children:
        return bool(section.stamp)
    return any(child.label.role is Role.reference and child.body for child in section.children)


def _may_be_idle(entry: Entry, scope: _Scope) -> bool:
    return scope.role not in (Role.todo, Role.lesson, Role.decision) and entry.box is None


def _is_work(entry: Entry) -> bool:
    return Cue.calm not in entry.cues and final_state(entry.cues) in (Cue.fixed, Cue.done, Cue.decided)


def _distance_from_point(entry: Entry) -> int:
    if entry.label.role is Role.detail:
        return 2
    return 0 if entry.label.role is Role.outcome and len(entry.body) > 20 else 1


def _words(entry: Entry) -> str:
    """The entry's text, less a label that only repeats its kind, and with its details if it is nothing without them."""
    if entry.form is Form.heading:
        return entry.title
    details = [detail.text for detail in entry.children if detail.body and not _stands_alone(detail)]
    if details and (entry.is_title or (len(entry.text) < 16 and not entry.cues)):
        return _joined(entry.title, ("；" if _CHINESE.search(details[0]) else "; ").join(details[:8]))
    return entry.body if entry.has_bare_label else entry.text


def _joined(topic: str, words: str) -> str:
    if not topic or topic in words:
        return words
    if ": " in words[:40] or "：" in words[:24] or ": " in topic or "：" in topic:
        return f"{topic} · {words}"
    return f"{topic}：{words}" if _CHINESE.search(topic) else f"{topic}: {words}"


def _weight(kind: Kind, scope: _Scope, rank: int, words: str) -> float:
    """Every topic's first line outranks any topic's second, and a long list does not crowd out the other kinds."""
    weight = _WEIGHTS[kind] + (8 if scope.role else 0) + (4 if scope.role is Role.blocker else 0)
    if kind is Kind.problem:
        return weight - min(rank, 5)
    if scope.topic and rank:
        weight -= 22
    return weight - min(rank, 10) * 2 - (6 if len(words.encode()) < 20 else 0)
