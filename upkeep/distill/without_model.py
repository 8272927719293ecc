"""Finds explicit decisions with no model. It takes only those that stand alone, as silence is better than noise."""

import re
from collections.abc import Sequence
from datetime import date

from knowledge.notes.lines import DayLine
from knowledge.notes.plain import plain
from relay.base import any_of
from relay.nlp.folding import folded
from relay.nlp.similarity import terms
from relay.sync.distilled.entry import Topic
from upkeep.distill.candidate import DistillCandidate, is_storable
from upkeep.distill.marks import DECIDED, DECISIONS_HEADING, LIST_LABEL, Mark, MarkedLine, marked_lines
from upkeep.distill.matching import is_said_in

_MAX_DECISION_CHARS = 200
_MAX_PER_DAY = 10
_MAX_GENERAL_BYTES = 12
_MAX_SUBJECT_BYTES = 50
_MIN_RULE_TERMS = 3

# A question; a checkbox; a bare path; the lead-in to a list.
_NO_STATEMENT = re.compile(r"[?？]|^\[[^\[]|^[!-~]+$|[:：]$")
# A field of something else, as in "Hosting: Vercel", or a title and a remark.
_FIELD = re.compile(r"[:：](?![/0-9])| — ")
_TEMPORARY = re.compile(
    any_of(r"""
        \b(?:for_now|today|tonight|tomorrow|tbd|pending|until|added|fixed|commit_[0-9a-f]{7})\b
        暂 待 已 建议 今[天日晚] 明[天日] [本上][次周轮]
    """)
)
_NEXT_STEP = re.compile(
    any_of(r"""
        \b(?:now|later|week|to_be|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b
        \b(?:done|completed|identified|parked?|option|cant|cannot)\b \b(?:p|[a-z]+-)[0-9]+\b ^add\b
        ^先 仍 修[好复] 完成 下[次周] 周[一二三四五六日] 方案
    """)
)
# It names both the old way and the new, so it needs no heading to be understood.
_CHANGE = re.compile(r"\b(?:switch\w* from|stop using)\b|改用|弃用")
_STANDING = re.compile(
    any_of(r"""
        \b(?:always|never|must|(?:^|before_|after_)every|default|stays?_on)\b
        \b(?:bill|price|quote|charge|pay|cap)\w*_.*\bper\b
        \b(?:year|quarter|month|week)ly\W*$ 统一 一律 必须 默认 不再 不得 禁止 按.{1,8}(?:报价|计费|收费|结算)
    """)
)
_POINTER = re.compile(r"\b(?:this|these|those|above|below)\b|^\W*(?:it|that|they)\b|[这那该此它]|[上如][述下]")
_PRONOUN = re.compile(r"\b(?:it|that|they)\b")
# The agent knew it already, or has put it in a file that every prompt loads.
_KNOWN = re.compile(
    r"\b(?:again|remains?|reinforced|stands|reminder|rule confirmed)\b|再次|重申"
    r"|\b(?:memory|agents|soul|tools|user|claude)\.md",
    re.A,
)
_PREFERENCE = re.compile(r"\b(?:prefers|dislikes|preference)\b|偏好")
_EVERY_AGENT = re.compile(
    r"\b(?:all|every|each|no) agents? (?:must|should|may)\b|(?:所有|每个) ?agent.*(?:必须|不得|一律)"
)
# It tells of the day's work, and would give a rule a wrong scope.
_LOG_HEADING = re.compile(
    r"\b(?:notes?|log|done|summary|updated?|fix\w*|lessons?|misc|today|morning|afternoon|evening)\b"
    r"|总结|日志|今日|完成|修复|教训|备注|其他|[上下]午|晚上"
)
# Asides, dates, times, numbering and emoji.
_DECORATION = re.compile(r"[(（][^()（）]*[)）]|\d+(?:[-:]\d+)+(?: [A-Z]{3,4}\b)?|^\W*(?:[\d.]+\W|\w{1,2}、)")


def explicit_decisions(
    lines: Sequence[DayLine], day: date, memory: Sequence[DayLine], *, trusted: bool
) -> list[DistillCandidate]:
    """The lines that state a lasting decision. One that binds every agent becomes an order, not one agent's entry."""
    titles = {line.text[1:].strip() for line in lines if line.text.startswith("# ")}
    found = list[DistillCandidate]()
    for marked in marked_lines(lines):
        headings = [heading for heading in marked.line.headings if heading not in titles]
        text = _with_subject(marked.text, headings) if marked.mark is Mark.BARE_RULE else marked.text
        if not is_storable(text) or not _is_worth_keeping(marked, headings):
            continue
        topic = _topic_of(marked)
        # What this agent knows may be news to the others, for whom an order is.
        if not (topic and any(is_said_in(text, known.text) for known in memory)):
            found.append(DistillCandidate(text, topic, day, marked.line.source, trusted, evidence=(marked.text,)))
        if len(found) == _MAX_PER_DAY:
            break
    return found


def _topic_of(marked: MarkedLine) -> Topic | None:
    if _EVERY_AGENT.search(folded(marked.text)):
        return None
    return Topic.PREFERENCE if _PREFERENCE.search(folded(marked.line.text)) else Topic.DECISION


def _is_worth_keeping(marked: MarkedLine, headings: Sequence[str]) -> bool:
    words = folded(marked.text)
    if _NO_STATEMENT.search(marked.text) or _POINTER.search(words) or _TEMPORARY.search(words):
        return False
    return _decision_lasts(marked.text, headings) if marked.mark is Mark.DECISION else _rule_is_new(marked)


def _rule_is_new(marked: MarkedLine) -> bool:
    """Whether the note tells of it as news, and in enough words to be more than a slogan."""
    line = marked.line
    is_known = any(_KNOWN.search(folded(one)) for one in (*line.headings[-1:], *line.parents, line.text))
    return not is_known and len(terms(marked.text)) >= _MIN_RULE_TERMS


def _decision_lasts(text: str, headings: Sequence[str]) -> bool:
    """It must say so, and name what its heading is about. A short heading, such as "Notes", is about nothing."""
    words = DECIDED.sub("", folded(text))
    if len(text) > _MAX_DECISION_CHARS or _FIELD.search(text) or _PRONOUN.search(words) or _NEXT_STEP.search(words):
        return False
    topics = [one for one in headings if _names_a_subject(one)]
    names_topic = not topics or any(_mentions(words, topic) for topic in topics)
    return bool(_CHANGE.search(words) or (names_topic and _STANDING.search(words)))


def _names_a_subject(heading: str) -> bool:
    return len(heading.encode()) > _MAX_GENERAL_BYTES and not DECISIONS_HEADING.fullmatch(folded(heading))


def _mentions(text: str, subject: str) -> bool:
    return len(terms(text) & terms(subject)) > 1


def _with_subject(text: str, headings: Sequence[str]) -> str:
    """After its heading, unless it names that subject itself."""
    subject = re.sub(r"^\W+|\W+$", "", _DECORATION.sub("", plain("".join(headings[-1:]))))
    if not subject or LIST_LABEL.fullmatch(folded(subject)) or len(subject.encode()) > _MAX_SUBJECT_BYTES:
        return text
    is_named = _mentions(text, subject) or folded(subject) in folded(text)
    return text if is_named or _LOG_HEADING.search(folded(subject)) else f"{subject}: {text}"
