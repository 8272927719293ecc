"""Tells a clear correction from a remark, and from one that needs words it does not have."""

import re

from relay.base import any_of, compiled
from relay.nlp.corrections.classifier import Classification, classify, depends_on_context
from relay.nlp.folding import folded
from relay.nlp.markers import CHINESE_COMPLAINT, CHINESE_FUTURE, ENGLISH_COMPLAINT, ENGLISH_FUTURE

MAX_READ_CHARS = 4_000
STANDING = any_of(rf"""
    \b(?:always|never(?!_mind)|every|whenever|{ENGLISH_FUTURE}|{ENGLISH_COMPLAINT})\b
    {CHINESE_FUTURE} {CHINESE_COMPLAINT} 一律 永远 每 禁止 严禁
""")
LETTING_GO = any_of(r"""
    \b(?:leave|let)\b.{0,40}\b(?:alone|be$|go$|as_(?:it_)?is)\b
    \b(?:dont|no_need_to|stop)_(?:worry|bother|care)\w*
    \b(?:stop|quit|dont)_(?:remind|nag|bug|ping|pester)\w*_me_(?:about|of)\b \b(?:its|thats)_(?:fine|ok|okay)\W*$
    \bnever_mind \b(?:ignore|skip|drop|dismiss|forget(?:_about)?|leave)(?=\W*$|_(?:it|that|this)\b(?!_out))
    (?:别|不用|不要|不必|甭)再?去?(?:管(?!理)|理(?![解由])|.?[操担挂费]心|在意|纠结)
    (?<![计预结核])算了 随[它他她] 忽略(?=\W*$|[它这那i])
""")
# What an owner may say of the bot's own messages. With no subject besides, an agent can do nothing with it.
_ABOUT_OUR_TALK = any_of(r"""
    \b(?:remind|nag|ping|bug|bother|pester|spam|notif|messag|ask|tell|talk|repl|answer|respond|mention|rais|bring)\w*
    \b(?:need|alone|now|one|go(?:ing)?|much|many|so|quiet|shut|already|thanks|fine|okay|done|fixed|handled|resolved)\b
    提醒 通知 打扰 [催烦吵提念] (?<!反)问 回复? 消息 唠叨 [它他她事啦嘛] 已经? 处理 解决 搞定 修?好 知道 谢谢 老是 一直
""")
_ONE_THING = any_of(r"""
    ^(?:please_|just_)*(?:dont_|stop_)?(?!keep|make)\w+_(?:\w+_)?(?:it|that|them|him|her)(?:_\w+)?\W*$
    ^(?:no|dont)_\w+\W*(?:yet|now)\b \bfor_now\b ^(?:别|不要|不用)(?:[^用]|.{1,2}[它他她])[了吧啊]*\W*$
    ^不[用必](?:.{1,8}了|.{1,2})\W*$ ^(?:stop_the|no_need)\b
    ^(?:please_)?(?:dont_(?!use)\w+|drop)_(?:the_\w*[^\Ws]|anything|for_me)\W*$ ^别[乱瞎]动 ^(?:keep_quiet|保持现状)
    ^.{1,10}(?:就|先)?(?:别|不用|不要).{1,2}了\W*$
    \b(?:be|get)_(?:so_)?(?:silly|sorry|mad|upset|stupid|ridiculous|rude)\b ^(?:你)?别(?:这么|那么)
""")
_ASSENT = r"^(?:(?:ok(?:ay)?|no|yes|thanks|please|just|fine)\b|好的?|行|嗯|谢谢|请|你|\W)*"
_OF_THE_TASK = any_of(r"""
    (?:results?|details?|outcomes?|updates?|warnings?|alerts?|reminders?|notifications?|questions?)
    结果 细节 详情 过程 进[度展] 原因 情况
""")
# A ban with only a verb, or whose object is the speaker or a part of the task in hand.
_BARE_BAN = (
    r"(?:dont|stop|quit|(?:you )?dont (?:need|have) to) (?:keep )?(?!us(?:e|ing) )\w+"
    r"(?: (?:up|on|in|out|off|back|over|around|to|for|with|about|at|me|us))*"
    rf"(?:(?<= me| us) (?:about |with )?the \w+|(?: the| any)? {_OF_THE_TASK})?"
    r"(?: (?:to me|further|again|anymore|so much|yourself|please|thanks))*"
    rf"|no more (?:{_OF_THE_TASK}|\w+ing)"
    r"|(?:别|不要|不用|不必|不需要|无需|甭)(?:再|继续|一直|老是?|去)*(?:[给跟和向对替帮往][我上]们?)?"
    rf"(?!用|废话|啰嗦)\w{{1,2}}(?:给?我们?)?{_OF_THE_TASK}?(?:给我)?[了啦吧啊哈]*"
    # "You need not" excuses from something that is under way.
    r"|(?:不用|不必|不需要|无需|甭)(?:再|[给跟和向替帮]我|\w\w?我)\w{1,6}"
)
_THIS = (
    r"(?:this|these|those|that(?=_\w+\W*$|_(?:kind|sort)|\W*$))\b"
    r"(?!_(?:repo|project|team|group|channel|chat|server|week|month|is|are)\b)"
)
_POINTING = any_of(rf"""
    (?:^|(?<=[用发写做成像按照要是现加别再后放选有,]))[这那](?:种|样|类|张|(?<=..)个(?!项目|仓库|群|月|星期|啥))
    如[图上] (?:截图|[这那上]张?图片?)[里中上] 图[里中]的?[这那]
    \b(?:use|using|like|in|with|add|put|make|do|send|post|write|follow|avoid|no|more|want)_{_THIS}
    \b(?:the|this)_(?:attached|screenshot|picture|photo)\b \bas_(?:shown|pictured|above)\b
""")
_PAUSE = r"(?:\s*[,，!！。]+|\.+(?=\s)|\s+-\s|\s*[–—]+)\s*"
_ORDER = r"(?:always|never|no|not|don['’]?t|do\snot|stop|use|please)\b"
_SUBJECT_AND_VERB = rf"(?:(?!(?:and|or)\b)[\w@-]+[,:]?\s+){{1,4}}(?:{_ORDER}|(?:should|must|is|are)\b)"
# A "no" that answers an earlier message. Unless a whole order follows, it may be part of the rule: "No. Emoji. Ever.",
# "Wrong, old or vague numbers…", "错了，一定要告诉我".
_OPENING_NO = r"(?i)^\s*" + any_of(rf"""
    (?:(?:no(?:\s+no)*|nope|nah|wrong){_PAUSE})+(?={_ORDER}|{ENGLISH_FUTURE}|{CHINESE_FUTURE})
    (?:(?:no(?:\s+no)*|nope|nah)\s*,\s*)+(?={_SUBJECT_AND_VERB})
    (?:不\s*[,，]\s*|(?:不[对對是])+{_PAUSE}|(?:不[对對])+\s+)++(?![就则則也]|的[话話])
    (?:(?:不[对對]|[错錯]了)+(?:{_PAUSE}|\s+))+(?={CHINESE_FUTURE})
""")
_SPELT_OUT = r"""[:"“「`]\s*\S"""
_DESCRIBED = (
    r"[这這那][种種类類]的?(?=\w{4})|[这這那][样樣]的(?=\w{4})"
    r"|(?i:\b(?:this|that|these) (?:(?:kind|sort) of )?(?=\w+-\w+-\w+))"
)
_COMPLAINT_THEN_ORDER = (
    r"(?P<subject>[^，,。？?你]{2,20}?)(?:怎[么麼]|[为為]什[么麼]|[为為]啥|咋)(?:又|[还還]|老|[总總]|才|只)[^？?！!，,。]*[？?！!，,。]+\s*"
    r"(?P<order>(?:要|得|[应應][该該]|必[须須]|至少|最多|不能|不要)[^？?]+)",
    r"(?i)why (?:is|are|was|were) (?P<subject>.{3,40}? )(?:only|still|so|always|again|in|not|just)\b[^?]*\?+\s*"
    r"(?:it|they) (?P<order>(?:should|must|needs?|ha(?:s|ve) to)\b[^?]+)",
)


