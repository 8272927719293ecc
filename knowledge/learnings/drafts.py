"""Splits a `.learnings` file into entries, and each entry into its labelled parts."""

import re
from dataclasses import dataclass, field

from knowledge.learnings.labels import PROSE, Part, part_named
from relay.files.markdown import blank_lines, without_code
from relay.files.outline import outline_of

ID = re.compile(r"\[?\b(?P<prefix>LRN|ERR|FEAT|FR)-[0-9A-Z][\w-]*\]?")
DATE = re.compile(r"(?<![0-9])(20[0-9]{2})(?:[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?|([0-9]{2})([0-9]{2}))(?![0-9])")
BULLET = re.compile(r"^(?:(?:[-*+]|[0-9]{1,2}[.)]) +|[0-9]{1,2}、)(?:\[[ xX]\] +)?")

_MAX_LINE_CHARS = 2_000
_LINE_END = re.compile(r"\r\n|\n|\r")
_COMMENT = re.compile(r"^ *<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)
_DIVIDER = re.compile(r"[-*_]{3,}")
_BOLD_LABEL = re.compile(r"\*\*([^*:：]{1,40})(?:\*\* ?[:：]|[:：] ?\*\*|\*\*$)")
_PLAIN_LABEL = re.compile(r"([^:：]{1,40})[:：]")
_LIST_ENTRY = re.compile(rf"[-*+] +[\[*]*(?:{ID.pattern}|{DATE.pattern})")
_LIST_LEVEL = 7


@dataclass
class DraftEntry:
    """A heading with what stands under it, which may or may not turn out to be an entry."""

    title: str
    line: int
    level: int
    above: str = ""
    """The title of the heading that groups it with others, such as a day's."""
    body: list[str] = field(default_factory=list)
    parts: dict[Part, list[str]] = field(default_factory=dict)

    @property
    def is_entry(self) -> bool:
        """Whether it is certainly an entry, so that deeper headings are its sections."""
        return bool(ID.search(self.title) or (self.parts and self.level > 1))


def drafts_in(text: str) -> list[DraftEntry]:
    lines = [" ".join(line[:_MAX_LINE_CHARS].split()) for line in _LINE_END.split(text)]
    unquoted = "\n".join(without_code(lines, lenient=True))
    visible = _COMMENT.sub(blank_lines, unquoted)
    headings = {one.lines.start + 1: one for one in outline_of(visible, ("heading",)) if one.level and one.text}
    splitter = _Splitter()
    for number, line in enumerate(visible.split("\n"), 1):
        if heading := headings.get(number):
            splitter.add_heading(heading.text, number, heading.level)
        elif line:
            splitter.add_line(line, number)
    return splitter.drafts


class _Splitter:
    """Builds drafts from the headings and lines that it is given in order."""

    def __init__(self) -> None:
        self.drafts = [DraftEntry("", 1, 0)]
        self._groups: list[DraftEntry] = []
        self._open = self.drafts[0].body
        self._section: Part | None = None

    def add_heading(self, title: str, number: int, level: int) -> None:
        draft = self.drafts[-1]
        label = _PLAIN_LABEL.match(title)
        part = part_named(label[1] if label else title)
        # "### Error: disk full" is a section of an entry above it, and otherwise an entry itself.
        is_named_part = part and not label and level > 2 and level >= draft.level > 1
        is_section = is_named_part or (draft.is_entry and level > draft.level)
        if ID.search(title) or not is_section:
            self._begin(title, number, level)
            return
        self._section, self._open = part or Part.OTHER, [title[label.end() :].strip()] if label else []
        draft.parts[self._section] = self._open

    def add_line(self, line: str, number: int) -> None:
        draft = self.drafts[-1]
        if _DIVIDER.fullmatch(line):
            self._section, self._open = None, []
        elif _LIST_ENTRY.match(line) and (draft.level == _LIST_LEVEL or not draft.is_entry):
            self._begin(BULLET.sub("", line), number, _LIST_LEVEL)
        elif fields := self._fields(BULLET.sub("", line)):
            for part, value in fields:
                values = [value]
                draft.parts.setdefault(part, values)
                if self._section is None:
                    self._open = values
        else:
            self._open.append(line)

    def _fields(self, text: str) -> list[tuple[Part, str]]:
        """One line may hold several. In a section of prose, a label such as "Rule:" is part of the prose."""
        if _BOLD_LABEL.match(text):
            pieces = _BOLD_LABEL.split(text)[1:]
            fields = [
                (part_named(name) or Part.OTHER, value.strip(" |·,;"))
                for name, value in zip(pieces[::2], pieces[1::2], strict=True)
            ]
        elif (label := _PLAIN_LABEL.match(text)) and (part := part_named(label[1])):
            fields = [(part, text[label.end() :].strip())]
        else:
            return []
        return [] if self._section in PROSE and fields[0][0] in (*PROSE, Part.OTHER) else fields

    def _begin(self, title: str, number: int, level: int) -> None:
        self._groups = [group for group in self._groups if group.level < level and not group.is_entry]
        draft = DraftEntry(title, number, level, self._groups[-1].title if self._groups else "")
        self._groups.append(draft)
        self.drafts.append(draft)
        self._section, self._open = None, draft.body
