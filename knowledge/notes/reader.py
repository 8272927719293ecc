"""Reads one agent's day from all the notes that bear its date."""

from datetime import date

from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import JournalLine, journal_additions, mark_journal_private, split_off_journal
from knowledge.notes.model import DayNotes, DayStatus, Subject
from knowledge.notes.node import Node
from knowledge.notes.noise import split_off_chat, without_hidden_text
from knowledge.notes.ranking import RankedStatement, rank_statements
from knowledge.notes.repeats import without_repeats
from knowledge.notes.subjects import earlier_headings, subjects
from knowledge.notes.tree import note_tree, readable_part
from relay.base import Text, UserError


def read_day(folder: NoteFolder, day: date, *, journals: bool = True) -> DayNotes:
    """Our journals add items, but the status comes from the agent's own notes, so they cannot hide its silence."""
    ranked: list[RankedStatement] = []
    journalled: list[JournalLine] = []
    subject_of: dict[Node, Subject] = {}
    earlier: list[str] = []
    skipped = list(folder.problems)
    conversations = 0
    says_idle = False
    for name in folder.names(day):
        try:
            theirs, ours = split_off_journal(name, folder.read(name))
        except UserError as error:
            skipped.append(error.text)
            continue
        journalled += ours if journals else []
        note, chats = split_off_chat(theirs)
        note = without_hidden_text(note)
        part = readable_part(note)
        if len(part) < len(note):
            skipped.append(_format_truncation(name, part.count("\n") + 1))
        tree = note_tree(part)
        for heading, title in subjects(tree):
            under = [heading, *heading.descendants()]
            earlier = earlier or earlier_headings(folder, day)
            is_usual = all(title in headings for headings in earlier)
            subject_of |= dict.fromkeys(under, Subject(len(subject_of), title, len(under), is_usual))
        found, idle = rank_statements(name, day, tree, subject_of)
        ranked += mark_journal_private(found, theirs)
        conversations += chats
        says_idle |= idle
    items = sorted(without_repeats(ranked), key=lambda item: -item.weight)
    if items:
        status = DayStatus.worked
    elif conversations:
        status = DayStatus.conversation_only
    else:
        status = DayStatus.no_work if says_idle else DayStatus.no_notes
    items += sorted(journal_additions(items, journalled), key=lambda item: -item.weight)
    return DayNotes(status, tuple(items), conversations, tuple(skipped))


def _format_truncation(name: str, line: int) -> Text:
    return Text(
        f"Skipped {name} from line {line:,}: it has too many entries; split it.",
        f"已跳过 {name} 第 {line} 行起的内容：条目过多，请拆分。",
    )
