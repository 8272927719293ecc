"""The forms about characters, formats and language."""

from collections.abc import Callable

from relay.base import any_of, compiled
from relay.rules.checks.check import Check, Kind
from relay.rules.checks.plain.form import Form, FormMatch
from relay.rules.checks.plain.vocabulary import (
    CHARACTER_WORDS,
    FORMAT_WORDS,
    LANGUAGE,
    LANGUAGE_WORDS,
    NO,
    THING,
    names_in,
    several,
)

_USE = any_of(r"""
    (?:us(?:e|ing)|includ(?:e|ing)|add(?:ing)?|put(?:ting)?)_
    (?:contain|have|type|insert(?:ing)?|send(?:ing)?(?:_me)?|output)_
    (?:writ(?:e|ing)|reply(?:ing)?|respond(?:ing)?|answer(?:ing)?|format(?:ting)?)_(?:with|in|using|as)_
    the_use_of_ with_the_
    使?用 [加带]上? 打 添加 发送? 出现 包含 含有? 有 放 插入
""")
_THINGS = rf"(?P<things>{several(f'(?:any |all |an? |a single |任何的?)?{THING}')})(?: of any kind)?"
_WRITE = any_of(r"""
    (?:reply|respond|answer|write|speak|talk|communicate|chat|type|be|keep|stay|stick|use|using|contains?|give|provide)_
    (?:wrap(?:ped)?|format(?:ted)?|output|return|written|put|make|it|everything|is|are|in|to|with|as|into)_
    (?:only|just|all|always|entirely|exclusively|solely|completely|strictly|purely|the|an?|valid|nothing_but)_
    使?用 以 说 讲 回 写成? 是 为 只能? 仅 全部? 都 均 必须 需要? 应该? 要
    保持 采用 包含 包装成 返回 合法的 [将的]?所有(?:字母|文字) 内容 完全 转换为
""")
_WRITTEN = r"(?: only| throughout|来?(?:书写|写|交流|沟通|对话|呈现|返回|表达|作答|说话|创作|聊天?|回我))?"
_CASES = {
    "lowercase": r"lower[ -]?cases?|small letters|小写",
    "uppercase": r"upper[ -]?case|capitals?|caps|capitali[sz]ed|大写",
}
_CASE = rf"(?:英文)?(?P<case>{'|'.join(_CASES.values())})(?: letters| characters|(?:英文)?字母|形式)?"


def _banned(found: FormMatch) -> list[Check | None]:
    items = [item.lower() for item in found.items("things")]
    # In "no tables, bullet points please" the second is what the owner wants.
    if len(items) == 2 and compiled(r",(?! (?:and|or|nor) )").search(found["things"]):
        return []
    things = compiled(r"表情包|\ben[ -]?dash(?:es)?").sub("", found["things"])
    # The check for lists fires on bullets too, so it needs a ban on both.
    things = things if "bullet" in things else things.replace("numbered list", "")
    characters, formats = names_in(things, CHARACTER_WORDS), names_in(things, FORMAT_WORDS)
    # "Drop the table" is about a database.
    if found["drop"] and formats:
        return []
    checks = [
        Check(kind, names)
        for kind, names in ((Kind.BANNED_CHARACTERS, characters), (Kind.BANNED_FORMAT, formats))
        if names
    ]
    return [*checks, *([None] if checks and len(items) > len(characters) + len(formats) else [])]


def _required(found: FormMatch) -> list[Check]:
    """A plain "use bullet points" is a preference, which "Done." does not break."""
    if not found.clause.is_for_every_reply:
        return []
    if characters := names_in(found["thing"].replace("表情包", ""), CHARACTER_WORDS):
        return [Check(Kind.REQUIRED_CHARACTERS, characters)]
    return [Check(Kind.REQUIRED_FORMAT, names_in(found["thing"], FORMAT_WORDS))]


def _case(found: FormMatch) -> list[Check]:
    (case,) = names_in(found["case"], _CASES)
    if found["no"]:
        return [Check(Kind.REQUIRED_FORMAT, ("lowercase" if case == "uppercase" else "uppercase",))]
    # "Use capital letters" asks for ordinary spelling.
    is_total = case == "lowercase" or compiled(r"\b(?:all|only|in|entirely|everything)\b|[全只仅都]").search(
        found.groups[0]
    )
    return [Check(Kind.REQUIRED_FORMAT, (case,))] if is_total else []


def _always(kind: Kind, value: str) -> Callable[[FormMatch], list[Check]]:
    return lambda _: [Check(kind, (value,))]


FORMS = (
    Form(
        THING,
        (
            rf"(?:(?:{_WRITE}|there ){{0,3}}?|with ){NO}{_USE}?{_THINGS}(?: (?:(?:is|are) )?(?:allowed|permitted))?",
            r"(?:禁用|i (?:do not|don'?t) want (?:to see )?|i never want to see "
            rf"|我不想看到|(?:leave out|omit|skip|turn off) (?:the |all )?){_THINGS}",
            rf"{_WRITE}*+(?P<things>{THING})-free",
            rf"(?P<drop>(?:drop|lose|cut(?: out)?|ditch|remove) (?:the |all )?|去掉){_THINGS}",
            rf"{_THINGS}(?: (?:is|are) (?:banned|forbidden|prohibited|off.limits"
            rf"|not (?:allowed|permitted))|(?:一律|都|也)?(?:{NO}{_USE}?|禁用))",
        ),
        _banned,
    ),
    Form(THING, (rf"{_USE}(?:an? |at least one |(?:至少)?一个)?(?P<thing>{THING})",), _required),
    Form(
        "plain|纯文",
        (rf"{_WRITE}*+(?:plain[ -]?text|纯文[本字](?:格式)?){_WRITTEN}",),
        _always(Kind.BANNED_FORMAT, "markdown"),
    ),
    Form(
        "json",
        (
            rf"(?!(?:use|write) json$|使?用json$){_WRITE}*+(?:一个)?json"
            rf"(?: format| block| object| code block|格式|数据块)?(?:内容)?{_WRITTEN}",
        ),
        _always(Kind.REQUIRED_FORMAT, "json"),
    ),
    Form(
        "lower|upper|cap|small l|[大小]写",
        (
            rf"(?:all (?:of )?(?:the )?letters (?:(?:should|must) be |are )|{_WRITE})*+{_CASE}{_WRITTEN}",
            # Not "no caps" or "don't write in capitals", which are about shouting.
            rf"(?:with )?(?P<no>{NO})(?:us(?:e|ing) |include |contain |have |使?用|出现|有)?"
            rf"(?:any |任何)?(?=.*(?:letters|characters|字母)|uppercase$){_CASE}"
            r"(?: (?:are )?(?:allowed|permitted))?",
        ),
        _case,
    ),
    Form(
        LANGUAGE,
        (rf"{_WRITE}*+(?P<names>{LANGUAGE}(?:(?: or (?:in )?|或者?){LANGUAGE})*)(?: language)?{_WRITTEN}",),
        lambda found: [Check(Kind.LANGUAGE, names_in(found["names"], LANGUAGE_WORDS))],
    ),
)
