"""Parts a file into our blocks and their bytes, and puts them together again. Nothing of theirs is re-encoded."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from relay.files.block import DISTILLED, END, HEADING, POINTER_LINE, PREAMBLE, RULES, START_LINE, BlockFormat, Markers
from relay.files.markdown import LINE_END, fences_in

# OpenClaw cuts the middle out of long files, so a block that has sunk deeper than this goes back to the top.
_DEEPEST = 4_000

LAST_ENDING = re.compile(rb"(?:\r\n|\n|\r)\Z")
# Needs a key, unlike markdown.FRONT_MATTER: the block must not go below prose between two dividers.
_FRONT_MATTER = re.compile(
    rb"---[ \t]*\r?\n(?:(?:#[^\n]*\n|[ \t]*\r?\n)*+(?:[^\s:#`~][^\n:]*:[^\n]*\n)(?:[^\n]*\n)*?)??"
    rb"(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)"
)
_OTHER_BULLET = re.compile(r"^[*+](?= .*(?: \(R|, M)[0-9]+\)$)")  # Formatters change bullets.
_TITLE = re.compile(rb"(?:[ \t]*(?:\r\n|\n|\r))*+ {0,3}#[ \t][^\r\n]*(?:\r\n|\n|\r|\Z)")
_INTACT = re.compile(
    (
        rf"({START_LINE.pattern}\r?\n{re.escape(HEADING)}\r?\n{re.escape(PREAMBLE)}\r?\n"
        rf"(?:(?:- [^\r\n]* \(R[0-9]{{1,9}}\)|{POINTER_LINE.pattern})\r?\n)*+{END})\r?\n"
    ).encode()
)


class _LineKind(Enum):
    START = auto()
    END = auto()
    HEADING = auto()
    PREAMBLE = auto()
    CONTENT = auto()
    BLANK = auto()
    THEIRS = auto()


_NOT_OURS = (_LineKind.THEIRS, _LineKind.BLANK)
_CONTENTS = (_LineKind.HEADING, _LineKind.PREAMBLE, _LineKind.CONTENT)


class MarkedLines:
    """A file's lines, and the markers of one kind of block among them. Each kind mends damage in its own way.

    Appending to a file without a final newline glues the new text to our end marker. The two are parted where
    `ends_block` holds for the lines above.
    """

    def __init__(
        self,
        body: bytes,
        markers: Markers,
        ends_block: Callable[[list[bytes]], bool] | None = None,
        *,
        lenient: bool = False,
        padding: str = " \t\r\n",
    ) -> None:
        self.raw, end = list[bytes](), markers.end.encode()
        for line in body.splitlines(keepends=True):
            glued = line.startswith(end) and line[len(end) :].strip() and ends_block and ends_block(self.raw[-2:])
            self.raw += [end, line[len(end) :]] if glued else [line]
        self.text = [line.decode(errors="replace").strip(padding) for line in self.raw]
        self.quoted, self.unclosed = fences_in(self.text, lenient=lenient)
        self.markers = [
            index
            for index, line in enumerate(self.text)
            if index not in self.quoted and (line == markers.end or markers.start.fullmatch(line))
        ]


@dataclass(frozen=True)
class Document:
    theirs: bytes
    """The file without our blocks. Lines that someone added inside one are kept here."""
    position: int
    """Where in `theirs` the blocks belong: the rules, and right below them what was distilled."""
    lines: tuple[str, ...] = ()
    """Those of the rules block, without surrounding space."""
    added_lines: tuple[str, ...] = ()
    untidy: bool = False
    """A block has sunk, or someone has written in the distilled one."""
    distilled: tuple[str, ...] = ()

    @classmethod
    def parse(cls, content: bytes, lookalikes: frozenset[str] = frozenset()) -> "Document":
        """`lookalikes` are lines of theirs that have the shape of ours."""
        body = _body_start(content)
        if (scanned := _end_of_last_trace(content, body, DISTILLED)) == body:
            return cls._parse_rules(content, lookalikes)
        notes = cls._line_by_line(content, body, scanned, lookalikes, DISTILLED)
        rules = cls._parse_rules(notes.theirs, lookalikes)
        # Our own rules above it are no reason to call it sunk.
        depth = notes.position - (len(notes.theirs) - len(rules.theirs))
        untidy = rules.untidy or bool(notes.added_lines) or depth > _top(rules.theirs) + _DEEPEST
        return replace(rules, untidy=untidy, distilled=notes.lines)

    @classmethod
    def _parse_rules(cls, content: bytes, lookalikes: frozenset[str]) -> "Document":
        body = _body_start(content)
        scanned = _end_of_last_trace(content, body, RULES)
        if not lookalikes and (intact := _INTACT.fullmatch(content, top := _top(content), scanned)):
            lines = intact[1].decode(errors="replace").replace("\r\n", "\n").split("\n")
            return cls(content[:top] + content[scanned:], top, tuple(lines))
        rules = cls._line_by_line(content, body, scanned, lookalikes, RULES)
        top = _top(rules.theirs)
        return replace(rules, position=top, untidy=True) if rules.position > top + _DEEPEST else rules

    @classmethod
    def _line_by_line(
        cls, content: bytes, body: int, scanned: int, lookalikes: frozenset[str], shapes: BlockFormat
    ) -> "Document":
        marked = MarkedLines(content[body:scanned], shapes, lambda above: b"".join(above[-1:]).rstrip().endswith(b")"))
        lines, words = marked.raw, [_OTHER_BULLET.sub("-", line) for line in marked.text]
        known = _kinds_by_text(words, marked, shapes)
        kinds = [
            _LineKind.THEIRS if index in marked.quoted or line in lookalikes else known.get(line, _LineKind.THEIRS)
            for index, line in enumerate(words)
        ]
        theirs, position, taken = bytearray(content[:body]), None, 0
        ours, added_lines = list[str](), list[str]()
        for span in _spans(kinds):
            theirs += b"".join(lines[taken : span.start])
            position = len(theirs) if position is None else position
            taken = span.stop
            ours += [words[index] for index in span if kinds[index] not in _NOT_OURS]
            if added := [words[index] for index in span if kinds[index] is _LineKind.THEIRS]:
                added_lines += added
                theirs += b"".join(lines[index] for index in span if kinds[index] in _NOT_OURS)
            elif taken == len(lines) and not LAST_ENDING.search(lines[-1]):
                # The file had no final newline, so the one before the block is ours.
                theirs = bytearray(LAST_ENDING.sub(b"", theirs))
        whole = bytes(theirs) + b"".join(lines[taken:]) + content[scanned:]
        position = _top(whole) if position is None else min(position, len(whole))
        return cls(whole, position, tuple(ours), tuple(added_lines))

    @property
    def identities(self) -> set[str]:
        return RULES.identities_in(self.lines) | DISTILLED.identities_in(self.distilled)

    def holds(self, lines: tuple[str, ...], distilled: tuple[str, ...] = ()) -> bool:
        """A formatter may space the block as it likes: undoing that would start a fight."""
        return (self.lines, self.distilled) == (lines, distilled) and not self.added_lines and not self.untidy

    def with_block(self, lines: Sequence[str]) -> bytes:
        if not lines:
            return self.theirs
        above, below = self.theirs[: self.position], self.theirs[self.position :]
        ending_above = LAST_ENDING.search(above[-2:])
        ending = found[0] if (found := ending_above or LINE_END.search(self.theirs)) else b"\n"
        block = ending.decode().join(lines).encode()
        if ending_above or above in (b"", BOM_UTF8):
            return above + block + ending + below
        return above + ending + block


def _body_start(content: bytes) -> int:
    start = len(BOM_UTF8) if content.startswith(BOM_UTF8) else 0
    front_matter = _FRONT_MATTER.match(content, start)
    return front_matter.end() if front_matter else start


def _top(content: bytes) -> int:
    body = _body_start(content)
    title = _TITLE.match(content, body)
    return title.end() if title else body


def _end_of_last_trace(content: bytes, body: int, shapes: BlockFormat) -> int:
    """Most of a file lies below an intact block and need not be looked at line by line."""
    end = content.rfind(shapes.end.encode(), body)
    if max(content.rfind(shapes.opening.encode(), body), content.rfind(shapes.preamble.encode(), body)) > end:
        return len(content)
    if end < 0:
        return body
    ending = LINE_END.search(content, end)
    if ending and content[end : ending.start()] == shapes.end.encode() and content[end - 1 : end] in (b"\n", b"\r"):
        return ending.end()
    return len(content)


def _kinds_by_text(words: Sequence[str], marked: MarkedLines, shapes: BlockFormat) -> dict[str, _LineKind]:
    kinds = {shapes.heading: _LineKind.HEADING, shapes.preamble: _LineKind.PREAMBLE, "": _LineKind.BLANK}
    kinds |= {words[index]: _LineKind.START for index in marked.markers} | {shapes.end: _LineKind.END}
    kinds |= dict.fromkeys(filter(shapes.content.fullmatch, words), _LineKind.CONTENT)
    return kinds


def _spans(kinds: Sequence[_LineKind]) -> Iterator[range]:
    """Each block, whole or mangled. Where a marker is lost, only the adjoining lines of our own shapes count."""
    floor = index = 0
    while index < len(kinds):
        if kinds[index] is _LineKind.END:
            span = range(_reach(kinds, index, range(index - 1, floor - 1, -1)), index + 1)
        elif kinds[index] is _LineKind.START or list(kinds[index : index + 2]) == [
            _LineKind.HEADING,
            _LineKind.PREAMBLE,
        ]:
            below = range(index + 1, len(kinds))
            marker = next((later for later in below if kinds[later] in (_LineKind.START, _LineKind.END)), index)
            span = range(index, (marker if kinds[marker] is _LineKind.END else _reach(kinds, index, below)) + 1)
        else:
            index += 1
            continue
        yield span
        floor = index = span.stop


def _reach(kinds: Sequence[_LineKind], last: int, direction: range) -> int:
    for index in direction:
        if kinds[index] in _CONTENTS:
            last = index
        elif kinds[index] is not _LineKind.BLANK:
            break
    return last
