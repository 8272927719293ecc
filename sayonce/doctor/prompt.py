"""Predicts what OpenClaw puts in a prompt from a workspace's files. Tests compare this with a real gateway."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE, SOUL_FILE
from relay.base import Text

USER_FILE = "USER.md"


class PromptKind(StrEnum):
    PRIVATE = "private"
    GROUP = "group"
    CRON = "cron"
    SUBAGENT = "subagent"
    LIGHT = "light"


RUN_NAMES = {
    PromptKind.PRIVATE: Text("private chat", "私聊"),
    PromptKind.GROUP: Text("group", "群聊"),
    PromptKind.CRON: Text("cron job", "定时任务"),
    PromptKind.SUBAGENT: Text("sub-agent", "子 Agent"),
    PromptKind.LIGHT: Text("light context", "轻量上下文"),
}

# In the order in which they draw on the total limit.
_EXPECTED = (AGENTS_FILE, SOUL_FILE, "IDENTITY.md")
LOADED = {
    PromptKind.PRIVATE: (*_EXPECTED, USER_FILE, "BOOTSTRAP.md", MEMORY_FILE),
    PromptKind.GROUP: (*_EXPECTED, USER_FILE, "BOOTSTRAP.md"),
    PromptKind.CRON: (*_EXPECTED, USER_FILE),
    PromptKind.SUBAGENT: (AGENTS_FILE,),
    PromptKind.LIGHT: (),
}

MAX_USER_FILE_CHARS = 4_000
_MIN_ROOM_CHARS = 64
_MAX_DIGEST_LINE_CHARS = 240
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_URGENT = re.compile(
    r"\b(agents\.md|before subtree|credential|do not|must|never|required|scoped|secret|security)\b"
    "|禁止|嚴禁|不得|絕不|絕對不|切勿|\ud83d\udd34",  # The last is 🔴.
    re.ASCII | re.IGNORECASE,
)
_NOTABLE = re.compile(
    r"^(#{1,6}|[-*+]|[0-9]+[.)]) |\b(command|commit|github|owner|pr|push|test|validation)\b|必須|務必|一律|紅線",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Limits:
    each: int
    total: int

    def of(self, file: str) -> int:
        return min(self.each, MAX_USER_FILE_CHARS) if file == USER_FILE else self.each


@dataclass(frozen=True)
class Excerpt:
    text: str
    length: int
    """Of the whole file."""
    room: int


def utf16_units(text: str) -> str:
    """One character for each UTF-16 unit, which is how OpenClaw measures and cuts."""

    def pair(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return _ASTRAL.sub(pair, text)


def excerpts(run: PromptKind, folder: Path, texts: Mapping[str, str], limits: Limits) -> dict[str, Excerpt]:
    """`texts` are the files that OpenClaw will read, converted with `utf16_units`."""
    found, left = {}, limits.total
    for file in LOADED[run]:
        if file in texts:
            whole, room = texts[file].rstrip(), min(limits.of(file), left) if left >= _MIN_ROOM_CHARS else 0
            found[file] = Excerpt(_truncate(file, whole, room), len(whole), room)
            left -= len(found[file].text)
        elif file in _EXPECTED:
            left -= len(f"[MISSING] Expected at: {folder / file}")
    return found


def _truncate(file: str, whole: str, room: int) -> str:
    if len(whole) <= room:
        return whole
    if file == AGENTS_FILE:
        head, tail = int(room * 0.45), int(room * 0.15)
        digest, omitted = _digest(whole, int(room * 0.35))
        middle = _truncation_marker(102, head, len(digest), tail, len(whole))
        middle += digest + _truncation_marker(32) if digest else ""
        middle += _truncation_marker(35, omitted) if omitted else ""
        head, tail = min(head, room - len(middle)), min(tail, room - len(middle) - head)
    else:
        middle = _truncation_marker(78 + 2 * len(file), int(room * 0.75), int(room * 0.25), len(whole))
        head, tail = (int((room - len(middle)) * share) for share in (0.75, 0.25))
    return (whole[: max(0, head)] + middle + whole[len(whole) - max(0, tail) :])[:room]


def _truncation_marker(length: int, *numbers: int) -> str:
    """A placeholder as long as OpenClaw's truncation notice with these numbers in it."""
    return f"\n{'…' * (length - 2)}{''.join(map(str, numbers))}\n"


def _digest(whole: str, room: int) -> tuple[str, int]:
    """OpenClaw's digest (headings, list items and keyword lines, each after its lead-in), and how many did not fit."""
    entries, lead = [], ""
    for line in (" ".join(written.split()) for written in whole.split("\n")):
        line = line if len(line) <= _MAX_DIGEST_LINE_CHARS else f"{line[: _MAX_DIGEST_LINE_CHARS - 1]}…"
        if line.startswith(("```", "~~~")):
            lead = ""
        elif (urgent := bool(_URGENT.search(line))) or _NOTABLE.search(line):
            entries.append((urgent, lead + line))
            lead = ""
        else:
            lead = line and f"{line}\n"
    kept = []
    for _, entry in sorted(entries, key=lambda pair: not pair[0]):
        if len(entry) <= room:
            kept.append(entry)
            room -= len(entry) + 1
    return "\n".join(kept), len(entries) - len(kept)
