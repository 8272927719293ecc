"""Chooses the entries that fit the distilled block, and writes them as its lines."""

from collections.abc import Iterable, Sequence

from relay.files.block import DISTILLED, TOPIC_HEADINGS
from relay.sync.distilled.entry import DistilledEntry, Topic
from relay.sync.plan import block_size


def entry_line(entry: DistilledEntry) -> str:
    """One line, whatever the text or its file's name holds, so that neither can be a marker."""
    words = " ".join(f"{entry.text} ({entry.source}, {entry.id})".split()).replace("<!--", "&lt;!--")
    return f"- {entry.day}: {words}"


def entries_within(newest_first: Iterable[DistilledEntry], budget: int) -> list[DistilledEntry]:
    """The newest entries whose block, markers and all, stays within the budget."""
    room = budget - block_size(DISTILLED.framed("000000", [""]))
    chosen, topics = list[DistilledEntry](), set[Topic]()
    for entry in newest_first:
        room -= block_size([entry_line(entry), *([] if entry.topic in topics else [TOPIC_HEADINGS[entry.topic]])])
        if room < 0:
            break
        chosen.append(entry)
        topics.add(entry.topic)
    return chosen


def block_lines(identity: str, newest_first: Sequence[DistilledEntry]) -> tuple[str, ...]:
    lines = list[str]()
    for topic, heading in TOPIC_HEADINGS.items():
        if own := [entry_line(entry) for entry in newest_first if entry.topic == topic]:
            lines += [heading, *own]
    return DISTILLED.framed(identity, lines)


def for_older_plugin(block: tuple[str, ...]) -> tuple[str, ...]:
    """The block with its skills among the lessons above them. An older plugin refuses a heading that is new to it."""
    skills, lessons = TOPIC_HEADINGS[Topic.SKILL], TOPIC_HEADINGS[Topic.LESSON]
    return tuple(dict.fromkeys(lessons if line == skills else line for line in block))


def as_plain_text(block: Sequence[str]) -> tuple[str, ...]:
    """The block's lines without its markers, so that they no longer count as ours."""
    return tuple(line for line in block if DISTILLED.content.fullmatch(line))
