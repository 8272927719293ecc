"""Splits Markdown into list items, statements and table rows, each with the headings and lead-in above it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from relay.files.markdown import FRONT_MATTER, without_bold
from relay.files.outline import COMMONMARK, Element, outline_of

_BOLD_LINE = re.compile(r"[^\w*]{0,4}\*\*[^*]{1,100}(?<![.。!！])\*\*[^\w*]{0,4}")
# Not ❌ or 🚫, which say "do not".
_EMOJI = "\u2600-\u26d3\u2705\u2b50\U0001f300-\U0001f6aa\U0001f6ac-\U0001faff\ufe0f\u200d"
_ORNAMENT = re.compile(rf"^(?:\[[ xX]\] |[{_EMOJI} ])+")
_HEADING_EXTRAS = re.compile(rf"^[0-9]+(?:[.、]|(?:\.[0-9]+)+) |^[0-9一二三四五六七八九十]+、|[{_EMOJI}]")
_SENTENCE_END = tuple(".。!！?？:：*")
_WRAP_WIDTH_CHARS = 60
_MAX_LABEL_CHARS = 200


@dataclass(frozen=True)
class Item:
    lines: range
    """Counted from 0."""
    text: str
    headings: tuple[str, ...] = ()
    """Outermost first, without the file's title."""
    lead_in: str = ""
    title: str = ""
    kind: str = "item"
    """`item` or `numbered` in a list, `row` or `paragraph`."""

    @property
    def labels(self) -> tuple[str, ...]:
        """All that stands above it, outermost first."""
        return tuple(filter(None, (self.title, *self.headings, self.lead_in)))


def items_in(markdown: str) -> Iterator[Item]:
    """A list item comes with all that it holds. A lead-in ends with the list, table or code that it introduces."""
    markdown = FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), markdown.replace("\xa0", " "))
    headings: dict[int, str] = {}
    lead_in, is_bold, introduced, divided = "", False, "", False
    for kind, lines, source in _blocks(markdown):
        words = _plain(source)
        if (introduced and kind != introduced) or (introduced == "paragraph" and not is_bold):
            lead_in = lead_in if is_bold and introduced == "paragraph" else ""
            introduced = ""
        if isinstance(kind, int):
            headings = {above: one for above, one in headings.items() if above < kind} | {kind: _label(words)}
            lead_in, divided = "", False
        elif kind == "divider":
            lead_in, divided = "", True
        elif kind == "paragraph" and (_BOLD_LINE.fullmatch(source) or words.endswith((":", "："))):
            above = "" if introduced or (source.endswith(("**", "**:", "**：")) and is_bold) else lead_in
            lead_in, introduced = _label(f"{above}: {words}" if above else words), ""
            is_bold = bool(_BOLD_LINE.fullmatch(source))
            if is_bold and divided:  # It opens a section of its own.
                headings = {level: one for level, one in headings.items() if level == 1}
        else:
            introduced = kind
            if words and kind != "code":
                below_title = tuple(one for level, one in headings.items() if level > 1)
                yield Item(lines, words, below_title, lead_in, headings.get(1, ""), kind)


def _blocks(markdown: str) -> Iterator[tuple[str | int, range, str]]:
    """Each block's kind, which for a heading is its level, its lines and its text."""
    elements, written = outline_of(markdown, (*COMMONMARK, "table")), markdown.split("\n")
    for _, group in groupby(elements, lambda one: one.lines.start if one.list_item is None else one.list_item):
        first, *rest = group
        if first.list_item is not None:
            parts = "; ".join(filter(None, (_plain(_part(one)) for one in (first, *rest))))
            stop = (rest or [first])[-1].lines.stop
            kind = "numbered" if written[first.list_item].lstrip("> ")[:1].isdigit() else "item"
            yield kind, range(first.list_item, stop), re.sub(r"([:：.。]);", r"\1", parts)
        elif first.kind == "paragraph":
            yield from (("paragraph", lines, text) for lines, text in _statements(first))
        else:
            yield first.level or first.kind, first.lines, _part(first)


def _part(element: Element) -> str:
    if element.kind == "row":
        return "; ".join(_cell(name, cell) for name, cell in element.cells if cell.strip("-—– "))
    return f"`{element.text.strip()}`" if element.kind == "code" and element.text else element.text


def _cell(column: str, cell: str) -> str:
    return f"{column[:_MAX_LABEL_CHARS]}: {cell}" if column else cell


def _statements(paragraph: Element) -> Iterator[tuple[range, str]]:
    """Most line breaks in a paragraph separate two statements, and some only wrap a sentence."""
    start, held = paragraph.lines.start, list[str]()
    for line in map(str.strip, paragraph.text.split("\n")):
        if held and not _continues(held, line):
            yield range(start, start + len(held)), " ".join(held)
            start, held = start + len(held), []
        held.append(line)
    yield range(start, start + len(held)), " ".join(held)


def _continues(above: Sequence[str], line: str) -> bool:
    if above[-1].endswith(_SENTENCE_END) or line.startswith("**"):
        return False
    return above[-1].endswith((",", "，", "、")) or line[:1].islower() or len(above[-1]) > _WRAP_WIDTH_CHARS


def _plain(source: str) -> str:
    words = without_bold(" ".join(source.split()))
    return _ORNAMENT.sub("", words)


def _label(words: str) -> str:
    return _HEADING_EXTRAS.sub("", words[:_MAX_LABEL_CHARS]).strip(":： ")
