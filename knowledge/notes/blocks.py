"""Keeps what we wrote ourselves out of the index. Distilled notes and the facts on wiki pages stay."""

import re

from relay.files.document import Document
from relay.files.markdown import blank_lines

_START = r"<!-- *sayonce:(?!distilled|wiki)(?P<name>[\w: -]{0,40}?)\bstart\b[^\n>]{0,200}-->"
_WHOLE = re.compile(
    rf"^[ \t]*{_START}(?:(?!<!-- *sayonce:(?P=name)start).)*?<!-- *sayonce:(?P=name)end\b[^\n]*?-->", re.M | re.S
)
_UNCLOSED = re.compile(rf"^[ \t]*{_START}.*", re.M | re.S)


def without_our_blocks(content: bytes) -> str:
    """The text with our blocks blanked, so that every other line keeps its number."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    if "sayonce:" not in text:
        return text
    # What is left of a block of rules that has lost a marker is known by its shape.
    ours = set(Document.parse(content).lines)
    lines = _WHOLE.sub(blank_lines, text).split("\n")
    return _UNCLOSED.sub("", "\n".join("" if line.strip() in ours else line for line in lines))
