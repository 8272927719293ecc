"""Parses a note into a tree, nested the way its writer meant it, which is not always how Markdown reads it."""

import re
from collections.abc import Sequence
from itertools import islice

from knowledge.notes.labels import Role, read_label
from knowledge.notes.node import Node, NodeForm
from relay.base.redaction import MASK, masked
from relay.files.markdown import MAX_LINES_AND_CELLS
from relay.files.outline import outline_of

# Agents indent loosely, put `---` right under a line and start a bold heading right under a bullet, all of which
# CommonMark reads otherwise. So the parser finds the blocks, and bullets nest by plain indentation.
_SYNTAX = ("heading", "fence", "table", "hr")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)")
_QUOTE_OR_BULLET_BEFORE_FENCE = re.compile(r"\n(?:(?: {0,3}>)+ ?|[ \t]*+(?:[-*+]|\d++[.)]) (?=```[^`\n]*+\n))")
_BOLD_LINE = re.compile(
    r"[^\w*]{0,4}\*\*[^*]{1,80}(?<![.。!！])\*\*(?: ?[(（][^()（）]{1,40}[)）])?[^\w*]{0,4}|【[^】]{1,30}】"
)
_BOLD_LEVEL = 7
_MAX_DEPTH = 10
_MAX_LABEL_CHARS = 30
_WRAP_WIDTH_CHARS = 60
_LINE_OR_CELL = re.compile(r"[\n|]")


def readable_part(note: str) -> str:
    """The whole lines that lie within the limit on lines and table cells."""
    if len(note) <= MAX_LINES_AND_CELLS:
        return note
    beyond = next(islice(_LINE_OR_CELL.finditer(note), MAX_LINES_AND_CELLS, None), None)
    return note[: note.rfind("\n", 0, beyond.end()) + 1] if beyond else note


def note_tree(note: str) -> list[Node]:
    """The note is masked whole, since a credential's label may be on the line above it or at the head of its column."""
    note = _QUOTE_OR_BULLET_BEFORE_FENCE.sub("\n", f"\n{masked(note)}")[1:]
    lines = note.split("\n")
    tree = _TreeBuilder()
    for element in outline_of(note, _SYNTAX):
        start = element.lines.start
        match element.kind:
            case "heading":
                tree.open_section(element.level, element.text, start + 1)
            case "paragraph":
                for offset, source in _unwrapped(lines[start : element.lines.stop]):
                    tree.add_line(source, start + offset + 1)
            case "row":
                tree.add_row(Node(_row_text(element.cells), start + 1, NodeForm.row))
            case "divider":
                tree.close_bold_section()
    return tree.root.children


class _TreeBuilder:
    def __init__(self) -> None:
        self.root = Node("", 0, NodeForm.heading)
        self._sections = [(0, self.root)]
        self._bullets: list[tuple[int, Node]] = []  # the open ones, with their indentation
        self._lead_in: Node | None = None  # a line that introduces the list after it

    def open_section(self, level: int, source: str, line: int) -> None:
        while self._sections[-1][0] >= level:
            self._sections.pop()
        section = Node(source, line, NodeForm.title if level == 1 else NodeForm.heading)
        self._sections[-1][1].children.append(section)
        self._sections.append((level, section))
        self._bullets, self._lead_in = [], None

    def close_bold_section(self) -> None:
        if self._sections[-1][0] == _BOLD_LEVEL:
            self._sections.pop()
        self._bullets, self._lead_in = [], None

    def add_row(self, row: Node) -> None:
        (self._lead_in or self._sections[-1][1]).children.append(row)

    def add_line(self, source: str, line: int) -> None:
        text = source.lstrip()
        indent = len(source[: len(source) - len(text)].expandtabs(4))
        bullet = _BULLET.match(text)
        while self._bullets and (self._bullets[-1][0] + 2 > indent or len(self._bullets) > _MAX_DEPTH):
            self._bullets.pop()
        if not bullet and not self._bullets:
            self._add_loose_line(text, line)
            return
        entry = Node(text[bullet.end() :] if bullet else text, line)
        parent = self._bullets[-1][1] if self._bullets else self._lead_in or self._sections[-1][1]
        parent.children.append(entry)
        self._bullets.append((indent, entry))

    def _add_loose_line(self, text: str, line: int) -> None:
        if _BOLD_LINE.fullmatch(text):
            self.open_section(_BOLD_LEVEL, text, line)
            return
        bold = text.startswith("**")
        if bold and self._sections[-1][1].children:
            self.close_bold_section()
        entry = Node(text, line)
        self._sections[-1][1].children.append(entry)
        is_label = len(entry.text) < _MAX_LABEL_CHARS and not read_label(entry.text).names_topic
        introduces = bold or entry.stamp or entry.text.endswith((":", "：")) or is_label
        self._lead_in = entry if introduces else None


def _row_text(cells: Sequence[tuple[str, str]]) -> str:
    named = [(name[:_MAX_LABEL_CHARS], cell) for name, cell in cells if cell.strip("-—– ")]
    if named and named[0][1].isdigit():
        del named[0]
    rest = " · ".join(_with_column_name(name, cell) for name, cell in named[1:])
    return f"{named[0][1]}: {rest}" if rest else "".join(cell for _, cell in named)


def _with_column_name(name: str, cell: str) -> str:
    if read_label(name).role is Role.fix or cell == MASK:
        return f"{name}: {cell}"
    is_figure = any(map(str.isdigit, cell)) and not any(map(str.isalpha, cell))
    return f"{name} {cell}" if is_figure else cell


def _unwrapped(lines: list[str]) -> list[tuple[int, str]]:
    """A paragraph's statements and their line offsets. Most line breaks separate two; some only wrap a sentence."""
    statements: list[tuple[int, list[str]]] = []
    for offset, line in enumerate(map(str.rstrip, lines)):
        if statements and _continues(statements[-1][1][-1], line.lstrip()):
            statements[-1][1].append(line)
        else:
            statements.append((offset, [line]))
    return [(offset, " ".join(parts)) for offset, parts in statements]


def _continues(above: str, line: str) -> bool:
    if not above or not line[:1].isalpha():
        return False
    if above.endswith((",", "，", "、")):
        return True
    wrapped = len(above) > _WRAP_WIDTH_CHARS and above[-1].isascii() and above[-1].isalnum()
    return (wrapped or line[0].islower()) and ": " not in line[:_MAX_LABEL_CHARS] and not above.endswith(("*", ":"))
