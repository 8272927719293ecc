"""Takes off a clause the words that say where and when it holds, and those that are only manners."""

import re
from dataclasses import dataclass, field

from relay.base import any_of, compiled
from relay.nlp.script import has_chinese
from relay.rules.checks.plain.vocabulary import names_in, several
from relay.rules.checks.prose import fold

_OPENING_MANNERS = any_of(r"""
    (?:please|pls|plz|kindly|and|also|additionally|so|just|hey|ok|okay|always|remember(?:_to)?)\b from_(?:now|here)_on\b
    (?:going_forward|in_(?:the_)?future|next_time|(?:make|be)_sure(?:_that|_to)?|ensure(?:_that)?|for_the_last_time)\b
    (?:(?:can|could|would|will)_you|i(?:_want|_need|'d_like|_would_like)_you_to|i_told_you(?:_to)?|you|rule|note|important)\b
    (?:must|should|shall|(?:needs?|ha(?:ve|s))_to|explicitly|seriously)\b [-*•]_ [0-9]\.?$
    (?:the_(?:assistant|agent)|(?:is|are)_required_to|(?:can|could)_u|ugh|(?:from|starting)_today(?:_on)?)\b
    即日起 所以 拜托 求你了 均 须 也?得(?=[用回说有带])
    请你?(?!勿) 请 麻烦你? 以后 今后 往后 下次 从(?:现在|今天)(?:开始|起)
    从今[以往]后 记住 记得 注意 你们?(?!的) 您(?!的) 都 也 还有 另外 同时
    一律 一定 务必 必须 千万 绝对 永远 始终 总是 一直 统一 每次 确保 保证 需要? 要(?!不要)求? 应[该当]? 能不能 任何时候
""")
_CLOSING_MANNERS = any_of(r"""
    \b(?:please|pls|thanks|thank_you|ever|again|any_?more|at_all(?:_times)?|always|from_now_on|going_forward|whatsoever)
    \b(?:in_(?:the_)?future|anywhere|everywhere|every_time|either|(?:ok|okay)\?|under_any_circumstances|no_matter_what)
    \b(?:regardless_of|no_matter)_(?:the|my|what)_language(?:_i_(?:use|write_in))?
    \b(?:thx|for_good|as_of_now|from_here_on(?:_out)?)
    [了啦啊吧哦呀哈] 谢谢 [好行]吗\?? 就[好行] 即可
""")
_REQUEST = r"(?:please )?(?:can|could|would|will) you |能不能"
_EVERY_TIME = (
    r"\b(?:always|every|each|all (?:your )?(?:replies|messages)|must)\b|每[次条个]|都|必须|一律|总是|始终|务必|一定"
)

