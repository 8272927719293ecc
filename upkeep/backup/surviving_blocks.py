"""The files that outlived a lost database. Their blocks show what it did after its last backup."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from relay.agents.openclaw.runtime import LOADED_FILES
from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE, OVERFLOW_FILES
from relay.files.block import DISTILLED, ENTRY_LINE, POINTER_LINE, RULE_LINE, RULES, TOPIC_HEADINGS, rule_text_in
from relay.files.document import Document
from relay.sync.distilled.entry import DistilledEntry, Topic
from upkeep.backup.manifest import AGENTS
from upkeep.backup.repository import File
from upkeep.backup.sources import load_file

_TOPICS = {TOPIC_HEADINGS[topic]: topic for topic in Topic}


@dataclass(frozen=True)
class SurvivingBlock:
    """Our block in one agent's file, as it is now and as it was at the database's last backup."""

    agent: str
    file: str
    now: Document
    then: Document
    """A rule counts as dropped only if it had reached the file by then."""

    @property
    def rules(self) -> dict[int, str]:
        return _rules_in(self.now)

    @property
    def is_complete(self) -> bool:
        """Whether it shows every rule that belongs in it. SOUL.md leaves rules out without saying so."""
        has_pointer = any(map(POINTER_LINE.fullmatch, self.now.lines))
        return self.file in (AGENTS_FILE, MEMORY_FILE) and RULES.is_whole(self.now.lines) and not has_pointer

    def dropped_rules(self) -> set[int]:
        return _rules_in(self.then).keys() - self.rules.keys() if self.is_complete else set()

    def dropped_entries(self) -> set[int]:
        return _entries_in(self.then) - _entries_in(self.now) if DISTILLED.is_whole(self.now.distilled) else set()

    def may_have_crowded_out(self, dropped: DistilledEntry, budget: int) -> bool:
        """The oldest leave first. Those that came and left since are not seen, so half full counts as full."""
        has_grown = bool(_entries_in(self.now) - _entries_in(self.then))
        was_oldest = all((dropped.day, dropped.number) < (one.day, one.number) for one in self.entries(dropped.host))
        return has_grown and was_oldest and len("\n".join(self.now.distilled)) > budget / 2

    def entries(self, host: str) -> Iterator[DistilledEntry]:
        topic = None
        for line in self.now.distilled:
            topic = _TOPICS.get(line, topic)
            if topic and (found := ENTRY_LINE.fullmatch(line)):
                day, _, words = line.removeprefix("- ").rpartition(", M")[0].partition(": ")
                text, _, source = words.rpartition(" (")
                with suppress(ValueError):
                    if text:
                        number = int(found["number"])
                        yield DistilledEntry(
                            host, self.agent, topic, text, date.fromisoformat(day), source, number=number
                        )


def surviving_blocks(
    identity: str, workspaces: Mapping[str, Path], saved: Mapping[str, File], originals: Path
) -> list[SurvivingBlock]:
    """`workspaces` are by their places in the backup. None counts unless some block bears the database's id.

    A copy in the folder `originals` stands for a file that an unfinished restore may have written since.
    """
    found = []
    for place, folder in workspaces.items():
        for file in (*LOADED_FILES, *OVERFLOW_FILES):
            live = load_file(originals / place / file) or load_file(folder / file)
            if live and live.content:
                now, then = (Document.parse(one.content) for one in (live, saved.get(f"{place}/{file}", File(b""))))
                # A block goes with its last line. One that went along with other text may have been wiped.
                is_bare = not now.identities and (not then.identities or now.theirs == then.theirs)
                if now.identities == {identity} or (is_bare and not now.lines):
                    found.append(SurvivingBlock(place.removeprefix(AGENTS).replace("%2F", "/"), file, now, then))
    return found if any(one.now.identities for one in found) else []


def _rules_in(document: Document) -> dict[int, str]:
    return {int(line["number"]): rule_text_in(line) for line in map(RULE_LINE.fullmatch, document.lines) if line}


def _entries_in(document: Document) -> set[int]:
    return {int(line["number"]) for line in map(ENTRY_LINE.fullmatch, document.distilled) if line}
