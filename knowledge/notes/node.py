"""One heading, bullet, paragraph or table row, with whatever is under it."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from knowledge.notes.cues import read_cues
from knowledge.notes.labels import ASIDE, Label, Role, read_label
from knowledge.notes.plain import plain
from relay.base.redaction import masked

_EMOJI = "\u2300-\u23ff\u25a0-\u274b\u274d-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u200d\u2139"  # but not ❌
_ZONE = r"[AaPp][Mm]|UTC|GMT|[ECMP][SD]?T|CES?T|HKT|SGT|[BIJK]ST|(?:Asia|Europe|America)/\w+"
_CLOCK = rf"~?\d\d?:\d\d(?::\d\d)?(?!\d)(?: ?(?:{_ZONE})\b(?:[+-]\d\d?(?![\d:]))?){{0,2}}"
_TIMES = rf"{_CLOCK}(?: ?[-–~] ?{_CLOCK})?"
_DATE = r"\d{4}[-/年]\d\d?[-/月]\d\d?日?"
_NUMBERING = r"\d\d?(?:[.)] |[、）]|\ufe0f?\u20e3)|[一二三四五六七八九十]+、"
_OPENING = re.compile(
    rf"(?:\[(?P<box>[ xX✓])\](?: |$))?[{_EMOJI}• ]*(?:{_NUMBERING})?"
    r"(?:\[P\d\] ?)?(?:\[(?P<day>\d{4}-\d\d-\d\d)\] ?)?"
    rf"(?:(?P<stamp>[\[(（](?:{_DATE} )?{_TIMES}[\])）]|(?:{_DATE}[ T]?)?{_TIMES})[ :：|·—–-]*)?[{_EMOJI} ]*",
    re.ASCII,
)
_CLOSING_MARKS = re.compile(rf"(?<![{_EMOJI} ])[{_EMOJI} ]+$")
_LABELLED = re.compile(r"((?:[^:：,，。;；]|(?<=\d):(?=\d)){1,48}+)(?:：|: |:$) ?(.*)")
_WHEN = re.compile(rf"{_DATE}|{_TIMES}(?=\W*$)|\b[A-Z][a-z]{{2,8}} \d\d?(?:st|nd|rd|th)?,? 20\d\d", re.ASCII)
_QUOTATION = re.compile(r'["“「][^"“”「」]+["”」]')
_MAX_LABEL_CHARS = 80
_UNLABELLED = Label(None, names_topic=True)


class NodeForm(Enum):
    title = auto()  # `#`
    heading = auto()  # `##` and deeper, or a bold line
    line = auto()
    row = auto()


class Node:
    """An element of a note. `text` lacks its markup, numbering and opening time (`stamp`); `name: body` splits it."""

    def __init__(self, source: str, line: int, form: NodeForm = NodeForm.line) -> None:
        marked = plain(source)
        opening = _OPENING.match(marked)
        assert opening  # every part of it is optional
        self.line = line
        self.form = form
        self.is_heading = form is NodeForm.title or form is NodeForm.heading
        self.children: list[Node] = []
        self.box: bool | None = opening["box"] != " " if opening["box"] else None
        self.stamp: str = opening["stamp"] or ""
        self.day: str = opening["day"] or ""
        self.text = marked[opening.end() :]
        if not self.text[-1:].isalnum():
            self.text = _CLOSING_MARKS.sub("", self.text)
        self._marks = marked[: opening.end()] + marked[opening.end() + len(self.text) :]
        labelled = _LABELLED.fullmatch(self.text) if ":" in self.text or "：" in self.text else None
        self.name, self.body = (labelled[1], labelled[2]) if labelled else ("", self.text)
        # Someone's words, or an example: what they say happened is not the agent's own report.
        self.is_quotation = _QUOTATION.fullmatch(self.body) is not None
        self.cues = read_cues(marked.replace(self.body, "") if self.is_quotation else marked)

    @property
    def with_status(self) -> str:
        """Its text, and the mark that says whether it is done. Without that, a task reads the same either way."""
        if self.box is False or any(mark in self._marks for mark in "⏳⏸🔄⬜☐🔲"):
            return f"{self.text} ⏳"
        return f"{self.text} ✅" if self.box or any(mark in self._marks for mark in "✅✔✓☑") else self.text

    @property
    def is_title(self) -> bool:
        """Whether it only names what is under it."""
        if self.is_heading or not self.body:
            return True
        if not self.children or self.box is not None:
            return False
        introduces = bool(self.stamp) or self.text.endswith((":", "："))
        return introduces or not read_label(self.text[:_MAX_LABEL_CHARS]).names_topic

    @cached_property
    def label(self) -> Label:
        if self.name and self.body and self.form is not NodeForm.row:
            role = read_label(self.name).role
            return Label(role, not self.is_heading or read_label(self.body[:_MAX_LABEL_CHARS]).names_topic)
        return read_label(self.text[:_MAX_LABEL_CHARS]) if self.is_title else _UNLABELLED

    @property
    def has_own_name(self) -> bool:
        """Its label says what it is about, as "Importer bug:" does and "Bug:" does not."""
        if self.name and self.body:
            return read_label(self.name).names_topic
        return self.label.names_topic

    @cached_property
    def title(self) -> str:
        """Its text without the date and time."""
        # Masked first, because part of a token can look like a time.
        safe = masked(self.text, bare_codes=True)
        timeless = ASIDE.sub(lambda aside: "" if _WHEN.search(aside[0]) else aside[0], safe)
        return " ".join(_WHEN.sub("", timeless).split()).strip(":：—–-|·@, ")

    @property
    def is_dated(self) -> bool:
        return self.title != self.text and re.search(r"20\d\d", self.text) is not None

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    @property
    def is_reference(self) -> bool:
        return self.label.role is Role.reference
