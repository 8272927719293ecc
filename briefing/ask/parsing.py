"""Reads answers to the briefing's items, such as "N1 Friday", as people type them."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from itertools import takewhile

from relay.base import any_of, compiled, half_width
from relay.nlp.folding import folded

# Not n8n, N1.5, N1-3 or N1's.
_ID = r"(?<![A-Za-z0-9])#?[Nn] ?([0-9]{1,9})(?![0-9a-z_'’]|[A-Z](?![a-z])|[./-][0-9])"
_ITEM = re.compile(_ID)
_OPENING = re.compile(rf"[\s\u200b\ufeff]*(?:(?i:re):?\s*|关于|關於|回复|回覆)?(?={_ID})")
_AND = r"(?:\s*(?:[,、&+和跟]|(?i:and)\b)?\s*)"
_ITEMS = re.compile(rf"{_ID}(?:{_AND}{_ID})*")
_AFTER_ITEMS = re.compile(r"\s*(?:[:,、。)】]|[.–—-]+(?=\s)|[–—]+|=>?|->)?\s*")
_BEFORE_ITEMS = re.compile(r"(?:[\s,;。、]|(?<![A-Za-z])(?i:and)(?=\s))*$")
_PAUSE = re.compile(r"[\n,;.!?。、]\s*(?:(?i:and)\s+)?$")
# Only words that can mean nothing else. "No need" and "skip it" may be the decision that the agent waits for.
_DISMISSAL = any_of(r"""
    (?:ignore|dismiss|forget(?:_about)?|dont_(?:worry|bother)_about)(?:_(?:it|this|that)(?:_one)?)?
    leave_it_alone never_?mind (?:dont_remind|stop_reminding)_me(?:_(?:about|of)_it)?(?:_again|_anymore)?
    (?:别|不用|不要|不必|甭|不)再?(?:管|理|提醒)[它我]? 忽略[它掉]? 算了
""")
_POLITELY = r"(?:\b(?:ok|please|just|thanks)\b|[好这那]个?|[的就都也了吧啦请]|谢谢|\W)*"
_FINISHED = any_of(r"""
    (?:(?:is|its|are)_)?(?:already_|just_)?(?:done|fixed|handled|resolved)
    [都也]?(?:已经?)?(?:处理|解决|搞定)[好完过]了 (?:[都也]?已经?)?(?:处理|解决|搞定)了 已(?:处理|解决)了?
""")
# With 请, 就 or 吧, "处理了" is an order to act.
_AS_NEWS = r"(?:\b(?:ok|thanks)\b|好的?|[这那]个|啦|谢谢|\W)*"


@dataclass(frozen=True)
class ItemAnswer:
    number: int
    words: str

    @property
    def dismisses(self) -> bool:
        dismissal = compiled(f"{_POLITELY}(?:{_DISMISSAL}){_POLITELY}|{_AS_NEWS}(?:{_FINISHED}){_AS_NEWS}")
        plain = folded(self.words)
        return len(plain) < 80 and "?" not in plain and bool(dismissal.fullmatch(plain))


def item_ids_in(text: str) -> list[int]:
    return [int(number) for number in _ITEM.findall(half_width(text))]


def opening_item(text: str, *, may_be_spaced: bool = True) -> int | None:
    plain = half_width(text)
    opening = _OPENING.match(plain)
    item = _ITEM.match(plain, opening.end()) if opening else None
    return int(item[1]) if item and (may_be_spaced or " " not in item[0]) else None


def answers_in(text: str, is_item: Callable[[int], bool], mistyped: Container[int] = ()) -> list[ItemAnswer]:
    """Nothing unless the text opens with an item. Items that are named together share their words.

    `mistyped` are numbers of no item that open an answer all the same, so that the owner is told.
    """
    plain = half_width(text)
    if not (opening := _OPENING.match(plain)):
        return []
    first, *later = (list(_ITEM.finditer(plain, *run.span())) for run in _ITEMS.finditer(plain, opening.end()))

    def is_named(item: re.Match[str], also: Container[int] = ()) -> bool:
        is_written_so = " " not in item[0] or " " in first[0][0]
        return is_written_so and (is_item(int(item[1])) or int(item[1]) in also)

    heads = [[first[0], *takewhile(is_named, first[1:])]]
    for item, *others in later:
        head = [item, *takewhile(is_named, others)]
        before, after = plain[heads[-1][-1].end() : item.start()], plain[head[-1].end() :]
        if is_named(item, mistyped) and _opens_an_answer(before, after):
            heads.append(head)
    words: dict[int, list[str]] = {}
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        end = following[0].start() if following else len(plain)
        start = end - len(_AFTER_ITEMS.sub("", plain[head[-1].end() : end], count=1))
        if following and (pause := _BEFORE_ITEMS.search(plain, max(start, end - 20), end)):
            end = pause.start()
        for item in head:
            words.setdefault(int(item[1]), []).append(text[start:end].strip())
    return [ItemAnswer(number, "\n".join(dict.fromkeys(said))) for number, said in words.items()]


def _opens_an_answer(before: str, after: str) -> bool:
    """Only after punctuation: "hold till N2 is done" is one sentence, and no answer to N2."""
    return bool(any(map(str.isalnum, before)) and after.strip(" \n.。!?") and _PAUSE.search(before[-20:]))
