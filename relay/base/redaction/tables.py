"""Credentials in the cells of Markdown tables."""

import re
from collections.abc import Iterator

from relay.base.patterns import compiled
from relay.base.redaction.labels import LABEL
from relay.base.redaction.values import (
    MAX_VALUE_CHARS,
    QUANTITY,
    Span,
    has_code,
    is_common_word,
    is_english,
    is_placeholder,
    is_random,
    is_word,
)

_UNDER_HEADER = r"(?=[^|]*\|)(?=[^-]*-)[\s|:>-]+"
_CELL = r"(?:\\\||[^|])+"
_HEADING_END = r"[\s*`]*+(?:[(（][^()（）]*[)）][\s*`]*+|value\s*+|值\s*+)?\Z"


def by_table(text: str) -> Iterator[Span]:
    """A cell's label is its column's heading or, for a row's last, the cell before it."""
    lines, at = text.split("\n") if "|" in text else [], 0
    columns: dict[int, re.Match[str]] = {}
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        cells = _cells(line)
        if not cells:
            columns = {}
        elif compiled(_UNDER_HEADER).fullmatch(below):
            columns = {column: label for column, cell in enumerate(cells) if (label := _label_in(cell[0]))}
        else:
            is_row = len(cells) > 1 and line.lstrip().startswith("|")
            labels = {len(cells) - 1: _label_in(cells[-2][0]) if is_row else None} | columns
            for column, cell in enumerate(cells):
                label = labels.get(column)
                if label and _is_secret_cell(label, cell[0].strip(" \t\r`*"), is_column=column in columns):
                    start = at + cell.end() - len(cell[0].lstrip())
                    yield start, start + len(cell[0].strip())
        at += len(line) + 1


def _cells(line: str) -> list[re.Match[str]]:
    """The bars at a row's two ends are optional."""
    if "|" not in line:
        return []
    return list(compiled(_CELL).finditer(line, len(line) - len(line.lstrip(" \t>")), len(line.rstrip())))


def _label_in(heading: str) -> re.Match[str] | None:
    return compiled(LABEL).search(heading[:80])


def _is_secret_cell(label: re.Match[str], value: str, *, is_column: bool) -> bool:
    value = value.removeprefix("(")
    words = re.findall("[!-~]+", value[:MAX_VALUE_CHARS])
    if is_placeholder(words[0].strip("`") if words and value.startswith(words[0]) else value):
        return False
    if any(is_random(word, 12) or has_code(word, 8) for word in words if not is_placeholder(word.strip("`"))):
        return is_column or len(words) == 1
    if label["password"] and is_column:
        return True
    if label["plural"] or not compiled(_HEADING_END).match(label.string, label.end()):
        return False
    if not (words and value.startswith(words[0])) or (is_common_word(words[0]) and not label["password"]):
        return False
    if label["password"]:
        return len(value) >= 4 and len(words) == 1
    if label["vague"]:
        return bool(compiled("[A-Za-z0-9]{16,}|[0-9]{8,}").fullmatch(value))
    is_prose = (value.istitle() and is_english(value)) or (words[0] != value and is_word(words[0]))
    return len(words[0]) >= 6 and not is_prose and (value.isdigit() or not compiled(QUANTITY).fullmatch(words[0]))
