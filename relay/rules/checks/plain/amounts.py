"""The forms with numbers in them: lengths and quiet hours."""

from relay.base import any_of, compiled
from relay.rules.checks.check import Check, Kind
from relay.rules.checks.plain.form import Form, FormMatch
from relay.rules.checks.plain.vocabulary import NO, UNIT_WORDS, names_in

_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_VALUES = {
    **{word: value for value, word in enumerate(f"{_SMALL} eighteen nineteen".split(), 1)},
    **dict(
        zip(
            ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"),
            range(20, 91, 10),
            strict=True,
        )
    ),
    **{digit: value for value, digit in enumerate("零一二三四五六七八九")},
    **{"两": 2, "single": 1},
}
_SCALES = {"hundred": 100, "thousand": 1000, "十": 10, "百": 100, "千": 1000}
_NUMBER_WORD = f"(?:{'|'.join(sorted(filter(str.isascii, [*_VALUES, *_SCALES]), key=len, reverse=True))})"
_DIGIT = "[一二两三四五六七八九]"
_NUMBER = (
    rf"(?:[0-9]{{1,3}},[0-9]{{3}}|[0-9]{{1,6}}|(?:a )?{_NUMBER_WORD}(?:[ -]{_NUMBER_WORD}){{0,3}}"
    rf"|(?=[一二两三四五六七八九十])(?:{_DIGIT}千零?)?(?:{_DIGIT}百零?)?(?:{_DIGIT}?十)?{_DIGIT}?)"
)
_UNIT = f"(?P<unit>{'|'.join(UNIT_WORDS.values())})"
_LENGTH_VERBS = any_of(r"""
    (?:keep|be|stay|use|using|write|writing|reply|respond|answer|contain|have|has|is|are|provide|give(?:_me)?)_
    (?:make|organi[sz]e|go|going|say|send|must|should|shall)_
    (?:limit(?:ed)?|cap|restrict|stick|include|run|it|them|things|everything|yourself|to|in|with|at(?!_least|_most|_the)|of|a_total_of|length)_
    总?字数 单?词数 说 : 长度 篇幅 内容 控制 限制 保持 使?用 包含 写 在 要求? 需要? 应该? 必须 都 达到 为 提供
""")
# Each bound, and how far its limit lies from the number that is named.
_BOUNDS = {
    r"under|below|(?:less|fewer|shorter) than|少于|小于|低于|短于|不到": (Kind.MAX_LENGTH, -1),
    r"over|above|beyond|(?:more|longer) than|exceed(?:ing)?|超过|超出|多于|大于": (Kind.MIN_LENGTH, 1),
    r"at (?:the )?most|within|up to|(?:a )?max(?:imum)?(?: of)?|or (?:less|fewer|under)": (Kind.MAX_LENGTH, 0),
    r"tops|limit|<=|≤|最多|至多|上限|[以之]?内|以下": (Kind.MAX_LENGTH, 0),
    r"at least|(?:a )?min(?:imum)?(?: of)?|or (?:more|longer)|>=|≥|至少|最少|起码|以上|\+": (Kind.MIN_LENGTH, 0),
}
_BOUND = f"(?:{'|'.join(_BOUNDS)})"
_VERBS = f"(?P<verbs>{_LENGTH_VERBS}*+)"
_LONG = (
    r"(?: long| in length| total| in total| each| per "
    r"(?:reply|message|answer|response))?(?:来?(?:说完|完成|描述|作答))?"
)


