"""A form: one way to word a demand, and the checks that it stands for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from relay.base import compiled
from relay.rules.checks.check import Check
from relay.rules.checks.plain.rule_text import RuleText
from relay.rules.checks.plain.scope import Clause
from relay.rules.checks.plain.vocabulary import AND


@dataclass(frozen=True)
class FormMatch:
    """A clause that has a form's wording, from its first word to its last."""

    groups: re.Match[str]
    clause: Clause
    rule: RuleText

    def __getitem__(self, name: str) -> str:
        """Folded. Empty if this wording has no such part."""
        return self.groups.groupdict().get(name) or ""

    def items(self, name: str, between: str = AND) -> list[str]:
        """A list's items as the owner spelt them, with quotations still set aside."""
        start, end = self.groups.span(name)
        cuts = (edge for found in compiled(between).finditer(self.groups.string, start, end) for edge in found.span())
        edges = [start, *cuts, end]
        return [self.clause.words[one:other] for one, other in zip(edges[::2], edges[1::2], strict=True)]

    def values(self, name: str, between: str = AND) -> tuple[str, ...]:
        """In American usage a list's commas stand inside the quotation marks."""
        return tuple(self.rule.content(item).rstrip(",") for item in self.items(name, between))


@dataclass(frozen=True)
class Form:
    cue: str
    """Found in every wording, never from the middle of a word. It spares most rules the cost of trying them."""
    wordings: Sequence[str]
    checks: Callable[[FormMatch], Sequence[Check | None]]
    """Nothing if the words do not mean it after all. None stands for a part that no check can test."""
