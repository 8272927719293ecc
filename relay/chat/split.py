"""Cuts a reply into messages that a platform accepts: between sections if it can, then lines, then words."""

import hashlib
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from relay.chat.reply import Reply, Section

Fits = Callable[[Reply], bool]

_JOINER = "\u200d"


def split(reply: Reply, fits: Fits) -> list[Reply]:
    """The title goes with the first part and the buttons with the last."""
    parts = []
    while not fits(reply):
        head, reply = _cut_once(reply, fits)
        parts.append(replace(head, buttons=()))
    return [*parts, reply]


def part_key(key: str, index: int) -> str:
    """The `Outgoing.key` of one part of the message with this key."""
    return hashlib.sha256(f"{key}/{index}".encode()).hexdigest()[:24]


def _cut_once(reply: Reply, fits: Fits) -> tuple[Reply, Reply]:
    rest = replace(reply, title="", text="")
    if not fits(replace(reply, sections=())):
        head, tail = _cut_text(reply.text, lambda text: fits(replace(reply, text=text, sections=())))
        return replace(reply, text=head, sections=()), replace(rest, text=tail)
    first, *others = reply.sections
    whole = _max_fitting(len(reply.sections), lambda count: fits(replace(reply, sections=reply.sections[:count])))
    if whole or reply.text:
        return replace(reply, sections=reply.sections[:whole]), replace(rest, sections=reply.sections[whole:])
    head, tail = _cut_text(first.text, lambda text: fits(replace(reply, sections=(Section(first.heading, text),))))
    return (
        replace(reply, sections=(Section(first.heading, head),)),
        replace(rest, sections=(Section(first.heading, tail), *others)),
    )


def _cut_text(text: str, fits: Callable[[str], bool]) -> tuple[str, str]:
    room = _max_fitting(len(text), lambda length: fits(text[:length]))
    if not room:
        raise ValueError("the title, a heading or the buttons alone are too large for this platform")
    for separator in "\n ":
        if (at := text.rfind(separator, room // 3, room + 1)) > 0:
            return text[:at], text[at + 1 :]
    while room > 1 and (text[room - 1] == _JOINER or unicodedata.category(text[room]) in ("Mn", "Sk", "Cf")):
        room -= 1
    return text[:room], text[room:]


def _max_fitting(limit: int, fits: Callable[[int], bool]) -> int:
    return bisect_left(range(1, limit + 1), True, key=lambda count: not fits(count))
