"""Keeps what we wrote ourselves from being read as an agent's words."""

import re

from relay.files.block import DISTILLED, RULES
from relay.files.document import Document
from relay.files.markdown import blank_lines

_START = r"<!-- *sayonce:(?!distilled|wiki)(?P<name>[\w: -]{0,40}?)\bstart\b[^\n>]{0,200}-->"
_WHOLE = re.compile(
    rf"^[ \t]*{_START}(?:(?!<!-- *sayonce:(?P=name)start).)*?<!-- *sayonce:(?P=name)end\b[^\n]*?-->", re.M | re.S
)
_UNCLOSED = re.compile(rf"^[ \t]*{_START}.*", re.M | re.S)
_QUOTE = re.compile(r"^[ \t>]+", re.M)


def without_our_blocks(content: bytes) -> str:
    """The text with our blocks blanked, so that every line keeps its number. Distilled and wiki blocks stay."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    if "sayonce:" not in text:
        return text
    # What is left of a block of rules that has lost a marker is known by its shape.
    ours = set(Document.parse(content).lines)
    lines = _WHOLE.sub(blank_lines, text).split("\n")
    return _UNCLOSED.sub("", "\n".join("" if line.strip() in ours else line for line in lines))


def without_pasted_blocks(note: str) -> str:
    """A daily note with copies of our rules and distilled entries blanked, whole or in part, quoted or fenced."""
    layouts = [one for one in (RULES, DISTILLED) if any(mark in note for mark in (one.opening, one.preamble, one.end))]
    if not layouts:
        return note
    lines, bare = note.split("\n"), [line.strip() for line in _QUOTE.sub("", note).split("\n")]
    for layout in layouts:
        frame = (layout.heading, layout.preamble, layout.end)
        for number, line in enumerate(bare):
            if line in frame or layout.start.fullmatch(line) or layout.content.fullmatch(line):
                lines[number] = ""
    return "\n".join(lines)