_WHOSE = "(?:your|ur|the assistant's|its|the|our|my)"
_WHICH = rf"(?:(?:all|any|each|every)(?: one)?(?: of)? |one |a single )?(?:{_WHOSE} )?(?:entire |whole |full )?"
_REPLY = r"(?:repl(?:y|ies)|responses?|answers?|messages?|outputs?|writing|chats?)(?: to me)?"
_WHICH_ZH = r"(?:[你您]的?|给我的)?(?:所有的?|全部的?|任何|整[个条篇]|单条|每一?[次条个])?"
_PLACES = {
    "private": r"(?:private|direct) (?:chat|message)s?|private|dms?|私[聊信]",
    "group": r"group(?: chat| message)?s?|群[聊组]?",
    "cron": r"(?:cron|scheduled) (?:job|task|run|message)s?|定时任务",
    "published": (
        r"(?:any|every)thing (?:that )?(?:we|you|i) (?:publish|post)|(?:any|every)thing (?:published|public)"
        r"|what (?:we|you) (?:publish|post)|(?:published|public) "
        r"(?:content|posts?)|(?:social(?: media)? )?posts?|tweets?"
        r"|(?:对外|公开)(?:发布|发表)?的?(?:内容|文案)|(?:对外|公开)发布|发布的内容|推文|帖子"
    ),
    "telegram": "telegram|电报",
    "discord": "discord",
    "feishu": "feishu|lark|飞书",
    "whatsapp": "whatsapp",
    "slack": "slack",
}
_PLACE = f"(?:{'|'.join(_PLACES.values())})"
_DOCUMENT = any_of(r"""
    (?:(?:customer|client|work|daily|weekly|status|blog)_)?(?:e-?mail|report|update|newsletter|briefing|article|post)s?
    summar(?:y|ies) (?:给客户的|客户)?(?:邮件|日报|周报|报告|简报|摘要|总结|文章|文案)
""")
_EN_PLACES = several(rf"(?:in |on )?(?:an? )?{_WHICH}{_PLACE}(?: {_REPLY})?")
_VERB = (
    r"(?:keep|make|limit|cap|restrict|write|wrap|format|end|finish"
    r"|close|conclude|start|begin|open|sign(?: off)?|prefix|give|put|i want)"
)
_ADVERBIAL = (
    rf"\b(?:(?:in|on|for|throughout|within|from|(?:to|of)(?= your| every| each| all| the)) (?:an? )?{_WHICH}{_REPLY}"
    r"|(?:with|to|at)(?<!check with)(?<!confirm with) me"
    r"|(?:in|of|from) (?:any|every)thing you (?:write|say|send)(?: me)?"
    rf"|(?P<place>(?:in|on|for) {_EN_PLACES})|(?P<document>(?:in|for) (?:an? )?{_WHICH}{_DOCUMENT}))\b"
)
_SUBJECT = (
    rf"^(?:(?:never|do not|don'?t|no(?= (?:replies|messages|answers) (?:longer|over))) )?(?:{_VERB} )?"
    rf"(?P<cut>(?:your|the|each|every|all|any|an?|entire) {_WHICH}{_REPLY}|replies|responses?"
    r"|(?:output|reply|answer)(?= length| language| format)"
    rf"|answers|messages|(?!post |tweet |e-?mail |report |update |group )(?:(?P<place>{_WHICH}{_PLACE}(?: {_REPLY})?)"
    rf"|(?P<document>{_WHICH}{_DOCUMENT})))(?= (?!me\b|to me\b)|$)"
)
_THEN = r"(?=[不别禁严要用都一必请只最少字控以]|$)"
_ADVERBIAL_ZH = (
    rf"(?P<place>[在到往]?{_WHICH_ZH}{several(_PLACE)}"
    rf"(?:[里中上内]面?(?:的(?=回复|消息))?|的?(?=回复|消息)|{_THEN}(?<![a-z])"
    rf"|(?=[不别禁严要用都一必请只])))|^(?P<document>在?{_WHICH_ZH}{_DOCUMENT}(?:[里中]面?|{_THEN}))"
    rf"|[在将把]?{_WHICH_ZH}(?:回复我?|回答我?|答复|答案|响应|消息|输出|全文|全程)"
    r"(?!链接|列表|标题)(?:内容)?(?:[里中]面?|的时候|时(?!间)|的(?=[开结末最字长]))?"
    r"|[跟和对给与]我(?:说话|聊天|交流|沟通|对话)?(?:的时候|时)?(?!确认)|^(?:说话|聊天)(?:的时候|时)?"
)

_DOING = any_of(r"""
    writ repl respond answer talk speak chat e-?mail messag post publish tweet send draft summari[sz] report translat
    review explain work deal ask discuss present deploy
""")
_CONDITION = (
    r"\b(?:when(?:ever)?|while|if) (?:(?:you|i|we|(?:a|the) \w+|someone)"
    rf"(?:'re|'m| are| am| is)? )?{_DOING}(?:e|es|s|y|ies|y?[a-z]?ing)?\b"
    r".*?(?=$|,| (?:don'?t|do not|never|always|please|no|use|keep) )"
    r"|^(?:以后|今后|请)?(?P<zh>(?:[当在给跟和对向写发做我]|如果|回复|回答|处理|翻译|总结"
    r"|汇报|讨论)[^不别,]{0,30}?(?:的时候|(?<![小同平有暂随及临按准])时(?![间候区])|的话))"
)
_HEDGE = r"\b(?:unless|except|but|only|or not|possible|necessary|needed)\b|必要|需要|可能|除"
# What is left of a condition that names only a place, or nothing.
_MERELY_SPEAKING = (
    r"(?:when(?:ever)?|while) (?:you(?:'re| are)? )?(?:repl(?:y|ying)|(?:respond|answer|talk|speak|chat)(?:ing)?"
    r"|writ(?:e|ing)|(?P<posts>post|publish|tweet)(?:t?ing)?)(?: me)?|在?(?:发言|说话|聊天|发)?(?:的时候|时)?"
)


