"""Recognises plain words that dismiss an item of the briefing, a rule, or the briefings themselves."""

from relay.base import any_of, compiled
from relay.commands.talk.clarity import LETTING_GO, is_remark, names_nothing
from relay.nlp.folding import folded

_SETTLED = r"\b(?:done|fixed|handled|resolved)\b|(?:处理|解决|搞定|修好|弄好)[好完过掉]?了|已(?:处理|解决)"
_NOT_SETTLED = any_of(r"""
    \? [吗没未] (?:别|不要|不能)忽略 \b(?:not|isnt|wasnt|when|until)\b ^(?:is|was|has|get)\b
    (?:dont|never)_(?:ignore|skip|drop|dismiss|forget|leave|let|stop)
""")
_ITEM = r"(?<![a-z0-9])n ?([0-9]{1,9})(?![a-z0-9])"
_NO_BRIEFINGS = any_of(r"""
    (?:please_)?(?:stop|no_more|dont)(?:_send(?:ing)?)?(?:_me)?(?:_the)?(?:_daily)?_briefings?(?:_anymore)?
    (?:以后)?(?:别|不要|不用)再?(?:给我)?(?:发|推送?)简报了? 简报(?:别|不要|不用)再?发了
""")
_NO_RULE = any_of(r"""
    (?:delete|remove|drop|scrap|cancel|删[掉除]|取消|去掉)_?r([0-9]+) r([0-9]+)_?(?:不要|不用|删掉?|作废|不算)[了吧]*
""")


def dismissed_items(words: str) -> list[str]:
    """The briefing's items that the words dismiss, if they say nothing else."""
    plain = folded(words)
    rest = compiled(_ITEM).sub("it", plain)
    lets_go = compiled(LETTING_GO).search(rest) or compiled(_SETTLED).search(rest) or is_remark(rest)
    if lets_go and not compiled(_NOT_SETTLED).search(rest) and names_nothing(rest):
        return [f"N{number}" for number in compiled(_ITEM).findall(plain)]
    return []


def dismissed_rule(words: str) -> str:
    """The id in "R3 不要了" or "delete R3"."""
    found = compiled(rf"{_NO_RULE}\W*").fullmatch(folded(words))
    return f"R{found[1] or found[2]}" if found else ""


def stops_briefings(words: str) -> bool:
    return bool(compiled(rf"{_NO_BRIEFINGS}\W*").fullmatch(folded(words)))
