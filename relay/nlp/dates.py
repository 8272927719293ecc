"""Parses and formats days and deadlines."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo

from relay.base import Text, UsageError, half_width

_DAYS_AGO = {"": 1, "yesterday": 1, "昨天": 1, "昨日": 1, "today": 0, "今天": 0, "今日": 0, "前天": 2}
_DAYS_AHEAD = {"today": 0, "今天": 0, "tomorrow": 1, "明天": 1, "后天": 2, "後天": 2}
_DATE = r"(?:([0-9]{4})[-/.年])?([0-9]{1,2})[-/.月]([0-9]{1,2})[日号號]?"
DAY = "|".join([_DATE, *filter(None, _DAYS_AGO)])

_UNITS = {
    "s|secs?|seconds?|秒": timedelta(seconds=1),
    "m|mins?|minutes?|分[钟鐘]": timedelta(minutes=1),
    "h|hrs?|hours?|[个個]?小[时時]": timedelta(hours=1),
    "d|days?|天|日": timedelta(days=1),
    "w|weeks?|[周週]|[个個]?星期": timedelta(weeks=1),
    "mo|months?|[个個]月": timedelta(days=30),
    "y|years?|年": timedelta(days=365),
}
SMALL_NUMBERS = {digit: number for number, digit in enumerate("一二三四五六七八九十", 1)} | {"两": 2, "兩": 2}

MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY_OF_MONTH, _YEAR = r"(?P<day>[0-9]{1,2})", r"(?P<year>20[0-9]{2})"
# Dates as they stand in running text.
DATES = (
    rf"(?<![\w./-]){_YEAR}[-/](?P<month>[0-9]{{1,2}})[-/]{_DAY_OF_MONTH}(?![\w/-]|\.\w)",
    rf"(?:{_YEAR} ?年 ?)?(?P<month>[0-9]{{1,2}}) ?月 ?{_DAY_OF_MONTH} ?[日号]",
    rf"\b{MONTH}\.? {_DAY_OF_MONTH}(?:st|nd|rd|th)?\b(?:,? {_YEAR})?",
    rf"\b{_DAY_OF_MONTH}(?:st|nd|rd|th)? (?:of )?{MONTH}\b(?:,? {_YEAR})?",
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

# Spelt out, because strftime follows the process's locale and not the `language` setting.
_SHORT_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SHORT_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def parse_day(written: str, today: date) -> date:
    """Parses a day. Empty text means yesterday; a date without a year means the last such date."""
    words = half_width(written).strip(" .。").lower()
    if words in _DAYS_AGO:
        return today - timedelta(_DAYS_AGO[words])
    if day := _date_in(words, today, ahead=False):
        return day
    raise UsageError(
        Text(
            f'"{written[:40]}" is not a date. Write it as YYYY-MM-DD, such as {today}.',
            f"「{written[:40]}」不是日期。请写成 YYYY-MM-DD，例如 {today}。",
        )
    )


def parse_deadline(written: str, now: datetime) -> datetime:
    """Parses a deadline: a duration from now, or a day, which means its end."""
    words, today = half_width(written).strip(" .。").lower(), now.date()
    for unit, length in _UNITS.items():
        if found := re.fullmatch(rf"([1-9][0-9]{{0,2}}|[{''.join(SMALL_NUMBERS)}])\s*(?:{unit})[后後]?", words):
            return now + length * (SMALL_NUMBERS.get(found[1]) or int(found[1]))
    day = today + timedelta(_DAYS_AHEAD[words]) if words in _DAYS_AHEAD else _date_in(words, today, ahead=True)
    if day and day >= today:
        return end_of_day(day, now.tzinfo)
    example = today + timedelta(7)
    raise UsageError(
        Text(
            f"Say how long, such as 7d, 12h or 2w, or give a date that has not passed, such as {example}.",
            f"请写时长，例如 7天、12小时、2周；或者写一个还没过去的日期，例如 {example}。",
        )
    )


def _date_in(words: str, today: date, *, ahead: bool) -> date | None:
    if found := re.fullmatch(_DATE, words):
        written, now = (int(found[2]), int(found[3])), (today.month, today.day)
        year = int(found[1] or today.year + ((written < now) if ahead else -(written > now)))
        with suppress(ValueError):
            return date(year, *written) if 1970 <= year <= 9000 else None
    return None


def end_of_day(day: date, zone: tzinfo | None) -> datetime:
    return datetime.combine(day, time(23, 59, 59), zone)


def month_number(written: str) -> int:
    return int(written) if written.isdigit() else _SHORT_MONTHS.index(written[:3].title()) + 1


def weekday_number(name: str) -> int:
    """Of "friday", or the 五 of 周五. Monday is 0."""
    return WEEKDAYS.index(name) if name.isascii() else min("一二三四五六日天".index(name), 6)


def weekday_name(day: date) -> Text:
    return Text(_SHORT_WEEKDAYS[day.weekday()], f"周{'一二三四五六日'[day.weekday()]}")


def day_name(day: date) -> Text:
    weekday = weekday_name(day)
    return Text(f"{weekday.en} {day.day} {_SHORT_MONTHS[day.month - 1]}", f"{day.month}月{day.day}日 {weekday.zh}")
