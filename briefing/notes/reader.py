"""One agent's day, gathered from all the notes that bear its date."""

from datetime import date
from pathlib import Path

from markdown_it import MarkdownIt

from briefing.notes.files import note_names, noted_days, read_note
from briefing.notes.model import Day, Item, Kind, Standing
from relay.secrets import masked
from relay.text import Problem, shortened

__all__ = ["noted_days", "read_day"]

_BLOCKS = MarkdownIt().disable("inline")
_HEADINGS = {
    Kind.todo: ("未完成", "待办", "next", "todo"),
    Kind.done: ("完成", "done"),
    Kind.decision: ("决策", "decision"),
    Kind.problem: ("阻塞", "block"),
    Kind.lesson: ("教训", "lesson"),
}


def read_day(workspace: Path, day: date) -> Day:
    items, skipped, conversations = [], [], 0
    for name in note_names(workspace, day):
        try:
            note = read_note(workspace, name)
        except Problem as problem:
            skipped.append(problem.text)
            continue
        if note.startswith("# Session:"):
            conversations += 1
            continue
        kind = Kind.note
        tokens = _BLOCKS.parse(note)
        for opening, token in zip(tokens, tokens[1:], strict=False):
            if opening.type == "heading_open":
                title = token.content.lower()
                kind = next((k for k, words in _HEADINGS.items() if any(w in title for w in words)), Kind.note)
            elif token.type == "inline" and token.map:
                text = shortened(masked(token.content.replace("**", "")), 200)
                items.append(Item(kind, text, f"{name}:{token.map[0] + 1}", 1))
    standing = Standing.worked if items else Standing.conversation_only if conversations else Standing.no_notes
    return Day(standing, tuple(items), conversations, tuple(skipped))
