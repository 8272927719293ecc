"""The forms that ban or require given words: anywhere, as a form of address, or at a reply's start or end."""

from collections.abc import Callable

from relay.base import any_of, compiled
from relay.nlp.script import HAN
from relay.rules.checks.check import Check, Kind
from relay.rules.checks.plain.form import Form, FormMatch
from relay.rules.checks.plain.vocabulary import LANGUAGE, LITERAL, NO, PROGRAM, THING, names_in, several
from relay.rules.checks.prose import fold

# These are meant word for word even without quotation marks, where 废话 or "anything rude" are not.
_STOCK_PHRASE = any_of(r"""
    (?:great|good|excellent)_question as_an_ai(?:_language_model)? i_apologi[sz]e i'm_sorry you're_absolutely_right
    (?:i_)?hope_(?:this|that)_helps let_me_know happy_to_help of_course certainly absolutely sure sorry delve
    好的 收到 抱歉 对不起 不好意思 当然 好问题 赋能 抓手 闭环
    综上所述 总之 总的来说 作为(?:一个)?ai 希望对[你您]有所?帮助
""")
_NO_LITERAL = any_of(r"""
    \w*(?:thing|body|one) it its that this these those them so such much more less too any a an the yes no not what
    why how when where who which if in on to of for is please again now here there nonsense rubbish crap stuff hello hi
    goodbye count counts limit order choice list document documents doc docs file files format i me you my your twice
    never wrong bad false rude loosely lightly wisely (?:in)?correctly
""")
_PHRASE = f"(?:{LITERAL}|{_STOCK_PHRASE})"
_BETWEEN = rf",? (?:and/or|and|or|nor|&) |, ?|、| ?/ ?|以及|或者|还有|[和或与及跟]|(?<={LITERAL}) ?(?={LITERAL})"
_PHRASES = rf"\[?(?P<values>{several(_PHRASE, f'(?:{_BETWEEN})')})\]?"
_BARE_WORD = rf"(?!{_NO_LITERAL}\b)[a-z][a-z'-]*+"
_WORDS = rf"\[?(?P<values>{several(f'(?:{_PHRASE}|{_BARE_WORD})')})\]?"
_NOUN = (
    r"(?:any of )?(?:the |these |any )?(?:following |exact )?"
    r"(?P<noun>(?:key ?)?words?|phrases?|terms?|expressions?)(?![a-z])(?: like| such as)?:? ?"
)
_NOUN_ZH = r"(?:以下|下列|这些)?(?:关键[词字]|词[语汇]?|单词):?"
# Not a sort of word, such as 脏话 or 敏感词.
_BARE_WORD_ZH = rf"(?:(?![和或及话词语的类等])[{HAN}]){{2,4}}"
_THESE_WORDS_ZH = (
    r"(?:(?:这[一两二三四五几]?[个些种类句]?|[一两三]个?|等|之类的|这样的)"
    r"(?:关键[词字]|词[语汇]?|字眼?|单词|话|说法|用语))"
)
_SAY = r"(?:say(?:ing)?|writ(?:e|ing)) "
_USE = r"(?:us(?:e|ing)|includ(?:e|ing)|contain|mention(?:ing)?|add(?:ing)?|have|put) "
_USE_ZH = r"(?:老是?)?(?:说|写|使?用|出现|包含|含有|带|提[到及]?|加)"
_TITLE = any_of(rf"""
    boss sir ma'?am madam master buddy bro dude mate pal chief captain dear darling honey (?:my_)?friend man champ user
    老板 老大 主人 大佬 大哥 领导 亲爱的 亲亲? 宝宝 宝贝 兄弟
    哥们儿? 朋友 用户 老铁 您 [{HAN}]?(?:先生|女士|老师|总|哥|姐)
""")
_NOT_A_NAME = r"(?i)\w*day|tomorrow|tonight|back|names|later|asap|early|late|first|directly|out|up|anything|that"
_NAMES = rf"(?:an? )?(?P<values>{several(f'(?:{LITERAL}|{_TITLE}|{_BARE_WORD})')})"

