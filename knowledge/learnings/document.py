"""Splits a LEARNINGS.md into our block and the agent's own bytes, and joins the two again."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from knowledge.learnings.template import END, HEADING_LINE, MARKERS, rule_number_of, slot_of
from relay.files.document import LAST_ENDING, Document, MarkedLines

_OPENS_AN_ENTRY = re.compile(r"##? |#+ +\[")
_ID = re.compile(r"\[(LRN-[0-9]{8}-\w+)\]")
_QUOTED = "```"


@dataclass(frozen=True)
class LearningsDocument:
    """A parsed LEARNINGS.md."""

    theirs: bytes
    """The file without our block. Whatever someone added inside the block is kept here."""
    lines: tuple[str, ...]
    """Our lines, without the blank ones."""
    ids: Mapping[int, str]
    """The ids of our entries, by rule number."""
    their_ids: set[str]
    in_open_fence: bool

    @classmethod
    def parse(cls, content: bytes) -> "LearningsDocument":
        bom = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
        marked = MarkedLines(
            content[len(bom) :], MARKERS, lambda above: b"".join(above).strip() == b"---", lenient=True
        )
        lines, markers, unclosed = marked.raw, marked.markers, marked.unclosed
        texts = [_QUOTED if index in marked.quoted else line for index, line in enumerate(marked.text)]
        blocks = [range(start, end) for start, end in pairwise(markers) if texts[start] != END == texts[end]]
        is_whole = 0 < len(markers) == 2 * len(blocks)
        ours, ids, their_ids = set(markers), dict[int, str](), set[str]()
        for entry in _entries(texts, markers):
            heading = HEADING_LINE.fullmatch(texts[entry.start])
            number = heading and rule_number_of(heading, texts[entry.start : entry.stop])
            if not (heading and number):
                their_ids.update(_ID.findall(texts[entry.start]))
            # While the markers are sound, a copy outside them is the agent's to keep.
            elif not is_whole or any(entry.start in block for block in blocks):
                ids.setdefault(number, heading["id"])
                ours.update(_own_lines(texts, entry, number))
        own_lines = tuple(texts[index] for index in sorted(ours) if texts[index])
        in_open_fence = unclosed is not None and unclosed < max(ours, default=0)
        ours.update(_gaps(texts, sorted(ours)))
        theirs = b"".join(line for index, line in enumerate(lines) if index not in ours)
        if len(lines) - 1 in ours and not LAST_ENDING.search(lines[-1]):
            # The file had no final newline, so the one before the block is ours.
            theirs = theirs[:-2] + LAST_ENDING.sub(b"", theirs[-2:])
        return cls(bom + theirs, own_lines, ids, their_ids, in_open_fence)

    def holds(self, lines: Sequence[str]) -> bool:
        """Spacing, and what an agent adds in or after the block, are no reason to write."""
        return self.lines == tuple(filter(None, lines)) and not self.in_open_fence

    def with_block(self, lines: Sequence[str]) -> bytes:
        return Document(self.theirs, len(self.theirs) - self._unfinished_bytes()).with_block(lines)

    def _unfinished_bytes(self) -> int:
        """The block goes above an entry that leaves a fence open, or the next fence would make it a quotation."""
        marked = MarkedLines(self.theirs.removeprefix(BOM_UTF8), MARKERS, lenient=True)
        if marked.unclosed is None:
            return 0
        headings = {index for index in range(marked.unclosed) if marked.text[index].startswith("## ")}
        return sum(map(len, marked.raw[max(headings - marked.quoted, default=marked.unclosed) :]))


def _entries(texts: Sequence[str], markers: Sequence[int]) -> Iterator[range]:
    starts = [index for index, line in enumerate(texts) if _OPENS_AN_ENTRY.match(line)]
    return (range(start, stop) for start, stop in pairwise([*sorted([*starts, *markers]), len(texts)]))


def _own_lines(texts: Sequence[str], entry: range, number: int) -> Iterator[int]:
    """The entry has each of its lines once, and ends with a divider and a gap. Any other line is someone's addition."""
    yield entry.start
    filled: set[str] = set()
    for index in entry[1:]:
        slot = slot_of(texts[index], number)
        if slot and slot not in filled and (slot != "---" or "Pattern-Key" in filled):
            filled.add(slot)
            yield index
            if slot == "---":
                if texts[index + 1 : index + 2] == [""]:
                    yield index + 1
                return


def _gaps(texts: Sequence[str], ours: Sequence[int]) -> Iterator[int]:
    """The blank lines that have a line of ours on either side."""
    for above, below in pairwise(ours):
        if texts[above] != END and not any(texts[above + 1 : below]):
            yield from range(above + 1, below)