@dataclass(frozen=True)
class Scope:
    """Where and when a clause holds."""

    places: tuple[str, ...] = ()
    condition: str = ""
    subject: str = ""
    """The owner's words for the place. A limit on tweets is no limit on all that is published."""

    def __bool__(self) -> bool:
        return bool(self.places or self.condition)

    def __and__(self, other: "Scope") -> "Scope":
        """A check holds in any of its places, so a second place that must also hold becomes a condition."""
        second = other.subject if self.places and other.places != self.places else ""
        condition = ", ".join(dict.fromkeys(filter(None, (self.condition, other.condition, second))))
        return Scope(self.places or other.places, condition, self.subject or other.subject)


@dataclass(frozen=True)
class Clause:
    """A clause's bare demand, and what was taken off it."""

    words: str
    scope: Scope = field(default_factory=Scope)
    names_the_reply: bool = False
    is_for_every_reply: bool = False
    opens_with_scope: bool = False
    """The qualifier comes first, so it governs what follows and not what went before."""


def read_clause(written: str) -> Clause:
    if written.endswith("?") and compiled(_REQUEST).match(fold(written)):
        written = written[:-1]
    words, scope, names_the_reply = written, Scope(), False
    if (found := compiled(_CONDITION).search(fold(words))) and not compiled(_HEDGE).search(found[0]):
        condition = words[slice(*found.span("zh" if found["zh"] else 0))]
        rest, scope, _ = _without_places(condition)
        if not (speaking := compiled(_MERELY_SPEAKING).fullmatch(fold(rest))):
            scope = Scope(condition=condition)
        elif speaking["posts"] and not scope:
            scope = Scope(("published",), subject=condition)
        words, names_the_reply = _without(words, *found.span()), not scope
    words, place, is_named = _without_places(_without_manners(words))
    is_for_every_reply = bool(compiled(_EVERY_TIME).search(fold(written)))
    words, scope = _without_manners(words), scope & place
    opens_with_scope = bool(scope) and _without_manners(written).startswith(scope.subject or scope.condition)
    return Clause(words, scope, names_the_reply or is_named, is_for_every_reply, opens_with_scope)


def _without_manners(words: str) -> str:
    if opening := compiled(f"(?:{_OPENING_MANNERS}[ ,]*+)++").match(fold(words)):
        words = words[opening.end() :]
    while closing := compiled(f"{_CLOSING_MANNERS}$").search(fold(words), max(0, len(words) - 44)):
        words = words[: closing.start()].rstrip(" ,")
    return words


def _without_places(words: str) -> tuple[str, Scope, bool]:
    scope, names_the_reply = Scope(), False
    for pattern in (_SUBJECT, _ADVERBIAL) if not has_chinese(words) else (_ADVERBIAL_ZH,):
        for found in reversed(list(compiled(pattern).finditer(fold(words)))):
            start, end = found.span("cut" if pattern is _SUBJECT else 0)
            scope = _scope_of(found, words[start:end]) & scope
            names_the_reply |= not (found["place"] or found["document"])
            words = _without(words, start, end)
    return words, scope, names_the_reply


def _scope_of(found: re.Match[str], written: str) -> Scope:
    if found["place"]:
        return Scope(names_in(found["place"], _PLACES), subject=written)
    return Scope(condition=written if found["document"] else "")


def _without(words: str, start: int, end: int) -> str:
    return f"{words[:start].rstrip(' ')}{words[end:]}".strip(" ,")
