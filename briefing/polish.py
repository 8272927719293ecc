"""A model's lead and shorter lines for the briefing, kept only if they say nothing that the lines do not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from relay.model import Model
from relay.text import Language


@dataclass(frozen=True)
class Line:
    agent: str
    kind: str
    text: str


@dataclass(frozen=True)
class Polish:
    lead: str
    tightened: Mapping[int, str]
    """By index into the lines given."""


def polish(model: Model, language: Language, lines: Sequence[Line]) -> Polish | None:
    """None means that the plain briefing goes out. Give the most important lines first. Blocks, as `Model.ask` does."""
    return None
