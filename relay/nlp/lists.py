"""Separates a list of several rules into one rule for each item."""

import re
from itertools import pairwise

from relay.base import any_of, compiled
from relay.nlp.clauses import MAX_CLAUSE_CHARS
from relay.nlp.folding import folded
from relay.nlp.markers import CHINESE_COMPLAINT, CHINESE_FUTURE, ENGLISH_COMPLAINT, ENGLISH_FUTURE
from relay.nlp.script import HAN

_NUMERALS = "一二三四五六七八九十"
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
_BULLET = rf"(?m)^(?P<indent>[^\S\n]*)(?:[-*+–—](?:[^\S\n]|(?=[{HAN}]))|[•·●▪・－＊])"
_INLINE_BULLET = "[•●]"
_NUMBER = (
    rf"[(（](?P<bracketed>\d{{1,2}}|[{_NUMERALS}])[)）]|(?P<circled>[{_CIRCLED}])"
    rf"|(?<![^\s:：;；,，.。!！{HAN}])(?P<plain>\d{{1,2}}|[{_NUMERALS}](?=、))(?:[.．](?!\d)|[、)）])"
)
_ANNOUNCING = any_of(rf"""
        {ENGLISH_FUTURE} {ENGLISH_COMPLAINT} {CHINESE_FUTURE} {CHINESE_COMPLAINT}
        \b(?:a|an|the|some|few|couple|of|several|two|three|four|five|more|new|my|our|these|those|following|here|heres)\b
        \b(?:rule|thing|note|point|reminder|correction|guideline|instruction|request|preference|change|item)s?\b
        \b(?:please|remember|keep|in|mind|to|follow|for|you|all|everyone|team|are|is|ok|okay|so|also|and|hey|quick)\b
        \b(?:important|feedback|general|ground|house|standing|always|i|want|need|have|listen|up|do|this|fyi|again)\b
        注意 事项 记住 记好 记一下 牢记 遵守 执行 规[则矩定范] 要求 提醒 强调 补充 以下 如下 下面 大家 各位 所有人 麻烦
        一下 需要 务必 还有 另外 事情? [\d{_NUMERALS}两几点条个件些这请你们我的了要都有新说再提定立] \W
    """)
_SIGN_OFF = r"(?:thanks|thank you|thx|please|ok|got it|谢谢|辛苦了?|记住了?吗?|\W)*"


def separate_rules(text: str) -> list[str]:
    """One rule for each item of a list. Anything else, and a list whose items need its lead-in, is one rule."""
    # A list inside a list belongs to the item above it, so the kind that starts first is the outer one.
    marks = min(_bullets(text), _numbers(text), key=lambda marks: marks[0].start() if marks else len(text))
    if len(marks) < 2 or not only_announces(text[: marks[0].start()]):
        return [text]
    items = [text[mark.end() : following.start()] for mark, following in pairwise(marks)]
    last, *closing = re.split(r"\n(?=\S)", text[marks[-1].end() :].rstrip(), maxsplit=1)
    # Words after the list may qualify all of it.
    if closing and not compiled(_SIGN_OFF).fullmatch(folded(closing[0])):
        return [text]
    rules = [item.strip().rstrip(";；,，、").rstrip() for item in (*items, last)]
    return [rule for rule in rules if rule] or [text]


def only_announces(lead_in: str) -> bool:
    return len(lead_in) <= MAX_CLAUSE_CHARS and not compiled(_ANNOUNCING).sub("", folded(lead_in))


def _bullets(text: str) -> list[re.Match[str]]:
    marks = list(compiled(_BULLET).finditer(text))
    outer = [mark for mark in marks if len(mark["indent"]) <= len(marks[0]["indent"])]
    return outer if "\n" in text.strip() else list(compiled(_INLINE_BULLET).finditer(text))


def _numbers(text: str) -> list[re.Match[str]]:
    """Marks of one style that count up from one; any other number is part of an item."""
    marks: list[re.Match[str]] = []
    for mark in compiled(_NUMBER).finditer(text):
        number = len(marks) + 1
        # 一、二线城市 and 1、2月 are ranges.
        is_range = mark[0].endswith("、") and text.startswith(_range_endings(mark[0][:-1], number), mark.end())
        if _value(mark) == number and not is_range and (not marks or mark.lastgroup == marks[0].lastgroup):
            marks.append(mark)
    return marks if len(marks) > 1 else []


def _range_endings(written: str, number: int) -> tuple[str, ...]:
    following = str(number + 1) if written.isdecimal() else _NUMERALS[number : number + 1]
    return tuple(following + unit for unit in "线線月号號级級类類楼樓期季" if following)


def _value(mark: re.Match[str]) -> int:
    number = mark["bracketed"] or mark["circled"] or mark["plain"]
    return int(number) if number.isdecimal() else max(_NUMERALS.find(number), _CIRCLED.find(number)) + 1
