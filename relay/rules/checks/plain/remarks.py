"""Tells how a clause that fits no form bears on those that do. All words here are folded."""

from relay.base import any_of, compiled
from relay.rules.checks.check import LENGTH_KINDS, Check, Kind
from relay.rules.checks.plain.vocabulary import CHARACTER_WORDS, FORMAT_WORDS, LANGUAGE, NO, THING
from relay.rules.checks.prose import fold

_EXCEPTION = any_of(r"""
    \b(?:except\w*|unless|but|only|fine|ok|okay|alright|allowed|acceptable)\b
    \b(?:apart|aside|besides|other_than|otherwise|however)\b
    \b(?:until|today|tonight|for_now|this_(?:time|week|once))\b
    \b(?:appl(?:y|ies)|may|can(?!'t)|feel_free|go_ahead|kidding|sometimes)\b
    \b(?:sparingly|occasional\w*|mind|welcome|ignore|usually|mostly|default|optional|though|although)\b
    (?:\bis|'s|\bjust|\bgoes)_(?:for|about)\b
    除 但 不过 例外 可以 允许 没关系 没问题 无所谓 随意 随便
    不限 只 仅 偶尔 尽量(?!简) 今天 这次 暂时 适用 否则 保留 默认
""")
_REASON = any_of(r"""
    (?:because|since|as_(?:it|they|i))\b
    i_(?:really_|just_)?(?:hate|dislike|find|read|can'?t|cannot|do_not|don'?t)_(?!want|need)
    (?:it|that|this|they|those|which)(?:'s|'re|s|_is|_are|_do(?:es)?(?:n'?t|_not))\b
    (?:it|that|this|they|those|which)_(?:look|sound|feel|make|read|seem|come|annoy|break)s?\b
    (?:too|so|very)_\w+$ i'?m_(?:asleep|sleeping|not_your)
    \w+_(?:can'?t|cannot|doesn'?t|does_not|won'?t)_(?:render|show|display)
    因为 太 很 看[着起] 显得 听[着起] 这样(?:很|太|不|显) 不专业 不好看
    我(?:不喜欢|讨厌|看不懂|[在要]睡觉) .{0,6}(?:显示不了|不支持|渲染不了)
""")
_EMPHASIS = (
    r"even(?: (?:in|if|when|on) .*)?|no exceptions?|period|i mean it|not even one|at the end"
    r"|limit the number of words(?: you use)?|没有例外|最后|在?的?(?:末尾|结尾|后)"
    rf"|(?:no matter|regardless of) (?:what|which) language i \w+(?: in)?"
    rf"|(?:无论|不管|就算|即使)我.{{1,4}}(?:语言|{LANGUAGE})"
)
_DEMAND = any_of(rf"""
    {NO}(?!(?:in|on|for|when|if|with|to|at)\b) (?:be|keep|use|write|reply|respond|answer|give)_
    (?:get|go|cite|check|ask|tell|call|say|put|add)_
    (?:include|show|start|end|lead|stay|stick|speak|talk|explain)_
    (?:make|send|run|skip|prefer|provide|list|state|sound|wrap|highlight)_
    (?:contain|have|mention|organi[sz]e|exactly|summari[sz]e|double-check|verify|read|search|test|address)_
    用 使用 先 直接 叫我 称呼我 保持 写 给 说 改用 换成 语气 (?:尽量)?简[洁短单] 言简 有话 结论 少 多 包含
""")
_CONTEXT = any_of(r"""
    \b(?:in|on|for|to(?!_the_point)|with|when\w*|if|while|during|after|before|writ\w+|draft\w*)\b
    \b(?:e-?mail|post|tweet|report|summar|article|doc|note|file|code|letter|draft)(?:s|y|ies)?\b
    [写时里中给] 如果 的话 邮件 文[章档件案] [日周]报 报告 摘要 总结 代码 推文 帖子
""")
_PART = (
    r"\b(?:title|subject|headline|caption|comment|commit|name"
    r"|paragraph|line|sentence)s?\b|标题|注释|提交|命名|每[段行句]"
)
_DEVICE = r"(?:phone|watch|screen|terminal|app|script|parser|eyes)"
_STATEMENT = rf"{THING}|{LANGUAGE}|" + any_of(rf"""
    (?:so_(?:that_)?)?(?:i|it|they|this|that|these|those|my_{_DEVICE})\b (?:why_do_you|how_many_times)\b
    you(?:'re|_are|_keep|_sound|_talk|_forgot|_\w+ed)\b 我 你(?:又|老|总|太|说话) 怎么又 手机 不然 方便我 多了 [大小]写
""")
_COMPLAINT = any_of(r"""
    \b(?:hate|annoy|wast|useless|ugly|mess\b|clutter|distract|break|broke|wiped|bad\b|too_\w|tired_of|sick_of|forg[eo]t)
    \b(?:learn|practi[cs]|improv|n[o']t_(?:render|display)|(?:sound|look|talk)s?_like|shows?_up_as)
    n[o']t_(?:a_)?(?:child|kid|teenager|five|instagram|tiktok|twitter)\b ^(?:so_(?:that_)?i|why|how|you_keep)\b
    ^不然 ^方便我 [乱烦丑] 太(?![忙累困]) 受够 看不[清懂惯] 不看 难[看读受] 浪费 啰嗦 幼稚 [要想在][练学]
""")
# An occasion, a reader or a piece of writing that the rule may be confined to, or a change of mind.
_CONFINES = any_of(rf"""
    \b(?:in|on|for|at|with|around)_(?!me\b|(?:my_)?{_DEVICE}) (?:'m|\bam|'re|\bare)_(?!try|learn|practi|annoy)\w+ing\b
    \b(?:when\w*|if|while|during|after|before|now|he|she|him|her|mom|dad|boss|team|mean|said|back|rule|\w+day|always)\b
    \b(?:client|customer|e-?mail|post|tweet|report|summar|article|doc|note|file|code|letter|draft|group|strict|forget_)
    (?:'m|\bam)_too\b (?<![大小])写 [时里给群他她这那爸妈] 如果 的话 现在 客户 老板
    邮件 文[章档件案] [日周]报 报告 摘要 总结 代码 推文 帖子
""")
_REFERS_BACK = r"\b(?:them|one|ones|those|some|(?:use|run|say|do) it)\b|它"
_TOPICS = {
    **dict.fromkeys(LENGTH_KINDS, r"\b(?:words?|longer|long|length|detail\w*|more)\b|字数|详细|展开|长"),
    Kind.LANGUAGE: f"{LANGUAGE}|language|语言|原文",
}
_ASKING = r"\b(?:ask|confirm|approv|permi|check with)|问|确认|同意"
# They only say again what a check of this kind tests.
_REPEATS = {
    Kind.LANGUAGE: (
        rf"{NO}(?:(?:reply|answer|respond|write|use|switch) )?(?:in |to |使?用|说)?"
        rf"(?:{LANGUAGE}|(?:any )?other languages?(?: (?:is|are) (?:allowed|permitted))?|(?:任何)?其[他它]语言)"
    ),
    Kind.REQUIRED_ENDING: (
        r"(?:with )?(?:no (?:other|more) (?:words|text)|nothing(?: else)?) (?:(?:should|may|must|can) )?"
        r"(?:follow|(?:come )?after)(?: (?:it|this|that|the)(?: \w+)?)?"
        r"|(?:do not|don'?t) (?:add|say) anything(?: else)? after (?:it|that|this)"
        r"|[其之]?后面?不[得要]再?(?:附加|添加|加|有)任何(?:内容|文字)"
    ),
    Kind.REQUIRED_FORMAT: (
        r"nothing else|(?:do not|don'?t) (?:add|include|write) anything (?:else|outside"
        r"(?: of)? the json(?: block)?)|can use markdown (?:back)?ticks.*"
        r"|不要(?:有|夹带|输出|加)(?:任何)?(?:其[他它]|别的)(?:内容|文字)"
    ),
}


