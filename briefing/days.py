"""Days, as people type and read them."""

import re
from datetime import date, timedelta

from relay.text import Text, UsageProblem, half_width

_DAYS_AGO = {"": 1, "yesterday": 1, "昨天": 1, "昨日": 1, "today": 0, "今天": 0, "今日": 0, "前天": 2}
_DATE = r"(?:([0-9]{4})[-/.年])?([0-9]{1,2})[-/.月]([0-9]{1,2})[日号號]?"
DAY = "|".join([_DATE, *filter(None, _DAYS_AGO)])

# Spelt out, because strftime follows the process's locale and not the `language` setting.
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def day_meant(written: str, today: date) -> date:
    """Nothing means yesterday; a date without a year means the last such date."""
    words = half_width(written).strip().lower()
    if words in _DAYS_AGO:
        return today - timedelta(_DAYS_AGO[words])
    try:
        if found := re.fullmatch(_DATE, words):
            month, day = int(found[2]), int(found[3])
            year = int(found[1] or today.year - ((month, day) > (today.month, today.day)))
            if 1970 <= year <= 9000:
                return date(year, month, day)
    except ValueError:
        pass
    raise UsageProblem(
        Text(
            f'"{written[:40]}" is not a date. Write it as YYYY-MM-DD, such as {today}.',
            f"「{written[:40]}」不是日期。请写成 YYYY-MM-DD，例如 {today}。",
        )
    )


def day_name(day: date) -> Text:
    return Text(
        f"{_WEEKDAYS[day.weekday()]} {day.day} {_MONTHS[day.month - 1]}",
        f"{day.month}月{day.day}日 周{'一二三四五六日'[day.weekday()]}",
    )
