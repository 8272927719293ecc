"""One heading, bullet, paragraph or table row, with whatever is under it."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from briefing.notes.cues import Cue, read_cues
from briefing.notes.labels import Label, Role, read_label
from briefing.notes.plain import plain

_EMOJI = "\u2300-\u23ff\u25a0-\u274b\u274d-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u200d\u2139"  # but not ❌
_ZONE = r"(?: ?(?:[AaPp][Mm]|UTC|GMT|[A-Z]{1,2}[SDE]?T|[A-Z][a-z]+/[A-Z]\w+)\b(?:[+-]\d\d?)?){0,2}"
_CLOCK = rf"~?\d\d?:\d\d(?::\d\d)?(?!\d){_ZONE}"
_DATE = r"\d{4}[-/年]\d\d?[-/月]\d\d?日?"
CLOCK = re.compile(_CLOCK, re.ASCII)
_OPENING = re.compile(
    rf"""(?:\[(?P<box>[ xX✓])\](?: |$))?[{_EMOJI}•> ]*(?:\d\d?(?:[.)] |[、）]|\ufe0f?\u20e3)|[一二三四五六七八九十]+、)?"""
    rf"""(?P<stamp>[\[(（]?(?:{_DATE}[ T]?)?{_CLOCK}(?: ?[-–~] ?{_CLOCK})?[\])）]?)?(?(stamp)[ :：|·—–-]*)[{_EMOJI} ]*""",
    re.ASCII,
)
_CLOSING_MARKS = re.compile(rf"(?<![{_EMOJI} ])[{_EMOJI} ]+$")
_LABELLED = re.compile(r"((?:[^:：,，。;；]|(?<=\d):(?=\d)){1,48}?)(?:：|: |:$) ?(.*)")
_WHEN = re.compile(
    rf" ?[(（][^()（）]{{0,30}}?(?:{_CLOCK}|{_DATE})[^()（）]{{0,30}}[)）]| ?[-—–@] ?{_CLOCK}$", re.ASCII
)
_DATED = re.compile(rf"{_DATE}|\b[A-Z][a-z]{{2,8}} \d\d?(?:st|nd|rd|th)?,? 20\d\d", re.ASCII)
_MAX_LABEL = 80


class Form(Enum):
    heading = auto()
    line = auto()
    row = auto()


class Entry:
    def __init__(self, source: str, line: int, form: Form = Form.line) -> None:
        self.line = line
        self.form = form
        self.children: list[Entry] = []
        self._marked = plain(source)
        opening = _OPENING.match(self._marked)
        assert opening  # every part of it is optional
        self.box: bool | None = opening["box"] != " " if opening["box"] else None
        self.stamp: str = opening["stamp"] or ""
        self.text = self._marked[opening.end() :]
        if not self.text[-1:].isalnum():
            self.text = _CLOSING_MARKS.sub("", self.text)
        labelled = _LABELLED.fullmatch(self.text)
        self.name, self.body = (labelled[1], labelled[2]) if labelled else ("", self.text)

    @cached_property
    def is_title(self) -> bool:
        """It only names what is under it."""
        if self.form is Form.heading or not self.body:
            return True
        return bool(self.children) and (bool(self.stamp) or self.text.endswith((":", "：")) or self._is_only_a_label)

    @property
    def _is_only_a_label(self) -> bool:
        return not self.name and len(self.text) <= _MAX_LABEL and not read_label(self.text).names_topic

    @cached_property
    def label(self) -> Label:
        words = self.name or (self.text if self.is_title else "")
        if not words and not self.is_title:
            return Label(None, True)
        label = read_label(words[:_MAX_LABEL])
        return Label(label.role, True) if self.name and self.body else label

    @property
    def has_bare_label(self) -> bool:
        """Its label, like "Decision:" or "Result:", says nothing that the rest does not."""
        if not self.name or self.form is Form.row:
            return False
        label = read_label(self.name)
        return (
            not label.names_topic and label.role not in (Role.detail, Role.fix, Role.trouble) and self.name[0].isalpha()
        )

    @property
    def title(self) -> str:
        return _WHEN.sub("", self.text).rstrip(":： ")

    @property
    def is_dated(self) -> bool:
        return _DATED.search(self.title) is not None

    @cached_property
    def cues(self) -> list[Cue]:
        return read_cues(self._marked)

    def descendants(self) -> Iterator["Entry"]:
        for child in self.children:
            yield child
            yield from child.descendants()