def asks_nothing(words: str, with_qualifiers: str) -> bool:
    """Whether it asks nothing and takes nothing back, like a reason."""
    is_a_reason = compiled(_REASON).match(words) and not has_exception(with_qualifiers)
    return bool(is_a_reason or compiled(_EMPHASIS).fullmatch(words))


def is_aside(words: str, *, is_before: bool) -> bool:
    """Whether it only tells why the owner wants the check. It may still hint at more, which is left to a model."""
    words = compiled(r"\bi can\b").sub("i", words)
    if not compiled(_STATEMENT).match(words) or has_exception(words) or compiled(f"{_CONFINES}|{_PART}").search(words):
        return False
    # After "you made the bio too long", a limit is the bio's.
    if is_before and compiled(rf" (?:the|this|that|your|my)\b(?! {_DEVICE})|[的个].").search(words):
        return False
    return bool(compiled(_COMPLAINT).search(words))


def repeats_a_check(words: str, checks: list[Check]) -> bool:
    return any(compiled(_REPEATS[check.kind]).fullmatch(words) for check in checks if check.kind in _REPEATS)


def is_demand(words: str) -> bool:
    """Whether it is an order of its own, and so no qualifier of another."""
    return bool(compiled(_DEMAND).match(words)) and not compiled(_REFERS_BACK).search(words)


def has_exception(words: str) -> bool:
    return bool(compiled(_EXCEPTION).search(words))


def has_condition(words: str) -> bool:
    return bool(compiled(r"\b(?:when\w*|if|while|during|on|in)\b|如果|的话|[时上里]").search(words))


def names_a_context(words: str) -> bool:
    """Whether it names an occasion or a piece of writing, to which its neighbours may be confined."""
    return bool(compiled(_CONTEXT).search(words)) or names_a_part(words)


def names_a_part(words: str) -> bool:
    """Such as a title, which is never a whole reply."""
    return bool(compiled(_PART).search(words))


def is_about(words: str, check: Check) -> bool:
    """Whether it speaks of what the check tests, and so may amend it."""
    if check.kind in _TOPICS:
        return bool(compiled(_TOPICS[check.kind]).search(words))
    if (
        check.is_for_tools
        and not check.ask_first
        and compiled(rf"(?:{_ASKING})(?!.* (?:before|if|when) )").search(words)
    ):
        return True
    names = {**CHARACTER_WORDS, **FORMAT_WORDS} if check.kind in (Kind.BANNED_CHARACTERS, Kind.BANNED_FORMAT) else {}
    return any(compiled(names[one]).search(words) if one in names else fold(one) in words for one in check.values)
