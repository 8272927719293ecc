"""Finds explicit decisions with no model. It takes only those that stand alone, as silence is better than noise."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import zip_longest

from knowledge.notes.lines import DayLine
from knowledge.notes.plain import plain
from relay.base import any_of
from relay.nlp.folding import folded
from relay.nlp.similarity import terms
from relay.sync.distilled.entry import Topic
from upkeep.distill.candidate import DistillCandidate, is_storable
from upkeep.distill.notes import file_of, number_of

_MAX_CHARS = 200
_MAX_PER_DAY = 10
_MAX_GENERAL_BYTES = 12

_DECISIONS = r"(?:key |关键|重要|今日)?(?:decisions?(?: made| today)?|decided|决[策定议])"
_HEADING = re.compile(rf"[\W\d]*{_DECISIONS}\W*")
_LABEL = re.compile(r"(?i)\W*(?:\w+ )?(?:decision|decided|[决決][策定])\s*[:：]\s*")
_DECIDED = re.compile(r"(?:we )?decided (?:to|that) |(?:我们)?决定(?![了性])")
_BULLET = re.compile(r"(?:[-*+]|[0-9]+[.)]) +")
# A field of something else, as in "Hosting: Vercel"; a question; a checkbox; a bare path.
_NO_STATEMENT = re.compile(r"[:：](?![/0-9])|[?？]|^\[[^\[]|^[!-~]+$")
_TEMPORARY = re.compile(
    any_of(r"""
        \b(?:now|today|tonight|tomorrow|later|week|tbd|pending|to_be|until|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b
        \b(?:added|fixed|done|completed|identified|parked?|option|cant|cannot)\b \b(?:p|[a-z]+-)[0-9]+\b ^add\b
        暂 ^先 待 已 仍 修[好复] 完成 今[天日晚] 明[天日] [下本这][次周] 周[一二三四五六日] 建议 方案
    """)
)
# It names both the old way and the new, so it needs no heading to be understood.
_CHANGE = re.compile(r"\b(?:switch\w* from|stop using)\b|改用|弃用")
# Most of what agents call a decision is their next step. One that lasts says so.
_STANDING = re.compile(
    any_of(r"""
        \b(?:always|never|must|per|every|default|stays?_on|from_now_on|going_forward|(?:year|quarter|month|week)ly)\b
        统一 一律 必须 默认 以后 今后 不再 不得 禁止 保持 每[天周月年次] 按.{1,8}(?:报价|计费|收费|结算)
    """)
)
_PRONOUN = re.compile(r"\b(?:it|this|that|these|those|they)\b|[这那该此它]")
_EVERY_AGENT = re.compile(
    r"\b(?:all|every|each|no) agents? (?:must|should|may)\b|(?:所有|每个) ?agent.*(?:必须|不得|一律)"
)


def explicit_decisions(lines: Sequence[DayLine], day: date, *, trusted: bool) -> list[DistillCandidate]:
    """The lines that state a lasting decision. One that binds every agent becomes an order, not one agent's entry."""
    titles = {line.text[1:].strip() for line in lines if line.text.startswith("# ")}
    return [
        DistillCandidate(text, None if _EVERY_AGENT.search(folded(text)) else Topic.DECISION, day, line.source, trusted)
        for line, text in _marked(lines)
        if _is_worth_keeping(text, [heading for heading in line.headings if heading not in titles])
    ][:_MAX_PER_DAY]


def _marked(lines: Sequence[DayLine]) -> Iterator[tuple[DayLine, str]]:
    """Each line that is called a decision, and its words."""
    is_in_sublist = False
    for line, below in zip_longest(lines, lines[1:]):
        bullet = _BULLET.match(line.text)
        text = plain(line.text[bullet.end() if bullet else 0 :])
        is_in_sublist = not line.text.startswith("#") and (is_in_sublist or text.endswith((":", "：")))
        is_listed = bullet and not is_in_sublist and line.headings and _HEADING.fullmatch(folded(line.headings[-1]))
        if line.text.startswith(("#", "|", ">")) or (below and _continues(line, below)):
            continue
        if label := _LABEL.match(text):
            yield line, text[label.end() :]
        elif is_listed or _DECIDED.match(folded(text)):
            yield line, text


def _continues(line: DayLine, below: DayLine) -> bool:
    """Whether the sentence was wrapped, so that its first line alone would say something else."""
    is_next = (file_of(below), number_of(below)) == (file_of(line), number_of(line) + 1)
    return is_next and below.text[0].isalnum() and not _BULLET.match(below.text)


def _is_worth_keeping(text: str, headings: Sequence[str]) -> bool:
    """It must last, and name what its heading is about. A short heading, such as "Notes", is about nothing."""
    words = _DECIDED.sub("", folded(text))
    if not is_storable(text) or len(text) > _MAX_CHARS or _NO_STATEMENT.search(text):
        return False
    topics = [one for one in headings if len(one.encode()) > _MAX_GENERAL_BYTES and not _HEADING.fullmatch(folded(one))]
    names_topic = not topics or any(len(terms(words) & terms(topic)) > 1 for topic in topics)
    lasts = _CHANGE.search(words) or (names_topic and _STANDING.search(words))
    return bool(lasts) and not (_TEMPORARY.search(words) or _PRONOUN.search(words))
