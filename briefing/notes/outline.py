"""A note as a tree, nested the way its writer meant it, which is not always the way Markdown reads it."""

import re
from itertools import islice

from markdown_it import MarkdownIt
from markdown_it.token import Token

from briefing.notes.entry import Entry, Form
from briefing.notes.labels import Role, read_label

# Agents indent loosely and put `---` right under a line, so neither makes code or a heading here.
_BLOCKS = MarkdownIt("zero").enable(["heading", "list", "fence", "table", "hr"]).disable(["inline", "text_join"])
_BOLD_LEVEL = 7
_BOLD_LINE = re.compile(
    r"[^\w*]{0,4}\*\*[^*]{1,80}(?<![.。!！])\*\*(?: ?[(（][^()（）]{1,40}[)）])?[^\w*]{0,4}|【[^】]{1,30}】"
)
_QUOTE_MARKS = re.compile(r"^(?: {0,3}>)+ ?", re.MULTILINE)
_STRUCTURE = re.compile(r"[\n|]|[-*+.)][ \t]")
_MAX_STRUCTURE = 60_000


def readable_part(note: str) -> str:
    """Parsing costs by the line, cell and bullet. This is many times what the longest real notes hold."""
    if len(note) <= _MAX_STRUCTURE:
        return note
    beyond = next(islice(_STRUCTURE.finditer(note), _MAX_STRUCTURE, None), None)
    return note[: note.rfind("\n", 0, beyond.end()) + 1] if beyond else note


def outline(note: str) -> list[Entry]:
    return _Builder(_QUOTE_MARKS.sub("", note) if ">" in note else note).root.children


class _Builder:
    def __init__(self, note: str) -> None:
        self.root = Entry("", 0, Form.heading)
        self._lines = note.split("\n")
        self._sections = [(0, self.root)]
        self._bullets: list[Entry | None] = []  # the open list items; None until one has text
        self._lead_in: Entry | None = None  # a line that introduces the list after it
        self._header: list[str] = []
        self._cells: list[str] = []
        self._row_line = 0
        previous = Token("", "", 0)
        for token in _BLOCKS.parse(note):
            self._take(token, previous)
            previous = token

    def _take(self, token: Token, previous: Token) -> None:
        line = token.map[0] + 1 if token.map else 0
        match token.type:
            case "inline" if previous.type == "paragraph_open":
                self._paragraph(token.content, line)
            case "inline" if previous.type == "heading_open":
                self._open_section(int(previous.tag[1]), token.content, line)
            case "inline":
                self._cells.append(token.content)
                self._row_line = line
            case "list_item_open":
                self._bullets.append(None)
            case "list_item_close":
                self._bullets.pop()
            case "tr_close":
                self._close_row()
            case "table_close":
                self._header = []
            case "hr" if self._sections[-1][0] == _BOLD_LEVEL:
                self._sections.pop()
                self._lead_in = None
            case "hr" | "fence" if not self._bullets:
                self._lead_in = None

    def _open_section(self, level: int, source: str, line: int) -> None:
        while self._sections[-1][0] >= level:
            self._sections.pop()
        section = Entry(source, line, Form.heading)
        self._sections[-1][1].children.append(section)
        self._sections.append((level, section))
        self._lead_in = None

    def _paragraph(self, content: str, first_line: int) -> None:
        for offset, source in _unwrapped(content):
            line = first_line + offset
            # Markdown folds an unindented line into the bullet above it.
            if not self._bullets or (offset and not self._lines[line - 1].startswith((" ", "\t"))):
                self._loose_line(source, line)
                continue
            entry = Entry(source, line)
            self._parent().children.append(entry)
            self._bullets[-1] = self._bullets[-1] or entry

    def _loose_line(self, source: str, line: int) -> None:
        if _BOLD_LINE.fullmatch(source):
            self._open_section(_BOLD_LEVEL, source, line)
            return
        entry = Entry(source, line)
        if self._sections[-1][0] == _BOLD_LEVEL and source.startswith("**") and self._sections[-1][1].children:
            self._sections.pop()
        self._sections[-1][1].children.append(entry)
        introduces = entry.text.endswith((":", "：")) or source.startswith("**") or entry.stamp or _is_label(entry.text)
        self._lead_in = entry if introduces else None

    def _close_row(self) -> None:
        cells, self._cells = self._cells, []
        if not self._header:
            self._header = cells
            return
        shown = [(name, cell) for name, cell in zip(self._header, cells, strict=False) if cell.strip("-—– ")]
        if shown and shown[0][1].isdigit():
            del shown[0]
        if len(shown) > 1:
            rest = " · ".join(_with_column_name(name, cell) for name, cell in shown[1:])
            self._parent().children.append(Entry(f"{shown[0][1]}: {rest}", self._row_line, Form.row))
        elif shown:
            self._parent().children.append(Entry(shown[0][1], self._row_line, Form.row))

    def _parent(self) -> Entry:
        return next(filter(None, reversed(self._bullets)), self._lead_in or self._sections[-1][1])


def _is_label(text: str) -> bool:
    return len(text) < 30 and not read_label(text).names_topic


def _with_column_name(name: str, cell: str) -> str:
    if read_label(name[:40]).role is Role.fix:
        return f"{name}: {cell}"
    is_figure = any(map(str.isdigit, cell)) and not any(map(str.isalpha, cell))
    return f"{name} {cell}" if is_figure else cell


def _unwrapped(content: str) -> list[tuple[int, str]]:
    """A paragraph's statements and their line offsets. Most line breaks part two; some only wrap a sentence."""
    statements: list[tuple[int, list[str]]] = []
    for offset, raw in enumerate(content.split("\n")):
        line = raw.strip()
        if statements and _continues(statements[-1][1][-1], line):
            statements[-1][1].append(line)
        else:
            statements.append((offset, [line]))
    return [(offset, " ".join(lines)) for offset, lines in statements]


def _continues(above: str, line: str) -> bool:
    if above.endswith((",", "，", "、")):
        return True
    wrapped = len(above) > 60 and above[-1].isascii() and above[-1].isalnum() and line[:1].isalpha()
    return (wrapped or line[:1].islower()) and ": " not in line[:24] and not above.endswith(("*", ":"))
