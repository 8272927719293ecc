"""Has a model say what some conversations concluded, and keeps the entries that the cited messages support."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from knowledge.grounding.claims import flaw_in_claim
from knowledge.notes.journal import JournalSection
from knowledge.notes.plain import plain
from relay.base.model import ItemList, Model, at_most
from relay.base.redaction import masked
from relay.nlp.similarity import terms
from upkeep.journal.batches import ShownMessage
from upkeep.journal.state import JournalEntry

_MAX_ENTRIES = 30
_MAX_ENTRY_CHARS = 400
_PROMPT = """\
`conversations` are what an AI agent and its owner said on one day. One without the owner is a scheduled job. Write \
the agent's journal: what came of them, for someone who was not there and reads it in a month.

Write one entry for each matter, as it stood at the end. Leave out the steps on the way, errors that were put right, \
greetings, routine checks that found nothing, and news or other material that the agent only passed on. An ordinary \
day has three to ten entries, and `entries` may be empty. For each give:
- cites: the `n` of every message that it draws on.
- kind: done (the agent reports it finished, and the owner did not then dispute it), decision (a conclusion, a choice, \
or something lasting that the owner said), progress (under way), todo (asked for or promised and not yet done, or \
waiting for the owner) or pitfall (what went wrong, with its cause or how to avoid it).
- text: one or two plain sentences in the language of those messages, without Markdown or emoji, that make sense \
alone. Name the customer, project or job, and give the result rather than saying that it was discussed. Every name, \
number and date must be in the cited messages, as written there. Keep every "not" and "maybe".
- replaces: the `id` of each entry in `written` that it finishes or corrects.

`written` is what the journal holds already. Do not repeat it."""

_EntryId = Annotated[str, Field(json_schema_extra={"maxLength": 10})]


# The model reads these class names in the schema. Its limits stop a small model that loops.
class _Entry(BaseModel):
    cites: list[int] = Field(json_schema_extra=at_most(12))
    kind: Literal["done", "decision", "progress", "todo", "pitfall"]
    text: str = Field(json_schema_extra={"maxLength": _MAX_ENTRY_CHARS + 1})  # So one that was cut off is too long.
    replaces: Annotated[list[_EntryId | int], Field(json_schema_extra=at_most(4))] | None = None


@dataclass(frozen=True)
class Extraction:
    entries: list[tuple[str, JournalEntry]]
    """Each with its session."""
    replaced: list[JournalEntry]
    dropped: int


def extract(
    model: Model, batch: Sequence[ShownMessage], written: Sequence[JournalEntry], known: Sequence[str]
) -> Extraction | None:
    """None if the model gave no usable answer. `known` holds what any entry may name."""

    class _Draft(BaseModel):
        entries: ItemList[_Entry] = Field(json_schema_extra=at_most(min(len(batch) + 3, _MAX_ENTRIES)))

    sessions = groupby(enumerate(batch), lambda pair: pair[1].session)
    earlier = {f"W{number}": entry for number, entry in enumerate(written, 1)}
    data = {
        "written": [{"id": name, section.value: text} for name, (section, text) in earlier.items()],
        "conversations": [[{"n": number, **one.shown} for number, one in passages] for _, passages in sessions],
    }
    if not (draft := model.ask(_PROMPT, data, _Draft)):
        return None
    entries, replaced = list[tuple[str, JournalEntry]](), list[JournalEntry]()
    for entry in draft.entries[:_MAX_ENTRIES]:
        text, named = plain(entry.text), (earlier[name] for name in map(str, entry.replaces or ()) if name in earlier)
        outdated = [one for one in named if terms(one[1]) & terms(text)]  # Otherwise both are kept.
        if _is_supported(entry, text, batch, [*known, *(words for _, words in outdated)]):
            section = JournalSection(entry.kind)
            entries.append((batch[max(entry.cites)].session, (section, masked(text, bare_codes=True))))
            replaced += outdated
    return Extraction(entries, replaced, len(draft.entries) - len(entries))


def _is_supported(entry: _Entry, text: str, batch: Sequence[ShownMessage], known: Sequence[str]) -> bool:
    if not set(entry.cites) <= set(range(len(batch))) or len(text) > _MAX_ENTRY_CHARS or "<!--" in text:
        return False
    cited = [batch[number] for number in entry.cites]
    if all(one.is_read for one in cited):
        return False
    if entry.kind == "done" and all(one.turn.by_owner for one in cited):
        return False  # An order reads much like its fulfilment.
    return flaw_in_claim(text, (one.turn.text for one in cited), known) is None
