"""Has a model extract journal entries from a conversation, and keeps those that the cited messages support."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, Field

from knowledge.grounding.check import SourceLine, flaw_in_sentence
from knowledge.notes.journal import JournalSection
from knowledge.notes.plain import plain
from relay.agents.openclaw.conversations import Turn
from relay.base.model import Model
from relay.base.redaction import masked

# Chinese takes about a token for each character, and a local model often has room for 4,096.
_MAX_PIECE_CHARS = 2_000
_PASSAGE = re.compile(r".{1,600}\Z|.{200,600}(?:[。！？\n]|[.!?] )|.{1,600}", re.DOTALL)
_PROMPT = """\
`messages` are part of a conversation between an AI agent and its owner. Write the agent's work journal for them.
Give each entry a kind: done (finished work), decision (a conclusion or choice), progress (under way), \
todo (still to be done) or pitfall (what went wrong, or what to avoid).
Put the ids of the messages that it draws on in `cites`, and nowhere in its text.
An entry is one short sentence in the language of those messages, that can be understood alone.
Reuse their own words. Copy names, numbers and units as written. Keep every "not" and "maybe".
What was only asked for or promised is a todo. Leave out greetings and small talk: `entries` may be empty.
Write plain text, without Markdown or emoji."""


# The model reads these class names in the schema.
class _Entry(BaseModel):
    cites: list[int] = Field(min_length=1, max_length=6)
    kind: Literal["done", "decision", "progress", "todo", "pitfall"]
    text: str = Field(max_length=300)


class _Draft(BaseModel):
    entries: list[_Entry] = Field(max_length=16)


@dataclass(frozen=True)
class Extraction:
    entries: list[tuple[JournalSection, str]]
    dropped: int


def pieces(turns: Sequence[Turn], read: Collection[str]) -> Iterator[list[Turn]]:
    """The unread passages, in pieces. Each opens with the passage before it, which "yes, do that" refers to."""
    passages = [
        replace(turn, id=f"{turn.id}.{number}", text=text)
        for turn in turns
        # Masked before it is cut, since half a credential is no longer recognised.
        for number, text in enumerate(_PASSAGE.findall(masked(turn.text, bare_codes=True)))
    ]
    piece: list[Turn] = []
    for at, passage in enumerate(passages):
        if passage.id in read:
            continue
        if sum(len(one.text) for one in piece) + len(passage.text) > _MAX_PIECE_CHARS:
            yield piece
            piece = []
        piece = [*(piece or passages[at - 1 : at]), passage]
    if piece:
        yield piece


def extract(model: Model, piece: Sequence[Turn]) -> Extraction | None:
    """None if the model gave no usable answer."""
    messages = [
        {"id": number, "from": "owner" if turn.by_owner else "agent", "text": turn.text}
        for number, turn in enumerate(piece)
    ]
    if not (draft := model.ask(_PROMPT, {"messages": messages}, _Draft)):
        return None
    kept = [entry for entry in draft.entries if _is_grounded(entry, piece)]
    entries = [(JournalSection(one.kind), masked(plain(one.text), bare_codes=True)) for one in kept]
    return Extraction(entries, len(draft.entries) - len(kept))


def _is_grounded(entry: _Entry, piece: Sequence[Turn]) -> bool:
    if not set(entry.cites) <= set(range(len(piece))) or not any(map(str.isalpha, entry.text)):
        return False
    cited = [piece[number] for number in entry.cites]
    if entry.kind == "done" and all(turn.by_owner for turn in cited):
        return False  # An order reads much like its fulfilment.
    # Its heading will say that it is still to come, so its words need not.
    sentence = f"To do: {entry.text}" if entry.kind == "todo" else entry.text
    lines = [SourceLine("", "note", " ".join(turn.text.replace("\n", ". ").split())) for turn in cited]
    return flaw_in_sentence(sentence.strip(), lines, ()) is None
