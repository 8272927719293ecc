"""Reads answers to the briefing's items, such as "N1 Friday", as people type them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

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
# "After N2 is done" is about N2, and is no answer to it.
_LINKS_TO_NEXT = re.compile(
    r"(?i)(?:\b(?:after|before|as|like|with|than|to|for|of|on|until|once|when|if|unless|see)|[等跟和同与與像比把在照按见])\s*$"
)
_MAX_UNPUNCTUATED_WORDS = 4
# Only words that can mean nothing else. "No need" and "skip it" may be the decision that the agent waits for.
_DISMISSAL = any_of(r"""
    (?:ignore|dismiss|forget(?:_about)?|dont_(?:worry|bother)_about)(?:_(?:it|this|that)(?:_one)?)?
    leave_it_alone never_?mind (?:dont_remind|stop_reminding)_me(?:_(?:about|of)_it)?(?:_again|_anymore)?
    (?:(?:is|its|are)_)?(?:already_)?(?:done|fixed|handled|resolved)
    (?:别|不用|不要|不必|甭|不)再?(?:管|理|提醒)[它我]? 忽略[它掉]? 算了
    (?:已经?)?(?:处理|解决|搞定)[好完过]?了 已(?:处理|解决)
""")
_POLITELY = r"(?:\b(?:ok|please|just|thanks)\b|[好这那]个?|[的就都也了吧啦请]|谢谢|\W)*"


@dataclass(frozen=True)
class ItemAnswer:
    number: int
    words: str

    @property
    def dismisses(self) -> bool:
        dismissal = compiled(f"{_POLITELY}(?:{_DISMISSAL}){_POLITELY}")
        plain = folded(self.words)
        return len(plain) < 80 and "?" not in plain and bool(dismissal.fullmatch(plain))


def item_ids_in(text: str) -> list[int]:
    return [int(number) for number in _ITEM.findall(half_width(text))]


def opening_item(text: str) -> int | None:
    opening = _OPENING.match(half_width(text))
    return int(opening[1]) if opening else None


def answers_in(text: str, is_item: Callable[[int], bool]) -> list[ItemAnswer]:
    """Nothing unless the text opens with an item. Items that are named together share their words."""
    plain = half_width(text)
    if not (opening := _OPENING.match(plain)):
        return []
    first, *later = _ITEMS.finditer(plain, opening.end())
    heads = [first]
    for head in later:
        before, after = plain[heads[-1].end() : head.start()], plain[head.end() :]
        if all(map(is_item, item_ids_in(head[0]))) and _opens_an_answer(before, after):
            heads.append(head)
    words: dict[int, list[str]] = {}
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        end = following.start() if following else len(plain)
        start = end - len(_AFTER_ITEMS.sub("", plain[head.end() : end], count=1))
        if following and (pause := _BEFORE_ITEMS.search(plain, max(start, end - 20), end)):
            end = pause.start()
        for number in item_ids_in(head[0]):
            words.setdefault(number, []).append(text[start:end].strip())
    return [ItemAnswer(number, "\n".join(dict.fromkeys(said))) for number, said in words.items()]


def _opens_an_answer(before: str, after: str) -> bool:
    """In doubt it does not, and the words stay whole with the item before."""
    if not (any(map(str.isalnum, before)) and after.strip(" \n.。!?")):
        return False
    if _PAUSE.search(before[-20:]) or after.lstrip().startswith(":"):
        return True
    # Two Chinese characters count as a word.
    is_short = len(re.findall(r"[A-Za-z0-9'’]+|[^\W\x00-\x7f]{1,2}", before)) <= _MAX_UNPUNCTUATED_WORDS
    return is_short and not _LINKS_TO_NEXT.search(before)
