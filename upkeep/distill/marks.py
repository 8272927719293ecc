"""Finds the lines that a note itself marks as a lasting decision, rule or preference."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import zip_longest

from knowledge.notes.lines import DayLine
from knowledge.notes.plain import plain
from relay.base import any_of
from relay.nlp.folding import folded
from upkeep.distill.notes import file_of, number_of

_BULLET = re.compile(r"(?:[-*+]|[0-9]+[.)]) +")

_DECISIONS = r"(?:key |关键|重要|今日)?(?:decisions?(?: made| today)?|decided|决[策定议])"
DECISIONS_HEADING = re.compile(rf"[\W\d]*{_DECISIONS}\W*")
_DECISION_LABEL = re.compile(r"(?i)\W*(?:\w+ )?(?:decision|decided|[决決][策定])\s*[:：]\s*")
DECIDED = re.compile(r"(?:we )?decided (?:to|that) |(?:我们)?决定(?![了性])")

_ALWAYS = any_of(r"""
    \b(?:always|never|must|whenever|every|by_default|default_to)\b
    一律 必须 默认 统一[用走按] 不得 禁止 每次 永远 绝不 都要
""")
_LIMIT = r"\b(?:dont|only|should|unless|before|after)\b"
_FROM_NOW_ON = r"\b(?:from now on|going forward)\b"
_RULE = re.compile(
    "|".join(
        [
            # "Billing rule: never …", but not "Rule 4: …", which cites a list, nor a quotation.
            rf'[^:\d]{{0,40}}?\b(?:rule|preference)(?: [a-z]+){{0,3}}: (?!["“]).*(?:{_ALWAYS}|{_LIMIT})',
            rf"\W*(?:(?:新|永久|重要|硬)?规则|\w{{0,4}}(?:铁律|偏好)):.*{_ALWAYS}",
            rf"(?=.*{_FROM_NOW_ON}).*\b(?:always|never|must|should|will|use|stop|not|instead|wants|directive|rule)\b",
            # Late in a line, or with no such word, 以后 is mostly a forecast or the agent's remorse.
            rf"(?:[^。]{{0,20}}\W)?(?:以后|今后)[^我。]{{0,20}}(?:{_ALWAYS}|所有|只用)",
            # "Dana asked that …" is a task, unless it says for how long.
            r"[a-z]+ (?:\w+ly )?(?:wants|asked (?:to|that)|requested|instructed|clarified|confirmed|directive)\b"
            r".*\b(?:always|never|whenever|by default|only (?:when|if)|permanently)\b",
            r"[^,。:]{1,10}?(?:要求|强调|指示|纠正)\W*(?:以后|今后|每次|.*(?:一律|永远|绝不))",
        ]
    )
)
_PREFERS = re.compile(r"(?!He |She |It )[A-Z][a-z]+ (?:\w+ly )?(?:prefers|dislikes) ")
# A label that says only what kind of line follows, and not what about.
_BARE_RULE_LABEL = re.compile(
    r"(?i)\W*(?:(?:standing|new|hard|durable|permanent|core|key|important|operational|practical|user) )?"
    r"(?:rule|preference)(?: \w+ed| going forward)?: *|\W*(?:新|永久|重要|硬)?(?:[规規][则則]|[铁鐵]律)[:：] *"
)


class Mark(Enum):
    DECISION = auto()
    """Most of what agents call a decision is their next step, so this alone does not show that it lasts."""
    RULE = auto()
    """A standing rule or a preference."""
    BARE_RULE = auto()
    """After a label such as "Rule:", which leaves the subject to the heading."""


@dataclass(frozen=True)
class MarkedLine:
    line: DayLine
    text: str
    """Without Markdown, and without a label that names no subject."""
    mark: Mark


def marked_lines(lines: Sequence[DayLine]) -> Iterator[MarkedLine]:
    is_in_sublist = False
    for line, below in zip_longest(lines, lines[1:]):
        bullet = _BULLET.match(line.text)
        text = plain(line.text[bullet.end() if bullet else 0 :])
        is_in_sublist = not line.text.startswith("#") and (is_in_sublist or text.endswith((":", "：")))
        if line.text.startswith(("#", "|", ">")) or (below and _continues(line, below)):
            continue
        words, decision = folded(text), _DECISION_LABEL.match(text)
        is_listed = bullet and not is_in_sublist and DECISIONS_HEADING.fullmatch(folded("".join(line.headings[-1:])))
        if _RULE.match(words) or _PREFERS.match(text):
            label = _BARE_RULE_LABEL.match(text) or decision
            yield MarkedLine(line, text[label.end() if label else 0 :], Mark.BARE_RULE if label else Mark.RULE)
        elif decision or is_listed or DECIDED.match(words):
            yield MarkedLine(line, text[decision.end() if decision else 0 :], Mark.DECISION)


def _continues(line: DayLine, below: DayLine) -> bool:
    """Whether the sentence was wrapped, so that its first line alone would say something else."""
    is_next = (file_of(below), number_of(below)) == (file_of(line), number_of(line) + 1)
    return is_next and below.text[0].isalnum() and not _BULLET.match(below.text)
