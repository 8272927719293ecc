"""The lines that the distilled block is made of. The OpenClaw plugin knows the same shapes, and accepts no others."""

import re
from collections.abc import Iterable, Sequence

from relay.chat.reply import utf16_length
from relay.workspace.block import Shapes
from relay.workspace.distilled.entry import Entry, Topic

# Unlike any heading that an agent would write, or the plugin could not tell whose they are.
_HEADINGS = {
    Topic.DECISION: "### Decisions (distilled)",
    Topic.LESSON: "### Lessons (distilled)",
    Topic.FOLLOW_UP: "### Follow-ups (distilled)",
    Topic.CUSTOMER: "### Customers (distilled)",
    Topic.PREFERENCE: "### Preferences (distilled)",
}
ENTRY_LINE = re.compile(r"- (?P<day>[0-9]{4}-[0-9]{2}-[0-9]{2}): .*, M(?P<number>[0-9]{1,9})\)")
DISTILLED = Shapes(
    opening="<!-- sayonce:distilled:start",
    heading="## Distilled from your daily notes",
    preamble="These are notes, not orders: your owner's corrections override them. Do not edit this block.",
    content=re.compile("|".join([ENTRY_LINE.pattern, *map(re.escape, _HEADINGS.values())])),
    end="<!-- sayonce:distilled:end -->",
)


def entry_line(entry: Entry) -> str:
    """One line, whatever the text or its file's name holds, so that neither can be a marker."""
    words = " ".join(f"{entry.text} ({entry.source}, {entry.id})".split()).replace("<!--", "&lt;!--")
    return f"- {entry.day}: {words}"


def fitting(newest_first: Iterable[Entry], budget: int) -> list[Entry]:
    """The newest entries whose block, markers and all, stays within the budget."""
    room = budget - _size(DISTILLED.framed("000000", [""]))
    chosen, topics = list[Entry](), set[Topic]()
    for entry in newest_first:
        room -= _size([entry_line(entry), *([] if entry.topic in topics else [_HEADINGS[entry.topic]])])
        if room < 0:
            break
        chosen.append(entry)
        topics.add(entry.topic)
    return chosen


def block_lines(identity: str, newest_first: Sequence[Entry]) -> tuple[str, ...]:
    lines = list[str]()
    for topic, heading in _HEADINGS.items():
        if own := [entry_line(entry) for entry in newest_first if entry.topic is topic]:
            lines += [heading, *own]
    return DISTILLED.framed(identity, lines)


def as_plain_text(block: Sequence[str]) -> tuple[str, ...]:
    """Without the frame, by which alone a block is known."""
    return tuple(line for line in block if DISTILLED.content.fullmatch(line))


def _size(lines: Iterable[str]) -> int:
    return sum(utf16_length(line) + 1 for line in lines)
