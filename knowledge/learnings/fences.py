"""Finds the lines that code fences quote."""

from collections.abc import Sequence
from typing import NamedTuple

from relay.files.document import FENCE


class Fences(NamedTuple):
    quoted: set[int]
    unclosed: int | None
    """Where a fence opens that never closes. It is a slip, and quotes nothing."""


def fences_in(lines: Sequence[str]) -> Fences:
    """Takes stripped lines. Unlike CommonMark, and as its author meant, a Markdown sample may hold fenced code."""
    quoted, fence, start, depth, is_sample = set[int](), "", 0, 0, False
    for index, line in enumerate(lines):
        if not (found := FENCE.match(line)):
            continue
        language = line[found.end() :].strip().lower()
        if not depth:
            fence, start, depth, is_sample = found[1], index, 1, language in ("markdown", "md")
        elif line.startswith(fence) and (is_sample or not language):
            depth = depth + 1 if language else depth - 1 if found[1] == fence else 0
            if not depth:
                quoted.update(range(start, index + 1))
    return Fences(quoted, start if depth else None)
