"""Asks a model which lines hold lasting facts. It may choose and shorten, and can add nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from knowledge.grounding import check
from relay.base.model import Model
from relay.rules.rule import fingerprint
from relay.sync.distilled.entry import Topic
from upkeep.distill.notes import NoteLine

MAX_BATCH_LINES = 20

_MIN_FACT_BYTES = 12
_PROMPT = (
    "These are numbered lines from an agent's daily notes. Pick only those that state a fact which will still be true "
    "in a month, about a customer or about what the owner prefers. Most lines state none. For each, give the line's "
    "number and the fact in that line's own words and language. You may leave words out, but add none."
)


# The model reads these class names in the schema.
class _Fact(BaseModel):
    line: int
    about: Literal["customer", "preference"]
    text: str = Field(max_length=400)


class _Facts(BaseModel):
    facts: list[_Fact] = Field(max_length=MAX_BATCH_LINES)


def lasting_facts(model: Model, agent_id: str, lines: Sequence[NoteLine]) -> tuple[list[NoteLine], int] | None:
    """At most one for each line, and how many answers were dropped. None if the model gave no usable answer."""
    numbered = [{"line": number, "text": line.text} for number, line in enumerate(lines, 1)]
    answer = model.ask(_PROMPT, numbered, _Facts)
    if answer is None:
        return None
    found: dict[int, NoteLine] = {}
    for fact in answer.facts:
        if 1 <= fact.line <= len(lines) and (text := _grounded(fact.text.strip(), agent_id, lines[fact.line - 1])):
            found.setdefault(fact.line, replace(lines[fact.line - 1], text=text, topic=Topic(fact.about)))
    return list(found.values()), len(answer.facts) - len(found)


def _grounded(text: str, agent_id: str, line: NoteLine) -> str | None:
    if fingerprint(text) == fingerprint(line.text):
        return line.text
    if len(text.encode()) < _MIN_FACT_BYTES:
        return None
    return None if check.flaw_in_tightening(text, check.SourceLine(agent_id, line.kind, line.text)) else text
