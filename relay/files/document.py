"""Splits a file into our blocks and the rest ("theirs"), and joins them again. The rest is never re-encoded."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from relay.files.block import DISTILLED, END, HEADING, POINTER_LINE, PREAMBLE, RULES, START_LINE, BlockFormat, Markers
from relay.files.markdown import LINE_END, fences_in

# OpenClaw cuts the middle out of long files, so a block further down than this goes back to the top.
_MAX_DEPTH_BYTES = 4_000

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
_HEADER = (_LineKind.HEADING, _LineKind.PREAMBLE)
_CONTENTS = (*_HEADER, _LineKind.CONTENT)


class MarkedLines:
    """A file's lines, and the markers of one kind of block among them. Each kind repairs damage in its own way.

    Appending to a file without a final newline glues the new text to our end marker. The two are separated where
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
    """A workspace file, parsed into our rules block, our distilled block and everything else."""

    theirs: bytes
    """The file without our blocks. Lines that someone added inside one are kept here."""
    position: int
    """Where in `theirs` the blocks belong: the rules, and right below them what was distilled."""
    lines: tuple[str, ...] = ()
    """Those of the rules block, without surrounding space."""
    added_lines: tuple[str, ...] = ()
    needs_rewrite: bool = False
    """A block is too far down the file, or someone has written in the distilled one."""
    distilled: tuple[str, ...] = ()

    @classmethod
    def parse(cls, content: bytes, lookalikes: frozenset[str] = frozenset()) -> "Document":
        """`lookalikes` are lines of theirs that have the shape of ours."""
        body = _body_start(content)
        if (scanned := _scan_end(content, body, DISTILLED)) == body:
            return cls._parse_rules(content, lookalikes)
        notes = cls._parse_lines(content, body, scanned, lookalikes, DISTILLED)
        rules = cls._parse_rules(notes.theirs, lookalikes)
        # Our own rules above it do not count toward its depth.
        depth = notes.position - (len(notes.theirs) - len(rules.theirs))
        needs_rewrite = rules.needs_rewrite or bool(notes.added_lines) or depth > _top(rules.theirs) + _MAX_DEPTH_BYTES
        return replace(rules, needs_rewrite=needs_rewrite, distilled=notes.lines)

    @classmethod
    def _parse_rules(cls, content: bytes, lookalikes: frozenset[str]) -> "Document":
        body = _body_start(content)
        scanned = _scan_end(content, body, RULES)
        if not lookalikes and (intact := _INTACT.fullmatch(content, top := _top(content), scanned)):
            lines = intact[1].decode(errors="replace").replace("\r\n", "\n").split("\n")
            return cls(content[:top] + content[scanned:], top, tuple(lines))
        rules = cls._parse_lines(content, body, scanned, lookalikes, RULES)
        top = _top(rules.theirs)
        return replace(rules, position=top, needs_rewrite=True) if rules.position > top + _MAX_DEPTH_BYTES else rules

    @classmethod
    def _parse_lines(
        cls, content: bytes, body: int, scanned: int, lookalikes: frozenset[str], layout: BlockFormat
    ) -> "Document":
        marked = MarkedLines(content[body:scanned], layout, lambda above: b"".join(above[-1:]).rstrip().endswith(b")"))
        lines, texts = marked.raw, [_OTHER_BULLET.sub("-", line) for line in marked.text]
        known = _kinds_by_text(texts, marked, layout)
        kinds = [
            _LineKind.THEIRS if index in marked.quoted or line in lookalikes else known.get(line, _LineKind.THEIRS)
            for index, line in enumerate(texts)
        ]
        theirs, position, taken = bytearray(content[:body]), None, 0
        ours, added_lines = list[str](), list[str]()
        for span in _spans(kinds):
            theirs += b"".join(lines[taken : span.start])
            position = len(theirs) if position is None else position
            taken = span.stop
            ours += [texts[index] for index in span if kinds[index] not in _NOT_OURS]
            if added := [texts[index] for index in span if kinds[index] is _LineKind.THEIRS]:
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
        """Whether the file has these blocks. Spacing is ignored, or we and a formatter would undo each other."""
        return (self.lines, self.distilled) == (lines, distilled) and not self.added_lines and not self.needs_rewrite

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


def _scan_end(content: bytes, body: int, layout: BlockFormat) -> int:
    """Where parsing can stop. Most of a file lies below an intact block, and need not be read line by line."""
    end = content.rfind(layout.end.encode(), body)
    if max(content.rfind(layout.opening.encode(), body), content.rfind(layout.preamble.encode(), body)) > end:
        return len(content)
    if end < 0:
        return body
    ending = LINE_END.search(content, end)
    if ending and content[end : ending.start()] == layout.end.encode() and content[end - 1 : end] in (b"\n", b"\r"):
        return ending.end()
    return len(content)


def _kinds_by_text(texts: Sequence[str], marked: MarkedLines, layout: BlockFormat) -> dict[str, _LineKind]:
    kinds = {layout.heading: _LineKind.HEADING, layout.preamble: _LineKind.PREAMBLE, "": _LineKind.BLANK}
    kinds |= {texts[index]: _LineKind.START for index in marked.markers} | {layout.end: _LineKind.END}
    return kinds | dict.fromkeys(filter(layout.content.fullmatch, texts), _LineKind.CONTENT)


def _spans(kinds: Sequence[_LineKind]) -> Iterator[range]:
    """Each block, whole or mangled. Where a marker is lost, only the adjoining lines of our own shapes count."""
    previous_end = index = 0
    while index < len(kinds):
        if kinds[index] is _LineKind.END:
            span = range(_last_own_line(kinds, index, range(index - 1, previous_end - 1, -1)), index + 1)
        elif kinds[index] is _LineKind.START or tuple(kinds[index : index + 2]) == _HEADER:
            below = range(index + 1, len(kinds))
            marker = next((later for later in below if kinds[later] in (_LineKind.START, _LineKind.END)), index)
            span = range(index, (marker if kinds[marker] is _LineKind.END else _last_own_line(kinds, index, below)) + 1)
        else:
            index += 1
            continue
        yield span
        previous_end = index = span.stop


def _last_own_line(kinds: Sequence[_LineKind], last: int, direction: range) -> int:
    for index in direction:
        if kinds[index] in _CONTENTS:
            last = index
        elif kinds[index] is not _LineKind.BLANK:
            break
    return last
