"""Separates a sentence that gives several rules. One rule too few harms nothing, so in doubt it stays whole."""

import re
from itertools import pairwise

from relay.base import any_of, compiled
from relay.commands.talk.clarity import STANDING, is_clear
from relay.nlp.folding import folded
from relay.nlp.lists import only_announces, separate_rules
from relay.nlp.similarity import terms

_MAX_CHARS = 600
_ALSO = r"(?:[还還]有|另外|此外|再就是|(?:oh,? )?(?:and also|also|and|plus)\b)[，,\s]*"
_BOUNDARY = (
    rf"(?i)(?:[，；。！\n]|[,;!](?!\d)|\.(?=\s))\s*(?P<also>{_ALSO})?"
    r"| (?P<joined>and (?:also )?)(?=always|never|don['’]?t|do not)"
)
_ENCLOSED = r"""["“「『`(（:：?？]"""
_WRITING = "(?:reports?|e?mails?|posts?|articles?|messages?|drafts?|docs?|summaries|newsletters?)"
_SETTING = any_of(r"""
    \b(?:when(?:ever)?|if|unless|while|except|only|until|today|tomorrow|this|next_week)\b
    \b(?:in|on|for|to|with)_(?:the|our|my|all|an?|any|(?:\w+_)?\w+s)\b
    如果 要是 除非 否则 不然 [今明]天 [这本下]个?[周月]
""")
# These stand before what they govern, so they matter only where more follows.
_OPENING_SETTING = any_of(rf"""
    \b(?:before|after|{_WRITING})\b [日周月]报 报告 文案 文章 邮件 推文 合同
    ^(?:[你我]|(?:you|i|we)\b) 代码 的 时 [^以今往]后 前 [给对跟在][^我] 里
""")
_REFERS_BACK = (
    r"\b(?:it|them|they|their|its|instead|then|otherwise|just|but)\b|[它其]|^(?:[就也再才但而只]|然后|改|换|直接)"
)
_BAN = r"\b(?:dont|never|no|stop|avoid)\b|别|不要|不许|禁止"


def separate_corrections(text: str) -> list[str]:
    """A list's items, or the parts of a sentence if each is a rule alone and no condition covers another."""
    if (items := separate_rules(text)) != [text] or len(text) > _MAX_CHARS or compiled(_ENCLOSED).search(text):
        return items
    parts, added, at = list[str](), list[bool](), 0
    is_added = False
    for boundary in compiled(_BOUNDARY).finditer(f"{text.rstrip()}\n"):
        part = text[at : boundary.start()].strip()
        if part and not only_announces(part):  # "From now on," stays with what follows.
            parts.append(part)
            added.append(is_added)
            at, is_added = boundary.end(), bool(boundary["also"] or boundary["joined"])
    if len(parts) < 2 or text[at:].strip(" .。") or not all(map(is_clear, parts)):
        return items
    plain = list(map(folded, parts))
    # With nothing to mark them as a list, later clauses usually go on about the first.
    is_a_list = (
        added[-1]
        or all(map(compiled(STANDING).search, plain))
        or all(compiled(rf"(?:{STANDING}|\W|都|please)*(?:{_BAN})").match(one) for one in plain)
        or (len(parts) > 2 and not re.search("[，,]", "".join(text.rsplit(parts[0], 1)[1:])))
    )
    tied = (_are_tied(*pair, is_added=marked) for pair, marked in zip(pairwise(plain), added[1:], strict=True))
    return items if not is_a_list or any(tied) or any(map(compiled(_SETTING).search, plain)) else parts


def _are_tied(first: str, second: str, *, is_added: bool) -> bool:
    """In "别用表格，用列表", the second says what to do instead."""
    is_alternative = not is_added and re.search(_BAN, first) and re.match(r"use\b|要?用", second)
    shares_a_subject = terms(first) & terms(second)
    leans = compiled(_OPENING_SETTING).search(first) or compiled(_REFERS_BACK).search(second)
    return bool(is_alternative or shares_a_subject or leans)