_START = r"(?:start|begin|beginn|open|lead|prefix)(?:s|ing)?(?: off)?"
_END = r"(?:end|finish|clos|close|conclud|conclude|terminate|sign)(?:s|ing)?(?: off)?"
_EXACTLY = (
    r"(?:exactly:? ?)?(?:(?:the|this) (?:following )?(?:exact )?"
    r"(?:phrase|words?|question|sentence|line|text|string|prefix)(?: of)?)?(?: exactly)?:? ?"
)
_EXACTLY_ZH = r"(?:这[个句]?(?:确切的)?(?:短语|话|词|问题))?"
_MARKS = {"comma": "[,，]", "exclamation_mark": "[!！]", "semicolon": "[;；]", "em_dash": "——?"}
_POSTSCRIPT = r"(?:at the end,? )?(?:add|include|put|(?:end|finish)(?: it)? with|have|contain) an? "


def _is_a_compound(found: FormMatch) -> bool:
    """Such as "word games", where "the word games" would name a word."""
    is_bare = compiled(_BARE_WORD).fullmatch(found["values"]) and not compiled(_PHRASE).fullmatch(found["values"])
    return bool(is_bare and found["noun"] and not compiled(r"\b(?:the|like|as) |[:这]").search(found.groups[0]))


def _banned_words(found: FormMatch) -> list[Check]:
    if _is_a_compound(found):
        return []
    items, values = found.items("values", _BETWEEN), found.values("values", _BETWEEN)
    if all(compiled("|".join(_MARKS.values())).fullmatch(found.rule.content(item)) for item in items):
        return [Check(Kind.BANNED_CHARACTERS, names_in(found.rule.content(" ".join(items)), _MARKS))]
    for item, value in zip(items, values, strict=True) if not found["noun"] else ():
        is_code = found.rule.written(item).startswith("`") or compiled(rf"{PROGRAM}\b|.*\w[_./]\w").match(value)
        is_a_sort = not compiled(_PHRASE).fullmatch(fold(item)) and value.lower().endswith("s")
        if is_a_sort or (is_code and not found["say"]) or compiled(f"{THING}|{LANGUAGE}").fullmatch(fold(value)):
            return []
    return [Check(Kind.BANNED_WORDS, tuple(value.rstrip(".。!！") or value for value in values))]


def _required_words(found: FormMatch) -> list[Check]:
    """All of them must be there, so a choice has no check."""
    is_a_choice = compiled(r" or |或|/| like | such as |any of").search(found.groups[0])
    is_demanded = (
        found["noun"].startswith("key")
        or found["include"]
        or (found.clause.is_for_every_reply and bool(found.clause.names_the_reply or found.clause.scope))
    )
    return (
        [Check(Kind.REQUIRED_WORDS, found.values("values", _BETWEEN))]
        if is_demanded and not (is_a_choice or _is_a_compound(found))
        else []
    )


def _address(found: FormMatch) -> list[Check | None]:
    """A bare word must be a title or a name, as "don't call me tomorrow" is about the telephone."""
    for item in found.items("values"):
        is_a_name = item.istitle() and not found.clause.words.istitle() and not compiled(_NOT_A_NAME).fullmatch(item)
        if not is_a_name and not compiled(f"{LITERAL}|{_TITLE}").fullmatch(fold(item)):
            return []
    return [Check(Kind.BANNED_ADDRESS, found.values("values")), *([None] if found["instead"] else [])]


def _edge(banned: Kind, required: Kind) -> Callable[[FormMatch], list[Check]]:
    def checks(found: FormMatch) -> list[Check]:
        values = found.values("values", _BETWEEN)
        if found["no"] or found["never"]:
            return [Check(banned, tuple(value.rstrip(".…") or value for value in values))]
        # "Hi <name>" is a pattern to fill in, and two phrases cannot both come first.
        is_a_pattern = any(map(compiled(r"[<{]|\[[a-z]|\bX+\b|\.\.\.|…").search, values))
        return [] if is_a_pattern or compiled(" and |和").search(found["values"]) else [Check(required, values)]

    return checks


def _edge_wordings(verb: str, place: str, place_zh: str) -> tuple[str, ...]:
    no = f"(?P<no>{NO})?"
    return (
        rf"{no}{verb}(?: it| them)?(?: exactly)? (?:with|by saying):? ?{_EXACTLY}{_PHRASES}",
        rf"{no}{verb} with the word (?P<values>{_BARE_WORD})",
        rf"{no}{verb} with (?:the (?:words|phrase) )?(?P<values>cheers|(?:kind|best|warm) regards)",
        rf"{no}(?:{_SAY}|{_USE}){_EXACTLY}{_PHRASES} at the (?:very )?(?:{place})",
        rf"(?:at )?(?:the|your) (?:very )?(?:{place})(?: (?:should|must))?,? "
        rf"(?:be|read|say|add|write)(?: exactly)?(?: like)?:? ?{_PHRASES}",
        rf"(?:最后请?)?{no}[以用]{_PHRASES}{_EXACTLY_ZH}(?:来|作为|做)?(?:{place_zh})",
        rf"{no}在?(?:{place_zh})处?(?:都|一定|必须|要|应该?|请|先|统一|固定)*+(?P<never>{NO})?"
        rf"(?:完全像这样|加上?|写上?|带上?|说|问|用|是|为|附上)(?:一句)?:?{_PHRASES}",
        rf"用{_EXACTLY_ZH}(?:{place_zh}):{_PHRASES}",
    )


