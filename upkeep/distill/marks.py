"""Finds the lines that a note itself marks as a lasting decision, rule or preference."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from knowledge.notes.lines import DayLine
from knowledge.notes.plain import plain
from relay.base import any_of
from relay.nlp.folding import folded
from upkeep.distill.notes import file_of, number_of

_BULLET = re.compile(r"(?:[-*+]|[0-9]+[.)]) +")
_HEADING = re.compile(r"#{1,6} ")

_DECISIONS = r"(?:key |关键|重要|今日)?(?:decisions?(?: made| today)?|decided|决[策定议])"
DECISIONS_HEADING = re.compile(rf"[\W\d]*{_DECISIONS}\W*")
_DECISION_LABEL = re.compile(r"(?i)\W*(?:(?:key|final|new|user) )?(?:decision|decided|[决決][策定])\s*[:：]\s*")
DECIDED = re.compile(r"(?:we )?decided (?:to|that) |(?:我们)?决定(?![了性])")

_ALWAYS = any_of(r"""
    \b(?:always|never|must|whenever|every|by_default|default_to)\b
    一律 必须 默认 统一[用走按] 不得 禁止 每次 永远 绝不 都要
""")
_LIMIT = r"\b(?:dont|only|should|unless|before|after)\b"
_FROM_NOW_ON = r"\b(?:from now on|going forward)\b"
# Said after "rule", these leave it in force. Any other word may not, as in "Rule dropped:".
_IN_FORCE = any_of("""
    added adopted agreed approved clarified established learned locked_in logged noted set tightened updated?
    going_forward from_now_on
""")
_HOLDS = rf"(?: {_IN_FORCE})?"
_RULE = re.compile(
    "|".join(
        [
            # "Billing rule: never …", but not "Rule 4: …", which cites a list, nor a quotation.
            rf'[^:\d]{{0,40}}?\b(?:rule|preference){_HOLDS}(?: (?:for|from|with)(?: [a-z]+){{1,2}})?: (?!["“])'
            rf".*(?:{_ALWAYS}|{_LIMIT})",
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
_KIND = r"(?:(?:standing|new|hard|durable|permanent|core|key|important|operational|practical|user) )?"
_CHINESE_RULE = r"(?:新|永久|重要|硬)?(?:[规規][则則]|[铁鐵]律)"
_BARE_RULE_LABEL = re.compile(rf"(?i)\W*(?:{_KIND}(?:rule|preference){_HOLDS}:|{_CHINESE_RULE}[:：]) *")
LIST_LABEL = re.compile(rf"[\W\d]*(?:{_KIND}(?:rule|preference)s?{_HOLDS}|{_CHINESE_RULE}|偏好|{_DECISIONS})\W*")

# In a heading, a label or an aside: what it describes is not in force, or is a stranger's.
_DISOWNED = re.compile(
    any_of(r"""
        \b(?:rejected|declined|refused|vetoed|denied|retired|removed|dropped|deleted|revoked|withdrawn|cancell?ed)\b
        \b(?:abandoned|scrapped|discarded|reverted|replaced|superseded|deprecated|obsolete|outdated|expired|archived?)\b
        \b(?:old|former|previous|no_longer|not_(?:yet|adopted|approved|agreed|in_force)|unapproved|unconfirmed)\b
        \b(?:drafts?|propos(?:ed|als?)|suggest(?:ed|ions?)|tentative|candidates?|ideas?|examples?|hypothetical)\b
        \b(?:phishing|spam|scam|fraud|suspicious|stranger|injection)\b ~~ ❌
        否决 拒绝 驳回 [作已]废 废[弃止除] 撤[销回] 取消 删除 移除 放弃 停用 弃用 过[期时] 失效 旧
        [未不](?:采纳|通过|批准|确认) 草[案稿] 提[案议] 建议 草拟 拟定
        待[定议确] 候选 示例 骗 钓鱼 垃圾邮件 可疑 陌生 原文
    """),
    re.A,
)
_LABEL_OR_ASIDE = re.compile(r"^[^:]*:|\([^()]*\)|\[[^\[\]]*\]|~~|^\W+")
_QUOTATION = re.compile(r"""`+[^`]+`+|"[^"]*"?|“[^”]*”?|「[^」]*」?|『[^』]*』?|(?<!\w)['‘].*?['’](?!\w)""")
_EXCEPTION = re.compile(r"\W*(?:(?:except\w*|unless|but|however)\b|除[了非外]|例外|但|不过)")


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
    for line in _standing_alone(lines):
        written = _without_bullet(line.text)
        # A mark inside a quotation is someone else's.
        text, unquoted = plain(written), plain(_QUOTATION.sub('""', written))
        words, decision = folded(unquoted), _DECISION_LABEL.match(text)
        is_listed = _BULLET.match(line.text) and DECISIONS_HEADING.fullmatch(folded("".join(line.headings[-1:])))
        if _RULE.match(words) or _PREFERS.match(unquoted):
            label = _BARE_RULE_LABEL.match(text) or decision
            marked = MarkedLine(line, text[label.end() if label else 0 :], Mark.BARE_RULE if label else Mark.RULE)
        elif decision or (is_listed and not line.parents and not words.startswith('"')) or DECIDED.match(words):
            marked = MarkedLine(line, text[decision.end() if decision else 0 :], Mark.DECISION)
        else:
            continue
        if not _is_disowned(line):
            yield marked


def _is_disowned(line: DayLine) -> bool:
    remarks = _LABEL_OR_ASIDE.findall(folded(line.text))
    return any(_DISOWNED.search(folded(one)) for one in (*line.headings, *line.parents, *remarks))


def _standing_alone(lines: Sequence[DayLine]) -> Iterator[DayLine]:
    """The lines whose meaning no line around them changes. Any parent but "Rules:" and its like may limit or quote."""
    is_led_in = False
    for above, line, below in zip([None, *lines], lines, [*lines[1:], None], strict=False):
        if not above or (file_of(above), above.headings) != (file_of(line), line.headings):
            is_led_in = False
        elif _is_lead_in(above) and above.text not in line.parents:
            # Nothing shows where its text ends, so that is the rest of the section.
            is_led_in = True
        is_prose = not (line.in_code or line.text.startswith(("#", "|", ">")))
        if is_led_in or not is_prose or not all(map(_is_list_label, line.parents)):
            continue
        if not (above and _continues(above, line)) and not (below and _qualifies(line, below)):
            yield line


def _without_bullet(text: str) -> str:
    return text[bullet.end() :] if (bullet := _BULLET.match(text)) else text


def _is_list_label(text: str) -> bool:
    return bool(LIST_LABEL.fullmatch(folded(plain(text))))


def _is_lead_in(line: DayLine) -> bool:
    return (
        line.text.rstrip("*_").endswith((":", "：")) and not line.text.startswith("#") and not _is_list_label(line.text)
    )


def _qualifies(line: DayLine, below: DayLine) -> bool:
    return line.text in below.parents or _continues(line, below) or bool(_EXCEPTION.match(folded(below.text)))


def _continues(line: DayLine, below: DayLine) -> bool:
    """Whether the two are one paragraph, so that either alone may say something else."""
    is_next = (file_of(below), number_of(below)) == (file_of(line), number_of(line) + 1)
    if not is_next or _BULLET.match(below.text) or any(map(_HEADING.match, (line.text, below.text))):
        return False
    return not _is_list_label(line.text)
