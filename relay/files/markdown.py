"""The Markdown syntax that several readers share: line endings, code fences, front matter and bold."""

import re
from collections.abc import Sequence

# Parsing time grows with these, not with bytes. The limit is many times what the longest real notes hold.
MAX_LINES_AND_CELLS = 60_000

LINE_END = re.compile(rb"\r\n|\n|\r")
FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_FENCE = re.compile(r"(?:[-*+] +|[0-9]+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
# Not left to a parser: CommonMark sees no bold in `**标签：**文字`. Code and globs such as **/logs/** stay as typed.
_CODE_OR_BOLD = re.compile(r"(`[^`]*`)|\*\*(?=[^\s/])(.{1,300}?)\*\*")


def fences_in(lines: Sequence[str], *, lenient: bool = False) -> tuple[set[int], int | None]:
    """Given stripped lines: the indexes of those in code fences, and where a fence opens that never closes.

    `lenient` reads them as their author meant: a Markdown sample may hold fenced code, and an unclosed fence is a slip.
    """
    quoted, fence, start, depth, is_sample = set[int](), "", 0, 0, False
    for index, line in enumerate(lines):
        if not (found := _FENCE.match(line)):
            continue
        language = found[2].strip().lower() if lenient else found[2]
        if not depth:
            fence, start, depth, is_sample = found[1], index, 1, lenient and language in ("markdown", "md")
        elif line.startswith(fence) and (is_sample or not language):
            depth = depth + 1 if language else depth - 1 if found[1] == fence else 0
            if not depth:
                quoted.update(range(start, index + 1))
    if depth and not lenient:
        quoted.update(range(start, len(lines)))
    return quoted, start if depth else None


def without_code(lines: Sequence[str], *, lenient: bool = False) -> list[str]:
    """Blanks the fenced lines, so that every other keeps its number."""
    quoted, _ = fences_in([line.strip() for line in lines], lenient=lenient)
    return ["" if index in quoted else line for index, line in enumerate(lines)]


def without_bold(text: str) -> str:
    return _CODE_OR_BOLD.sub(lambda found: found[1] or found[2], text)


def blank_lines(match: re.Match[str]) -> str:
    """A replacement that removes the match and keeps the line numbers after it."""
    return "\n" * match[0].count("\n")