def _number(written: str) -> int:
    if written[0] in "0123456789":
        return int(written.replace(",", ""))
    total, current, scale = 0, 0, 1
    for word in compiled(f"{_NUMBER_WORD}|[^ -~]").findall(written):
        if word in _SCALES:
            total, current, scale = total + (current or 1) * _SCALES[word], 0, _SCALES[word]
        else:
            current, scale = current + _VALUES[word], 1 if word == "零" else scale
    # 一百五 is 150.
    return total + current * (1 if written.isascii() else max(1, scale // 10))


def _bounded(found: FormMatch) -> list[Check]:
    number, unit = _number(found["number"]), names_in(found["unit"], UNIT_WORDS)
    kind, offset = next(one for words, one in _BOUNDS.items() if compiled(words).fullmatch(found["bound"]))
    if found["no"] and not offset:
        return []
    if found["no"]:
        kind, offset = Kind.MIN_LENGTH if kind is Kind.MAX_LENGTH else Kind.MAX_LENGTH, 0
    return [Check(kind, unit, number + offset)]


def _range(found: FormMatch) -> list[Check]:
    least, most, unit = (
        _number(found["least"] or found["most"]),
        _number(found["most"]),
        names_in(found["unit"], UNIT_WORDS),
    )
    if least > most or (found["either"] and most != least + 1):
        return []
    # "Keep it to two or three sentences" does not ask for a second one.
    is_a_cap = least == 1 or (
        (found["within"] or compiled("keep|limit|stick").match(found["verbs"])) and not found["between"]
    )
    return [*([] if is_a_cap else [Check(Kind.MIN_LENGTH, unit, least)]), Check(Kind.MAX_LENGTH, unit, most)]


def _capped(found: FormMatch) -> list[Check]:
    """A bare number of words is a rough size, but "in two sentences" and "limit it to 50 words" are limits."""
    unit, verbs = names_in(found["unit"], UNIT_WORDS), found["verbs"]
    is_a_limit = compiled("keep|limit|cap|restrict|stick|限制").search(verbs) or (
        unit[0] in ("sentences", "lines") and (found["only"] or compiled("in |用").search(verbs))
    )
    return [Check(Kind.MAX_LENGTH, unit, _number(found["number"]))] if is_a_limit else []


_PERIOD = "凌晨|早上|早晨|清晨|上午|中午|下午|傍晚|晚上|夜里|半夜|晚|早"
_CLOCK = (
    rf"(?:midnight|noon|(?:第二天|次日)?(?:{_PERIOD})?(?:[0-9]{{1,2}}|[一二两三四五六七八九十零]{{1,3}})"
    r"(?:[:.][0-9]{2}|点(?:半|钟|[0-9]{2}分?)?)?(?: ?[ap]\.?m\.?)?)"
)
_HOURS = (
    rf"(?:between |from |after |每天|[在从])*(?P<start>{_CLOCK})"
    r"(?: (?:and|to|until|till|(?:or|and) before) | ?[-–~到至] ?)"
    rf"(?P<end>{_CLOCK})(?:之间|期间)?"
)
_DISTURB = any_of(r"""
    (?:messag(?:e|ing)|ping(?:ing)?|text(?:ing)?|disturb(?:ing)?|bother(?:ing)?|notify(?:ing)?|contact(?:ing)?|dm)(?:_me)?
    (?:send(?:ing)?_(?:me_)?)?(?:any_)?(?:messages|notifications|pings|alerts|anything)
    (?:主动)?(?:发送?|推送|打扰|联系|找|吵)我?(?:通知)?
""")


def _clock(written: str, after: str = "") -> str:
    """As HH:MM, or empty if it could be morning or evening. `after` is the start of the span that it ends."""
    if written in ("midnight", "noon"):
        return "00:00" if written == "midnight" else "12:00"
    digits, *rest = compiled("[0-9]+|[一二两三四五六七八九十零]+").findall(written.removeprefix("第二天"))
    hour, minute = _number(digits), int(rest[0]) if rest else 30 * written.endswith("半")
    if compiled("晚|夜").search(written):
        hour = hour % 12 + 12 * (hour % 12 >= 5)
    elif compiled("p|[下中]午").search(written):
        hour = hour if hour == 11 and "中" in written else hour % 12 + 12
    elif compiled("a|[早晨]|上午").search(written):
        hour %= 12
    elif not (hour > 12 or digits[0] == "0" or (after and hour < int(after[:2]) - 12) or (rest and len(digits) == 2)):
        return ""
    return f"{0 if hour == 24 else hour:02}:{minute:02}"


def _quiet_hours(found: FormMatch) -> list[Check]:
    start = _clock(found["start"])
    return [Check(Kind.QUIET_HOURS, (start, _clock(found["end"], start)))]


_COUNTS = r"word|char|sentence|line|[字词句行]"
_AMOUNT = rf"(?P<number>{_NUMBER})[ -]?{_UNIT}"
FORMS = (
    Form(
        _COUNTS,
        (
            rf"{_LENGTH_VERBS}*+(?P<no>{NO})?{_VERBS}(?P<bound>{_BOUND}) ?{_LENGTH_VERBS}*+{_AMOUNT}{_LONG}",
            rf"{_VERBS}{_AMOUNT}(?: long)?,? ?(?P<bound>{_BOUND}){_LONG}",
            rf"{_VERBS}(?P<number>{_NUMBER}) ?(?P<bound>\+|or (?:less|fewer|more)) ?{_UNIT}{_LONG}",
            rf"{_VERBS}(?:within )?(?:an? )?{_AMOUNT} (?P<bound>limit|max(?:imum)?)",
            rf"(?P<bound>最多)(?:不要?能?超过){_AMOUNT}",
        ),
        _bounded,
    ),
    Form(
        _COUNTS,
        (
            rf"{_VERBS}(?P<between>between )?(?P<least>{_NUMBER})(?: ?[-–~到至] ?| to | and |(?P<either> or ))"
            rf"(?P<most>{_NUMBER}) ?{_UNIT}(?:之间|(?P<within>[以之]?内| max| at most))?{_LONG}",
            rf"{_VERBS}(?:exactly |正好|恰好)(?P<most>{_NUMBER}) ?{_UNIT}{_LONG}",
        ),
        _range,
    ),
    Form(
        "[字词]数",
        (rf"总?(?P<unit>字|单?词)数{_VERBS}(?P<no>{NO})?(?P<bound>{_BOUND})[为是:]?(?P<number>{_NUMBER})",),
        _bounded,
    ),
    Form(_COUNTS, (rf"只?{_VERBS}(?:only |just )?{_AMOUNT}(?P<only> only)?{_LONG}",), _capped),
    Form(
        r"[ap]\.?m\b|[:.][0-9]|点|midnight",
        (
            rf"{NO}{_DISTURB} ?{_HOURS}",
            rf"{_HOURS},? ?(?:都|请)?{NO}{_DISTURB}",
            r"(?:(?:my )?quiet hours(?: are)?|(?:stay|be|keep) "
            rf"(?:quiet|silent)|免打扰(?:时间|时段)?[是为]?):? ?{_HOURS}",
        ),
        _quiet_hours,
    ),
)
