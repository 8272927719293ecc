"""One agent's day, gathered from all the notes that bear its date."""

from datetime import date

from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import JournalLine, gaps_filled, kept_private, split_off_journal
from knowledge.notes.model import DayNotes, DayStatus
from knowledge.notes.noise import split_off_chat, without_hidden_text
from knowledge.notes.ranking import RankedStatement, rank_statements
from knowledge.notes.repeats import without_repeats
from knowledge.notes.tree import note_tree, readable_part
from relay.base.errors import UserError
from relay.base.text import Text


def read_day(notebook: NoteFolder, day: date, *, journals: bool = True) -> DayNotes:
    """Our journals add items, but the standing is the agent's own, so that they cannot hide its silence."""
    findings: list[RankedStatement] = []
    journalled: list[JournalLine] = []
    skipped = list(notebook.problems)
    conversations = 0
    says_idle = False
    for name in notebook.names(day):
        try:
            theirs, ours = split_off_journal(name, notebook.read(name))
        except UserError as problem:
            skipped.append(problem.text)
            continue
        journalled += ours if journals else []
        note, chats = split_off_chat(theirs)
        note = without_hidden_text(note)
        part = readable_part(note)
        if len(part) < len(note):
            skipped.append(_cut_short(name, part.count("\n") + 1))
        found, idle = rank_statements(name, day, note_tree(part))
        findings += kept_private(found, theirs)
        conversations += chats
        says_idle |= idle
    items = sorted(without_repeats(findings), key=lambda item: -item.weight)
    if items:
        standing = DayStatus.worked
    elif conversations:
        standing = DayStatus.conversation_only
    else:
        standing = DayStatus.no_work if says_idle else DayStatus.no_notes
    items += sorted(gaps_filled(items, journalled), key=lambda item: -item.weight)
    return DayNotes(standing, tuple(items), conversations, tuple(skipped))


def _cut_short(name: str, line: int) -> Text:
    return Text(
        f"Skipped {name} from line {line:,}: it has too many entries; split it.",
        f"已跳过 {name} 第 {line} 行起的内容：条目过多，请拆分。",
    )
