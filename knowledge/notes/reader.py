"""One agent's day, gathered from all the notes that bear its date."""

from datetime import date

from knowledge.notes.files import Notebook
from knowledge.notes.journal import Line, gaps_filled, kept_private, split_off_journal
from knowledge.notes.model import Day, Standing
from knowledge.notes.noise import split_off_chat, without_hidden_text
from knowledge.notes.outline import outline, readable_part
from knowledge.notes.ranking import Finding, read_findings
from knowledge.notes.repeats import without_repeats
from relay.base.errors import Problem
from relay.base.text import Text


def read_day(notebook: Notebook, day: date, *, journals: bool = True) -> Day:
    """Our journals add items, but the standing is the agent's own, so that they cannot hide its silence."""
    findings: list[Finding] = []
    journalled: list[Line] = []
    skipped = list(notebook.problems)
    conversations = 0
    says_idle = False
    for name in notebook.names(day):
        try:
            theirs, ours = split_off_journal(name, notebook.read(name))
        except Problem as problem:
            skipped.append(problem.text)
            continue
        journalled += ours if journals else []
        note, chats = split_off_chat(theirs)
        note = without_hidden_text(note)
        part = readable_part(note)
        if len(part) < len(note):
            skipped.append(_cut_short(name, part.count("\n") + 1))
        found, idle = read_findings(name, day, outline(part))
        findings += kept_private(found, theirs)
        conversations += chats
        says_idle |= idle
    items = sorted(without_repeats(findings), key=lambda item: -item.weight)
    if items:
        standing = Standing.worked
    elif conversations:
        standing = Standing.conversation_only
    else:
        standing = Standing.no_work if says_idle else Standing.no_notes
    items += sorted(gaps_filled(items, journalled), key=lambda item: -item.weight)
    return Day(standing, tuple(items), conversations, tuple(skipped))


def _cut_short(name: str, line: int) -> Text:
    return Text(
        f"Skipped {name} from line {line:,}: it has too many entries; split it.",
        f"已跳过 {name} 第 {line} 行起的内容：条目过多，请拆分。",
    )
