"""Normalises numbers, dates and times, so that "three days", "3d" and 三天 are equal."""

import re
from collections.abc import Callable
from decimal import Decimal


def _numbered(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * place for place, group in enumerate(words.split()) for word in group.split("/")}


_DIGITS = (
    _numbered("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen", 0)
    | _numbered("sixteen seventeen eighteen nineteen", 16)
    | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
    | _numbered("twice thrice/third fourth fifth sixth seventh eighth ninth tenth", 2)
    | _numbered("零/〇 一 二/两/俩 三 四 五 六 七 八 九", 0)
)
_SCALES = {"十": 10, "dozen": 12, "hundred": 100, "百": 100, "千": 1000}
_GROUPS = {"k": 1000, "thousand": 1000, "万": 10**4, "million": 10**6, "亿": 10**8, "billion": 10**9}
_MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep october/oct "
    "november/nov december/dec",
    1,
)
_WEEKDAYS = _numbered("monday/一 tuesday/二 wednesday/三 thursday/四 friday/五 saturday/六 sunday/日/天", 1)
_WEEKDAYS |= {"mon": 1, "tue": 2, "wed": 3, "thu": 4, "fri": 5}
_UNITS = {
    spelling: group.split("/")[0]
    for group in """
        %/percent/百分之 ms/millisecond/毫秒 s/sec/second/秒钟/秒 min/minute/分钟 h/hr/hour/小时 d/day/天
        week/周/星期 month/个月 year/年 kb mb gb tb kg/公斤 km/公里 $/usd/dollar/美元/美金 ¥/cny/rmb/yuan/元/块钱
        €/eur/euro/欧元 £/gbp/英镑 x/倍 tenths/成
    """.split()  # noqa: SIM905
    for spelling in group.split("/")
}
_RELATIVE = {"明天": "tomorrow", "明日": "tomorrow", "今晚": "tonight", "下周": "next week", "上周": "last week"}
_RELATIVE |= {"下个月": "next month", "上个月": "last month", "周末": "weekend", "一半": "half"}


def _any_of(*tables: dict[str, int] | dict[str, str]) -> str:
    words = sorted({word for table in tables for word in table}, key=len, reverse=True)
    return "|".join(rf"(?<![a-z]){word}(?![a-z])" if word.isascii() else word for word in words)


_PART = rf"\d{{1,30}}(?:,\d{{3}}(?!\d)){{0,9}}(?:\.\d+)?|{_any_of(_DIGITS, _SCALES, _GROUPS)}"
_SCALE = _any_of(_SCALES, _GROUPS)
_HAN = "[零〇一二两三四五六七八九十百千万亿]"
_NUMBER = (
    rf"(?:{_PART})(?:[ -]?(?:{_SCALE})|(?<={_HAN}){_HAN}|(?<=ty)[ -](?:one|two|three|four|five|six|seven|eight|nine)\b"
    rf"|(?:(?<=hundred)|(?<=thousand)) (?:{_any_of(_DIGITS)})){{0,20}}"
)
_SMALL = r"\d{1,2}|[一二两三四五六七八九十]{1,3}"
_UNIT = "|".join(
    re.escape(unit) + ("s?(?![a-z])" if unit.isascii() and unit.isalpha() else "")
    for unit in sorted(_UNITS, key=len, reverse=True)
).replace("|成", "|成(?![功员本果])")
_MONTH = _any_of(_MONTHS)
_NO_NUMBERS = "十分(?!钟)|万一|千万(?=[别不要])|第三方|零售|[统唯同]一|一[律直起些致旦定般样切共]|[下进]一步"


def _value(written: str) -> Decimal:
    total = group = digit = Decimal(0)
    for part in re.findall(_PART, written):
        if part in _GROUPS:
            total, group, digit = total + ((group + digit) or 1) * _GROUPS[part], Decimal(0), Decimal(0)
        elif part in _SCALES:
            group, digit = group + (digit or 1) * _SCALES[part], Decimal(0)
        elif part in _DIGITS:
            digit = digit * (1 if part.isascii() else 10) + _DIGITS[part]  # twenty-one, but 二〇二六
        else:
            digit = Decimal(part.replace(",", ""))
    if clipped := re.search("([百千万])([一二两三四五六七八九])$", written):  # 两万五 is 25,000
        digit *= (_SCALES | _GROUPS)[clipped[1]] // 10
    return (total + group + digit).normalize()


def _amount(match: re.Match[str]) -> str:
    unit = match["before"] or match["after"] or ""
    if match["number"] in ("one", "一"):  # Far more often an article than a count.
        return ""
    return f"{_value(match['number']):f} {_UNITS.get(unit) or _UNITS.get(unit[:-1], '')}".strip()


def _date(match: re.Match[str]) -> str:
    return f"date {_MONTHS.get(match['month']) or _value(match['month']):.0f}-{_value(match['day']):f}"


def _time(match: re.Match[str]) -> str:
    hour = int(_value(match["hour"]))
    afternoon = hour < 12 and re.search("pm|下午|晚上", match[0])
    return f"time {hour + 12 if afternoon else hour}:{30 if '半' in match[0] else int(match['minute'] or 0):02}"


_PARSERS: list[tuple[str, Callable[[re.Match[str]], str]]] = [
    (r"(?<![\d.])\d+(?:\.\d+){2,}", lambda match: match[0]),
    (r"(?<=\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)", _date),
    (rf"(?P<month>{_SMALL}) ?月 ?(?P<day>{_SMALL}) ?[日号]", _date),
    (rf"(?P<month>{_MONTH}) (?P<day>\d\d?)(?:st|nd|rd|th)?\b", _date),
    (rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)? (?P<month>{_MONTH})", _date),
    (r"(?<!\d)(?P<hour>\d\d?)(?::(?P<minute>\d\d)|(?= ?[ap]m\b))(?: ?[ap]m\b)?", _time),
    (rf"(?:[上下]午|[早晚]上|凌晨|(?=\d)) ?(?P<hour>{_SMALL}) ?点(?:半|(?P<minute>\d\d)分?)?", _time),
    (_NO_NUMBERS, lambda _: ""),
    (r"(?:周|星期|礼拜)([一二三四五六日天])", lambda match: f"weekday {_WEEKDAYS[match[1]]}"),
    (rf"\b({'|'.join(filter(str.isascii, _WEEKDAYS))})s?\b", lambda match: f"weekday {_WEEKDAYS[match[1]]}"),
    ("|".join([*_RELATIVE, *_RELATIVE.values()]), lambda match: _RELATIVE.get(match[0], match[0])),
    (
        rf"(?:(?P<before>[$¥€£]|百分之) ?)?(?P<number>{_NUMBER})(?:st|nd|rd|th|\+)?"
        rf"(?:(?: straight| consecutive| more| ?个(?!月))?[ -]?(?P<after>{_UNIT})| ?张)?",  # 张 is also a surname.
        _amount,
    ),
]
_COMPILED = [(re.compile(pattern, re.ASCII), parse) for pattern, parse in _PARSERS]


def take_quantities(lower_case: str) -> tuple[set[str], str]:
    """The quantities, and the text with blanks in their place."""
    found: set[str] = set()
    for pattern, parse in _COMPILED:
        found.update(filter(None, map(parse, pattern.finditer(lower_case))))
        lower_case = pattern.sub(" ", lower_case)
    return found, lower_case
