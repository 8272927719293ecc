"""What is checked, and what a check finds in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import time
from functools import cached_property

from relay.base import Text, shortened
from relay.rules.checks.prose import Prose
from relay.rules.checks.tool_call import ToolCall

_EXCERPT_CHARS = 100
_LEAD_CHARS = 40


@dataclass(frozen=True)
class Output:
    """A text that an agent wrote, a tool call that it made, or both, as when a tool sends a message."""

    text: str = ""
    tool: str = ""
    arguments: Mapping[str, object] = field(default_factory=dict)
    places: frozenset[str] = frozenset()
    """The places that it is known to be in."""
    possible_places: frozenset[str] = frozenset()
    """Those that it may be in, for all we know."""
    is_for_an_agent: bool = False
    """A sub-agent's report, which need not have the shape of an answer to a person."""
    unprompted_at: time | None = None
    """The local time at which it went to a chat, if nobody had asked."""

    @cached_property
    def prose(self) -> Prose:
        return Prose(self.text)

    @property
    def argument_lines(self) -> list[str]:
        return [f"{name}: {value}" for name, value in self.arguments.items()]

    @cached_property
    def call(self) -> ToolCall:
        return ToolCall(self.tool, self.arguments)


@dataclass(frozen=True)
class Violation:
    """One place where an output fails a check."""

    source: str
    """The text, command or path that it is in."""
    start: int = 0
    end: int = 0
    key: str = ""
    """What the owner allows by calling it fine. Empty if the fault lies in the whole."""
    measure: Text | None = None
    """For a fault of the whole, such as "412 words"."""
    excess: int = 0
    """How far a length is past its limit."""

    @property
    def excerpt(self) -> str:
        """A short part of the source, around the fault."""
        opening = max(0, self.start - _LEAD_CHARS, self.source.rfind("\n", 0, self.start) + 1)
        if opening and self.source[opening - 1] != "\n" and (space := self.source.find(" ", opening, self.start)) > 0:
            opening = space + 1
        closing = self.source.find("\n", self.end) if self.end else -1
        words = shortened(self.source[opening : closing if closing > 0 else None][: 4 * _EXCERPT_CHARS], _EXCERPT_CHARS)
        return f"…{words}" if opening and self.source[opening - 1] != "\n" else words

    @property
    def evidence(self) -> Text:
        excerpt = Text.verbatim(self.excerpt)
        return Text(": ", "：").join([self.measure, excerpt]) if self.measure else excerpt
