"""Parses and rewrites a wiki page."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from relay.base import Text, UserError
from relay.files.block import Markers
from relay.files.document import MarkedLines
from relay.files.markdown import FRONT_MATTER, without_code
from upkeep.wiki.lines import aliases_in, is_ours
from upkeep.wiki.names import links_in, without_inline_code

START = "<!-- sayonce:wiki:start -->"
END = "<!-- sayonce:wiki:end -->"

_MARKERS = Markers(START.removesuffix(" -->"), END)
_ALIASES = re.compile(r"^alias(?:es)?:[ \t]*(.*)((?:\n[ \t]*(?:-[ \t].*|#.*)?$)*)", re.MULTILINE | re.IGNORECASE)
_INLINE_LIST = re.compile(r"^alias(?:es)?:\s*\[([^\]]*)\]", re.MULTILINE | re.IGNORECASE)
_VALUE = r""""([^"]*)"|'((?:[^']|'')*)'|([^\s{0}#][^{0}\n]*)"""
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->|%%.*?%%", re.DOTALL)


@dataclass(frozen=True)
class Page:
    """A page's content: the text that people wrote, around our one block."""

    above: bytes
    block: tuple[str, ...] = ()
    """Our lines, less the markers and blank lines."""
    below: bytes = b""
    """With anything that someone wrote inside the block."""
    markers: tuple[str, ...] = ()

    @classmethod
    def parse(cls, content: bytes, *, is_index: bool = False, edited: Collection[str] = ()) -> "Page":
        """`edited` are lines that have our shape and a person's words."""
        marked = MarkedLines(content, _MARKERS, padding="\ufeff \t\r\n")
        raw, lines = marked.raw, marked.text
        markers = tuple(lines[at] for at in marked.markers)
        if markers != (START, END):
            return cls(content, markers=markers)
        start, end = marked.markers
        inside = range(start + 1, end)
        ours = {at for at in inside if is_ours(lines[at], in_index=is_index) and lines[at] not in edited}
        added = b"".join(raw[at] for at in inside if at not in ours).lstrip(b"\r\n")
        block = tuple(lines[at] for at in sorted(ours))
        above = b"".join(raw[:start]) or BOM_UTF8 * content.startswith(BOM_UTF8)
        return cls(above, block, (added if added.strip() else b"") + b"".join(raw[end + 1 :]), markers)

    @property
    def front_matter(self) -> str:
        found = FRONT_MATTER.match(_decoded(self.above))
        return (found and found[1]) or ""

    @property
    def aliases(self) -> list[str]:
        return self.own_aliases + self.found_aliases

    @property
    def found_aliases(self) -> list[str]:
        """Those in our block, which the model found."""
        return [alias for line in self.block for alias in aliases_in(line)]

    @property
    def own_aliases(self) -> list[str]:
        """Those in the front matter, and in an "Also called" line outside our block."""
        return self._front_aliases + [alias for line in self.own_prose for alias in aliases_in(line)]

    @property
    def _front_aliases(self) -> list[str]:
        """In any of the ways that Obsidian has written them: `[a, b]`, `a, b`, or one `- a` to a line."""
        found = _ALIASES.search(self.front_matter)
        if not found:
            return []
        inline = _INLINE_LIST.match(self.front_matter, found.start())
        values = re.findall(_VALUE.format(","), inline[1] if inline else _without_comment(found[1]))
        values += re.findall(rf"-[ \t]+(?:{_VALUE.format('')})", "\n".join(map(_without_comment, found[2].split("\n"))))
        return [alias for value in values if (alias := "".join(value).strip()) not in ("", "null", "~")]

    @property
    def own_text(self) -> str:
        """What people wrote, as a reader sees it."""
        return _COMMENT.sub("", FRONT_MATTER.sub("", _decoded(self.above + self.below)))

    @property
    def own_prose(self) -> list[str]:
        lines = without_code(self.own_text.split("\n"))
        return [without_inline_code(line.strip()) for line in lines if line.strip()]

    @property
    def own_links(self) -> list[str]:
        return links_in("\n".join([self.front_matter, *self.own_prose]))

    def with_block(self, lines: Sequence[str]) -> bytes:
        """A new block goes at the end. No lines, no block."""
        if not lines:
            return self.above + self.below
        above, ending = self.above, b"\r\n" if b"\r\n" in self.above else b"\n"
        if above and not self.markers:
            above += ending if above.endswith(b"\n") else ending * 2
        content = above + b"".join(line.encode() + ending for line in (START, *lines, END)) + self.below
        if Page.parse(content).markers != (START, END):
            raise UserError(
                Text(
                    "a `sayonce:wiki` marker is missing or doubled, or a code fence is left open; mend it",
                    "`sayonce:wiki` 标记缺失或重复，或有代码块没有闭合；请修正",
                )
            )
        return content


def _decoded(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _without_comment(line: str) -> str:
    return line if "'" in line or '"' in line else line.partition(" #")[0]
