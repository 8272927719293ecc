"""One agent's day as a model summed it up."""

from dataclasses import dataclass

from relay.base import Text


@dataclass(frozen=True)
class CitedSentence:
    words: Text
    sources: tuple[str, ...]
    """The lines that it cites, such as memory/2026-04-07.md:12."""
    whole: str
    """Their text, which decides who may see it."""


@dataclass(frozen=True)
class Need:
    """Something that the owner must do or decide."""

    sentence: CitedSentence
    subject: str
    """The same from day to day for one matter."""
    version: str
    """Changes when there is something new to decide."""


@dataclass(frozen=True)
class DaySummary:
    outcome: tuple[CitedSentence, ...] | None
    """Most important first. Empty for a day of routine, and None if every sentence failed its check."""
    needs: tuple[Need, ...] = ()
    settled: tuple[str, ...] = ()
    """The subjects of earlier needs that this day has closed."""
