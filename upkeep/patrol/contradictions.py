"""Finds two statements about the same thing that differ in a figure, a date, or a "not"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.grounding.clauses import clauses, nfkc_lower
from knowledge.grounding.stance import Stance
from relay.nlp.similarity import similarity
from upkeep.wiki.lines import Cited

_MIN_SIMILARITY = 0.8
_VALUE = re.compile(r"(date|time|weekday) .*|[\d.]+(?: (.*))?")
_CHANGE = re.compile(
    r"\b(?:now|no longer|instead|(?:chang|mov|rais|lower|increas|reduc|updat|correct|revis|postpon|reschedul)ed)\b"
    r"|改[为成到]|调整|[上下]调|[涨降]到|推迟|提前|更正|现在|不再",
    re.ASCII,
)
_EVENT = re.compile(r"\b[a-z]{2,}[a-df-z]ed\b|\b(?:today|met|held|got)\b|今[天日]", re.ASCII)


@dataclass(frozen=True)
class _Claim:
    cited: Cited
    subject: frozenset[str]
    codes: frozenset[str]
    """Such as INV-7: another code is another thing."""
    values: frozenset[tuple[str, str]]
    """Pairs of unit and value."""
    stance: Stance
    is_event: bool
    is_change: bool


def contradictions(facts: Sequence[Cited], names: Sequence[str]) -> Iterator[tuple[Cited, Cited]]:
    """Yields (earlier, later) pairs. Only a subject's last two lines are compared, so a third one settles it."""
    subjects: list[list[_Claim]] = []
    for claim in (_claim(fact, names) for fact in sorted(facts, key=lambda fact: fact.day)):
        if claim.subject and not claim.stance & (Stance.UNSURE | Stance.PENDING):
            if same := next((group for group in subjects if _is_same_subject(group[-1], claim)), None):
                same.append(claim)
            else:
                subjects.append([claim])
    for claims in subjects:
        is_running_figure = len({claim.values for claim in claims}) > 2
        if len(claims) > 1 and not is_running_figure and _conflict(*claims[-2:]):
            yield claims[-2].cited, claims[-1].cited


def _claim(fact: Cited, names: Sequence[str]) -> _Claim:
    text = nfkc_lower(fact.text)
    for name in sorted(map(nfkc_lower, names), key=len, reverse=True):
        text = re.sub(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", " ", text)
    parts, stance = clauses(_CHANGE.sub(" ", text), ()), Stance.PLAIN
    for part in parts:
        stance |= part.stance
    exact = {word: _VALUE.fullmatch(word) for part in parts for word in part.exact}
    return _Claim(
        cited=fact,
        subject=frozenset(word for part in parts for word in part.topics),
        codes=frozenset(word for word, value in exact.items() if not value),
        values=frozenset((value[1] or value[2] or "", word) for word, value in exact.items() if value),
        stance=stance,
        is_event=Stance.FINISHED in stance or bool(_EVENT.search(text)),
        is_change=bool(_CHANGE.search(text)),
    )


def _is_same_subject(one: _Claim, other: _Claim) -> bool:
    return one.codes == other.codes and similarity(one.subject, other.subject) >= _MIN_SIMILARITY


def _conflict(earlier: _Claim, later: _Claim) -> bool:
    if later.is_change:
        return False
    two_sources = earlier.cited.day == later.cited.day and earlier.cited.agent != later.cited.agent
    if (Stance.DENIED in earlier.stance) != (Stance.DENIED in later.stance):
        is_progress = Stance.DENIED in earlier.stance and later.is_event and not two_sources
        return earlier.values == later.values and not is_progress
    units = {unit for unit, _ in earlier.values - later.values} & {unit for unit, _ in later.values - earlier.values}
    # Two days' work can have two figures.
    return bool(units) and (two_sources or not (earlier.is_event or later.is_event))
