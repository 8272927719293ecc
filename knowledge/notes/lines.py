"""One agent's day as whole lines, for a model to read and to cite."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import groupby

from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import journal_span
from knowledge.notes.noise import split_off_chat, without_hidden_text
from relay.base import UserError, shortened
from relay.base.redaction import masked
from relay.files.markdown import fences_in
from relay.rules.private import PrivateTexts

_MAX_LINE_CHARS = 600
_NUMBER_BYTES = 10
_SECTION_END_LINES = (64, 32, 16, 8, 4, 3, 2)
_MAX_INDENT = 12
_LABEL = re.compile(r"(?P<bold>[^\w*\s+-]{0,4} ?\*\*[^*]+\*\*[^*]{0,40}|【.+】)|(?![-*+] |[0-9]+[.)] )\S.*[:：]")
_HEADING = re.compile(r"(#{1,6}) +(.*)")


@dataclass(frozen=True)
class DayLine:
    text: str
    """As written, with its Markdown, and with credentials masked."""
    source: str
    """Such as memory/2026-04-07.md:12."""
    headings: tuple[str, ...] = ()
    """Those that it stands under, outermost first."""
    private: bool = False
    """It is in our journal or a chat dump, so it may come from a private chat."""
    parents: tuple[str, ...] = ()
    """The label and the bullets that it stands under, within its section."""
    in_code: bool = False

    @property
    def shown(self) -> str:
        """What a model is sent. Check `text` for privacy, since this may be cut."""
        return shortened(self.text, _MAX_LINE_CHARS)

    @property
    def in_context(self) -> str:
        """What a sentence that cites this line may draw on."""
        return "\n".join([*self.headings, *self.parents, self.text])


def day_lines(folder: NoteFolder, day: date, *, with_chats: bool = False) -> list[DayLine]:
    """Every line with words in it, without what machines wrote. `read_day` reports unreadable files."""
    lines = list[DayLine]()
    for name in folder.names(day):
        try:
            lines += lines_of(name, folder.read(name), with_chats=with_chats)
        except UserError:
            continue
    return lines


def lines_of(name: str, note: str, *, with_chats: bool = False) -> Iterator[DayLine]:
    journal, headings = journal_span(note), dict[int, str]()
    own, chats = split_off_chat(note)
    chat = range(own.count("\n") + 1, note.count("\n") + 2) if chats else range(0)
    text = masked(without_hidden_text(note if with_chats else own), bare_codes=True)
    lines, parents = text.split("\n"), dict[int, str]()
    in_code, _ = fences_in([line.strip() for line in lines], lenient=True)
    for number, written in enumerate(lines, 1):
        if not any(map(str.isalnum, line := written.strip())) or line.startswith("```"):
            continue
        if heading := None if number - 1 in in_code else _HEADING.fullmatch(line):
            headings, parents = _above(headings, len(heading[1])), {}
        depth = _depth(written)
        parents, private = _above(parents, depth), number in journal or number in chat
        source, is_code = f"{name}:{number}", number - 1 in in_code
        yield DayLine(line, source, tuple(headings.values()), private, tuple(parents.values()), is_code)
        if heading:
            headings[len(heading[1])] = heading[2]
        else:
            parents[depth] = line


def _depth(line: str) -> int:
    """Its indentation. A bold line introduces all that follows, and one that ends in a colon the lines after it."""
    if label := _LABEL.fullmatch(line.rstrip()):
        return -2 if label["bold"] else -1
    return min(len(line[: -len(line.lstrip())].expandtabs(4)), _MAX_INDENT)


def _above(levels: dict[int, str], level: int) -> dict[int, str]:
    return {its: words for its, words in levels.items() if its < level}


def without_private(lines: Iterable[DayLine], private: PrivateTexts) -> list[DayLine]:
    """Without what repeats a private rule, or stands under a line that does."""
    is_private = cache(private.are_repeated_in)
    return [line for line in lines if not any(map(is_private, (*line.headings, *line.parents, line.text)))]


def fitted(lines: Sequence[DayLine], max_bytes: int) -> list[DayLine]:
    """As much of a long day as fits: the last of each repeated line, then the two ends of each section."""
    kept = list(lines)
    if _size(kept) > max_bytes:
        last = {(line.text, line.headings[-1:]): line for line in kept}
        kept = [line for line in kept if last[line.text, line.headings[-1:]] is line]
    sections = [list(group) for _, group in groupby(kept, lambda line: (line.source.rpartition(":")[0], line.headings))]
    for end in _SECTION_END_LINES:
        if _size(kept) <= max_bytes:
            return kept
        kept = [line for one in sections for line in one[:end] + one[end:][-end:]]
    while _size(kept) > max_bytes:  # How the day ended matters most.
        del kept[: len(kept) // 10 + 1]
    return kept


def _size(lines: Sequence[DayLine]) -> int:
    return sum(len(line.shown.encode(errors="replace")) + _NUMBER_BYTES for line in lines)


def numbered(lines: Sequence[DayLine]) -> list[str]:
    """The lines for a prompt, each after the number that cites it. A list, since each string is cut separately."""
    return [f"{number}| {line.shown}" for number, line in enumerate(lines, 1)]