_CUE = rf"{_PHRASE}|(?:key)?word|phrase|term|expression|say|[词字]"
FORMS = (
    Form(
        "(?:call|address)(?:ing)? (?:me|the)|refer(?:ring)? (?:to me|as)|[叫喊称]",
        (
            rf"{NO}(?:call(?:ing)? me|(?:address(?:ing)? (?:me|the (?:user|owner))|refer(?:ring)?) as) {_NAMES}",
            rf"(?P<instead>call me \S+),? (?:not|never|instead of) {_NAMES}",
            rf"{NO}(?:(?:叫|喊|称呼?)我[为做]?|管我叫){_NAMES}",
            rf"{NO}(?:叫|喊)(?P<values>老板|主人|老大)",
        ),
        _address,
    ),
    Form(
        f"{_PHRASE}|word",
        _edge_wordings(_START, "start|beginning|first (?:words?|line|sentence)", "开头|起头|开场白?|开始"),
        _edge(Kind.BANNED_OPENING, Kind.REQUIRED_OPENING),
    ),
    Form(
        f"{_PHRASE}|word|cheers|regards",
        _edge_wordings(_END, "end|(?:last|final) (?:words?|line|sentence)", "[结末收]尾|结束语?|最后"),
        _edge(Kind.BANNED_ENDING, Kind.REQUIRED_ENDING),
    ),
    Form(
        _CUE,
        (
            rf"(?:{NO}(?:{_SAY}|{_USE})?|(?:ban|exclude|omit|leave out) ){_NOUN}{_WORDS}",
            rf"{NO}(?P<say>say(?:ing)?) {_WORDS}",
            rf"(?!not {LITERAL}){NO}(?:{_SAY}|{_USE}|type )?(?:the (?=. character))?{_PHRASES}(?: character)?",
            rf"(?P<say>say) {LITERAL},? (?:not|instead of|rather than) {_PHRASES}",
            rf"{_NOUN}{_WORDS} (?:(?:is|are) (?:banned|forbidden|not allowed)"
            r"|(?:should|must) (?:not|never) (?:appear|be used))",
            rf"(?:{NO}{_USE_ZH}|不要|不用|别|禁用|禁止|避免)(?:{_NOUN_ZH})?{_PHRASES}{_THESE_WORDS_ZH}?",
            rf"{NO}{_USE_ZH}(?P<noun>{_NOUN_ZH})(?<=:)(?P<values>{several(_BARE_WORD_ZH)})",
            rf"{NO}{_USE_ZH}(?P<values>{several(f'(?:[a-z]++|(?:(?![这那和或])[{HAN}]){{1,4}})')})"
            r"(?P<noun>这[两三几]?个[词字])",
        ),
        _banned_words,
    ),
    Form(
        _CUE,
        (
            rf"(?:(?P<include>includes?|contains?|mention)|use|have|say) {_NOUN}{_WORDS}",
            rf"{_NOUN}{_WORDS} (?:(?:must|should) )?(?P<include>appears?|be included)",
            rf"(?:(?P<include>include|contain)|mention|say|have) (?={LITERAL}){_PHRASES}",
            rf"(?:(?P<include>包含|包括|含有|带上|出现|使用(?=关键))|提到)(?:{_NOUN_ZH})?{_PHRASES}{_THESE_WORDS_ZH}?",
            rf"(?P<include>{_POSTSCRIPT})post ?script(?: at the end)?,? "
            rf"(?:(?:that|which) )?{_START} with {_PHRASES}(?: at the end)?",
            r"(?:在?的?(?:最后|末尾|结尾|后),?请?)?(?:明确)?(?P<include>添加|加上|附上)"
            rf"(?:一[段个])?以?{_PHRASES}开头的(?:附言|补充说明|备注)",
        ),
        _required_words,
    ),
)