def reads_as_a_rule(words: str) -> bool:
    return classify(words[:MAX_READ_CHARS], addressed=True) is Classification.CORRECTION


def without_opening_no(words: str) -> str:
    """Leaves out the "no," of "no, always cite sources", which means nothing to an agent that reads the rule."""
    return compiled(_OPENING_NO).sub("", words) or words


def is_clear(words: str, *, has_an_end: bool = False) -> bool:
    """Whether the words are a correction that every agent could follow as they are."""
    if not reads_as_a_rule(words) or (not has_an_end and _is_a_bare_ban(words)):
        return False
    return not (is_remark(words) or points_elsewhere(words) or may_be_one_off(words))


def _is_a_bare_ban(words: str) -> bool:
    """Unless it says "never" or the like, "don't escalate" is about whatever is going on."""
    plain = folded(words[:MAX_READ_CHARS])
    if compiled(STANDING).search(plain):
        return False
    clauses = [re.sub(r"\W+$", "", one) for one in re.split(r"[,;。.!]", plain) if reads_as_a_rule(one)]
    return bool(clauses) and all(compiled(f"{_ASSENT}(?:{_BARE_BAN})").fullmatch(one) for one in clauses)


def is_remark(words: str) -> bool:
    """Whether the words wave something away, as "leave it alone" and "别提醒我了" do."""
    plain = folded(words[:MAX_READ_CHARS]).rstrip(" .!。")
    if compiled(LETTING_GO).search(plain) and not compiled(STANDING).search(plain):
        return len(re.findall(r"[,;。]\s*\w", plain)) < 2 and not _has_another_order(plain)
    about_us = compiled(_ABOUT_OUR_TALK).search(plain) and re.search(r"\b(?:dont|stop|no|quit)\b|[别不]", plain)
    is_conditional = re.search(
        r"\b(?:before|after|without|unless|on|at|\d+\w*)\b|[前后就点先]", plain.replace("以后", "")
    )
    return bool(about_us and not is_conditional) and names_nothing(plain)


def _has_another_order(plain: str) -> bool:
    return any(reads_as_a_rule(one) and not compiled(LETTING_GO).search(one) for one in re.split("[,;。.]", plain))


def names_nothing(words: str) -> bool:
    return depends_on_context(compiled(_ABOUT_OUR_TALK).sub(" ", compiled(LETTING_GO).sub(" ", folded(words))))


def may_be_one_off(words: str) -> bool:
    plain = folded(words[:MAX_READ_CHARS])
    return bool(compiled(_ONE_THING).search(plain)) and not compiled(STANDING).search(plain)


def points_elsewhere(words: str) -> bool:
    """Whether the words lean on a picture or on another message."""
    plain = folded(words[:MAX_READ_CHARS])
    return depends_on_context(plain) or bool(
        compiled(_POINTING).search(plain) and not compiled(_SPELT_OUT).search(plain)
    )


def reworded(words: str) -> str:
    """A rule made by leaving out some of the words: "这种" before a description, or a complaint before an order."""
    for pattern in _COMPLAINT_THEN_ORDER:
        if found := compiled(pattern).fullmatch(words.strip()):
            return found["subject"] + found["order"]
    shorter = compiled(_DESCRIBED).sub("", words)
    return shorter if shorter != words and is_clear(shorter) else ""
