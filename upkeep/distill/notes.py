"""Reads one agent's notes of a day, and sorts the lines by whether they may go into memory without asking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import HEADINGS, JournalSection
from knowledge.notes.lines import DayLine, lines_of, without_private
from relay.agents.openclaw.plugin import Trust
from relay.agents.team import Agent
from relay.agents.trust import trust_of
from relay.base import Text, UserError
from relay.context import Context
from relay.rules.private import PrivateTexts

_ROUTINE = {
    words for one in (JournalSection.jobs, JournalSection.conversations) for words in vars(HEADINGS[one]).values()
}


class TrustUnknown(Exception):
    """OpenClaw keeps records of which notes it trusts, and its gateway cannot be asked."""


@dataclass(frozen=True)
class Notes:
    trusted: Sequence[DayLine]
    untrusted: Sequence[DayLine]
    """From notes that OpenClaw distrusts, and from the unverified journal."""
    skipped: Sequence[Text]


def read_notes(context: Context, agent: Agent, sharers: Sequence[Agent], day: date) -> Notes:
    """Without what repeats a private rule, which would go to a model or be proposed for every agent."""
    with context.database.read() as db:
        private = PrivateTexts(db)
    own, skipped = _read(NoteFolder(agent.workspace), day, private) if agent == sharers[0] else ([], [])
    if any(one.open_to_others for one in sharers):  # They see MEMORY.md, and the journal tells of the owner's chats.
        own = [line for line in own if not line.private]
    # Asked after the reading, so that nothing read was written after the answer.
    trust = trust_of(context.openclaw, agent, sorted({file_of(line) for line in own}))
    if None in trust.values():
        raise TrustUnknown
    journal, unread = _read(NoteFolder(context.options.home / "journals" / agent.id), day, private)
    return Notes(
        [line for line in own if trust[file_of(line)] is Trust.TRUSTED],
        [line for line in own if trust[file_of(line)] is not Trust.TRUSTED]
        + [replace(line, source=f"unverified journal, {line.source}") for line in journal],
        [*skipped, *unread],
    )


def file_of(line: DayLine) -> str:
    return line.source.rpartition(":")[0]


def number_of(line: DayLine) -> int:
    return int(line.source.rpartition(":")[2])


def _read(folder: NoteFolder, day: date, private: PrivateTexts) -> tuple[list[DayLine], list[Text]]:
    lines, skipped = list[DayLine](), list(folder.problems)
    for name in folder.names(day):
        try:
            lines += lines_of(name, folder.read(name))
        except UserError as error:
            skipped.append(error.text)
    return [line for line in without_private(lines, private) if not _is_routine(line)], skipped


def _is_routine(line: DayLine) -> bool:
    """Our journal's remarks and its lists of runs and conversations, which are not worth a model's call."""
    is_remark = line.private and len(line.headings) < 2 and not line.text.startswith(("#", "- "))
    return is_remark or (line.private and not _ROUTINE.isdisjoint((*line.headings, line.text.lstrip("# "))))
