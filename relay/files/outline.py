"""Reads Markdown as a flat outline of headings, paragraphs, code, table rows and dividers."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Syntax = tuple[str, ...]
"""The block rules of markdown-it that a reader wants. Whatever they do not match is a paragraph."""

COMMONMARK: Syntax = ("blockquote", "code", "fence", "heading", "hr", "html_block", "lheading", "list", "reference")


class Element(NamedTuple):
    kind: Literal["heading", "paragraph", "code", "row", "divider"]
    lines: range
    """Counted from 0."""
    text: str = ""
    level: int = 0
    """Of a heading."""
    cells: tuple[tuple[str, str], ...] = ()
    """Of a row: each column's name, and the cell."""
    list_item: int | None = None
    """The first line of the outermost list item that holds it."""


def outline_of(text: str, syntax: Syntax) -> Iterator[Element]:
    depth, item, row = 0, None, range(0)
    header, cells = list[str](), list[str]()
    tokens = _parser(syntax).parse(text)
    for before, token in pairwise([*tokens[:1], *tokens]):
        lines = range(*(token.map or (0, 0)))
        match token.type, before.type:
            case "list_item_open" | "list_item_close", _:
                item = item if depth else lines.start
                depth += token.nesting
                item = item if depth else None
            case "table_open", _:
                header = []
            case "tr_open", _:
                row, cells = lines, []
            case "inline", "th_open" | "td_open":
                (header if before.type == "th_open" else cells).append(token.content)
            case "tr_close", "td_close":
                yield Element("row", row, cells=tuple(zip(header, cells, strict=True)), list_item=item)
            case "inline", "heading_open":
                yield Element("heading", lines, token.content, int(before.tag[1]), list_item=item)
            case "inline", _:
                yield Element("paragraph", lines, token.content, list_item=item)
            case "fence", _:
                yield Element("code", lines, token.content, list_item=item)
            case "hr", _:
                yield Element("divider", lines, list_item=item)


@cache
def _parser(syntax: Syntax) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and most commands read no Markdown.

    return MarkdownIt("zero", {"html": True}).enable(list(syntax)).disable(["inline", "text_join"])
