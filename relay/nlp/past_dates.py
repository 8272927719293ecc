"""Finds a date in a rule that has passed, and so may have ended the rule."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from relay.base import compiled, half_width
from relay.nlp.dates import DATES, month_number
from relay.nlp.script import simplified

# The most days after it was said that each can mean.
_RELATIVE = {
    r"\b(?:tomorrow|tonight)\b(?!['’])|明天|明晚|今晚": 1,
    r"\bthis week\b(?!['’])|[这本]个?(?:周|星期)": 7,
    r"\bnext week\b(?!['’])|下个?(?:周|星期)": 14,
    r"\bthis month\b(?!['’])|这个月|本月": 31,
}
# The date recurs, starts the rule, or is an example.
_STILL_HOLDS = (
    r"\b(?:every|each|always|daily|weekly|monthly|yearly|annual|birthday|anniversary|since|starting|after|as of|like"
    r"|such as|dates? (?:as|in)|format|e\.g)\b|\bfrom\b(?!.*\b(?:to|until)\b)"
    r"|每|[日周月]报|生日|纪念日|[日号天周月] ?(?:起|开始|[以之]后)|格式|写成|[例比]如"
)
_MAX_DAYS_BEFORE_SAID = 60


def past_date_in(text: str, said_on: date, today: date) -> str:
    """The words for the text's last date, if that has passed."""
    plain = simplified(half_width(text))
    dates = list(_dates_in(plain, said_on))
    if not dates or max(dates)[0] >= today or compiled(f"(?ai){_STILL_HOLDS}").search(plain):
        return ""
    return text[slice(*max(dates)[1])]


def _dates_in(text: str, said_on: date) -> Iterator[tuple[date, tuple[int, int]]]:
    for pattern, days in _RELATIVE.items():
        for found in compiled(f"(?ai){pattern}").finditer(text):
            yield said_on + timedelta(days), found.span()
    for pattern in DATES:
        for found in compiled(f"(?ai){pattern}").finditer(text):
            with suppress(ValueError):
                day = date(int(found["year"] or said_on.year), month_number(found["month"]), int(found["day"]))
                is_next_year = not found["year"] and (said_on - day).days > _MAX_DAYS_BEFORE_SAID
                yield day.replace(year=day.year + is_next_year), found.span()
