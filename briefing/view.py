"""Who reads a briefing, and how much room they have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta, tzinfo

from knowledge.notes.model import NoteItem
from relay.base.privacy import Audience
from relay.base.text import Language, Text
from relay.chat.reply import Section


@dataclass(frozen=True)
class SizeLimits:
    needs: int
    others: int
    """Lines for each agent, for proposals and for corrections."""
    width: int


UNLIMITED = SizeLimits(10**6, 10**6, 10**6)


@dataclass(frozen=True)
class View:
    language: Language
    audience: Audience
    today: date
    zone: tzinfo
    title: str = ""
    late: bool = False
    interactive: bool = True
    """Whether its readers can answer; in a webhook's group they cannot."""
    lead: str = ""
    tightened: Mapping[NoteItem, str] = field(default_factory=dict)

    @property
    def yesterday(self) -> date:
        return self.today - timedelta(1)

    def said(self, separator: str, texts: list[Text], *, is_rule: bool = False) -> str:
        return self.audience.redacted(separator.join(text[self.language] for text in texts), is_rule=is_rule)

    def section(self, heading: Text, lines: list[Text], *, is_rule: bool = False) -> Section | None:
        return Section(heading[self.language], self.said("\n", lines, is_rule=is_rule)) if lines else None
