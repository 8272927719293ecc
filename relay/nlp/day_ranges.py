"""Reads the past days that a question asks about, such as 昨天, "last week" and "in March"."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from relay.base import any_of, compiled
from relay.nlp.dates import DATES, MONTH, SMALL_NUMBERS, WEEKDAYS, month_number, weekday_number

_ENGLISH_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = SMALL_NUMBERS | {word: number for number, word in enumerate(_ENGLISH_NUMBERS, 1)} | {"few": 3, "几": 3}
_COUNT = rf"(?P<count>[0-9]{{1,3}}|[二三四五六七八九]?十[一二三四五六七八九]?|{'|'.join(_NUMBERS)})"
_UNIT = r"(?P<unit>days?\b|weeks?\b|months?\b|天|个?(?:周|星期|礼拜)|个?月)"
_WHICH = r"(?P<which>\blast |\bthis |(?<![一以线马晚早加])上上?|这|(?<![基日成版脚文样副资根])本)"
_NO_REPORT = "(?!报(?![价销表名告错警]))"  # 周报 is a weekly report, but 上周报价 is last week's quote.
_CHINESE_WEEKDAY = "(?<=[周期拜])(?:一(?![共直起些下])|[二三四五六天](?![个次])|日(?![报志程记历]))"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)}|{_CHINESE_WEEKDAY})"
_DAYS_AGO = {
    r"\b(?:the )?day before yesterday\b|(?<![大以之提目当])前天(?!气)": 2,
    r"大前天": 3,
    r"\b(?:yesterdays?|last night)\b|昨[天日晚]": 1,
    r"\b(?:todays?|tonight|this (?:morning|afternoon))\b|今[天日早晚]": 0,
}
_MONTHS = (
    rf"\b{MONTH},? (?P<year>20[0-9]{{2}})\b",
    rf"\b(?:in|during|since|last) {MONTH}\b",
    r"(?:(?P<year>20[0-9]{2}) ?年 ?)?(?<![0-9])(?P<month>[0-9]{1,2}|十[一二]|[一二三四五六七八九十]) ?月份?",
    r"(?<![\w./-])(?P<year>20[0-9]{2})-(?P<month>[0-9]{2})(?![\w/-])",
)
_LEADING = (
    r"(?:\b(?:(?P<since>since|after)|(?P<before>before|until|by|as of|prior to)|between|from) (?:the )?|自?从)?"
    r"(?P<year>[去今]年)? ?$"
)
_TRAILING = r"(?P<since>以来|[以之]后)|(?P<before>[以之]前)|之间|期间|"
_SAME_MONTH = r"([0-9]{1,2} ?月) ?[0-9]{1,2} ?[日号] ?[-–~到至] ?(?=[0-9]{1,2} ?[日号])"
# Whatever names a day has one of these. Most texts have none, and are spared some twenty searches.
_HINT = rf"(?a)[0-9天日晚早周期拜月]|day|week|month|night|morning|afternoon|\b{MONTH}\b"
_UP_TO = any_of(r"_?(?:to|and|until|through|[-–~到至和])_?")


@dataclass(frozen=True)
class DayRange:
    first: date
    last: date

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        ends = dict.fromkeys("…" if day == date.min else str(day) for day in (self.first, self.last))
        return " – ".join(ends)


_Found = tuple[re.Match[str], date, date]


def days_in(text: str, today: date) -> tuple[DayRange | None, str]:
    """The days that a folded text names, and the rest of it. A date that is still to come is left in as words."""
    if not compiled(_HINT).search(text):
        return None, text
    text = compiled(_SAME_MONTH).sub(r"\g<0>\1", text)  # 4月1日到3日
    ranges, rest, previous_end = list[DayRange](), text, 0
    for found, first, last in sorted(_named(text, today), key=lambda one: (one[0].start(), -one[0].end())):
        if found.start() < previous_end or first > today:
            previous_end = max(previous_end, found.end())
            continue
        leading, trailing = _leading(found, previous_end), compiled(_TRAILING).match(text, found.end())
        assert trailing
        start, end = leading.start(), trailing.end()
        if ranges and compiled(_UP_TO).fullmatch(text, previous_end, found.start()):
            start = previous_end
        elif leading["since"] or trailing["since"] or found[0].startswith("since"):
            last = today
        elif leading["before"] or trailing["before"]:
            first = date.min
        ranges.append(DayRange(first, min(last, today)))
        rest, previous_end = rest[:start] + " " * (end - start) + rest[end:], end
    if not ranges:
        return None, text
    return DayRange(min(one.first for one in ranges), max(one.last for one in ranges)), rest


def speaks_of(note: str, written_on: date, days: DayRange) -> bool:
    """Whether a folded note names one of the days: by its date, or as "yesterday" or "last week"."""
    named = (*_written(note, written_on), *_relative(note, written_on))
    longest = max(timedelta(6), days.last - days.first)
    return any(first <= days.last and days.first <= last and last - first <= longest for _, first, last in named)


def _leading(found: re.Match[str], start: int = 0) -> re.Match[str]:
    """The words just before a date that belong to it, such as "since". They may be none."""
    leading = compiled(f"(?a){_LEADING}").search(found.string, max(start, found.start() - 20), found.start())
    assert leading
    return leading


def _named(text: str, today: date) -> Iterator[_Found]:
    """What is written as a date overrules the rest: "last week, on 3 May"."""
    yield from list(_written(text, today)) or _relative(text, today)


def _written(text: str, today: date) -> Iterator[_Found]:
    for found in _matches(text, *DATES, *_MONTHS):
        with suppress(ValueError):
            month, day = _month(found), found.groupdict().get("day")
            year = int(found.groupdict().get("year") or _year_meant(found, month, today))
            first = date(year, month, int(day or 1))
            yield found, first, first if day else _end_of_month(first)


def _relative(text: str, today: date) -> Iterator[_Found]:
    monday = today - timedelta(today.weekday())
    for pattern, days in _DAYS_AGO.items():
        yield from ((found, today - timedelta(days), today - timedelta(days)) for found in _matches(text, pattern))
    for found in _matches(text, rf"(?:\b(?:last|past) |最?近|过去|(?<!提)[这前](?=[两几三])){_COUNT} ?{_UNIT}"):
        yield found, today - _count(found) * _length(found), today
    for found in _matches(text, rf"\b(?:the last|past) {_UNIT}"):
        yield found, today - _length(found), today
    for found in _matches(text, rf"(?<![a-z0-9]){_COUNT} ?{_UNIT}(?: ago\b|前)"):
        day, doubt = today - _count(found) * _length(found), _length(found) // 2
        yield found, day - doubt, day + doubt
    for found in _matches(text, rf"{_WHICH}(?:weeks?\b|个?(?:周|星期|礼拜){_NO_REPORT})"):
        first = monday - timedelta(weeks=_back(found))
        yield found, first, first + timedelta(6)
    for found in _matches(text, rf"{_WHICH}(?:months?\b|个?月{_NO_REPORT})"):
        first = today.replace(day=1)
        for _ in range(_back(found)):
            first = (first - timedelta(1)).replace(day=1)
        yield found, first, _end_of_month(first)
    for found in _matches(text, rf"{_WHICH}(?:个?(?:周|星期|礼拜))?{_WEEKDAY}"):
        weekday = weekday_number(found["weekday"])
        day = monday + timedelta(weekday, weeks=-_back(found))
        if found["which"] == "last ":
            day = today - timedelta((today.weekday() - weekday) % 7 or 7)
        yield found, day, day


def _matches(text: str, *patterns: str) -> Iterator[re.Match[str]]:
    return (found for pattern in patterns for found in compiled(f"(?a){pattern}").finditer(text))


def _month(found: re.Match[str]) -> int:
    name = found["month"]
    return month_number(name) if name.isascii() else _chinese_number(name)


def _year_meant(found: re.Match[str], month: int, today: date) -> int:
    """Unless the words say, a month soon to come is a plan, and any other is past."""
    leading = _leading(found)
    if leading["year"]:
        return today.year - (leading["year"] == "去年")
    if leading["since"] == "since" or found[0].startswith(("since", "last")):
        return today.year - (month > today.month)
    return today.year - (month > today.month + 4) + (month <= today.month - 8)


def _chinese_number(written: str) -> int:
    tens, has_ten, units = written.rpartition("十")
    return (10 * SMALL_NUMBERS.get(tens, 1) if has_ten else 0) + SMALL_NUMBERS.get(units, 0)


def _end_of_month(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def _count(found: re.Match[str]) -> int:
    count = found["count"]
    return _NUMBERS.get(count) or (int(count) if count.isascii() else _chinese_number(count))


def _length(found: re.Match[str]) -> timedelta:
    unit = found["unit"]
    return timedelta(1 if re.match("day|天", unit) else 30 if re.search("month|月", unit) else 7)


def _back(found: re.Match[str]) -> int:
    return found["which"].count("上") + (found["which"] == "last ")
