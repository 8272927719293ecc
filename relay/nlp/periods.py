"""Reads the words that tie a rule to the day it was said, such as "this week" and "tomorrow"."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from relay.base import UsageError, any_of, compiled, half_width
from relay.nlp.corrections.classifier import Verdict, classify
from relay.nlp.dates import parse_deadline
from relay.nlp.markers import CHINESE_FUTURE, ENGLISH_FUTURE
from relay.nlp.script import has_chinese, simplified

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEK = "个?(?:周|星期|礼拜)"
_DAY = (
    rf"(?:{'|'.join(_WEEKDAYS)}|(?:下|[这本])?{_WEEK}[一二三四五六日天]|tomorrow|[明后]天"
    r"|\d{4}-\d\d?-\d\d?|\d\d?月\d\d?[日号])"
)
_PERIOD = "(?a)" + any_of(rf"""
    \b(?:until|till|through)_(?:this_)?(?P<until>(?:next_)?{_DAY})\b 到(?P<upto>{_DAY})为止
    (?P<before>{_DAY})[之以]?前(?=都?先?(?:别|不|禁止|暂停))
    (?:\bfor_the_next_|接下来的?|未来|这)(?P<span>(?:\d\d?|[一二两三四五六七八九十])\s?(?:(?:day|week|hour)s?\b|天|周))内?
    (?P<week>\b(?:for_)?(?:the_rest_of_)?this_week(?:end)?\b|[这本]{_WEEK}(?![一二三四五六日天报会])[末内]?)
    (?P<month>\b(?:for_)?(?:the_rest_of_)?this_month\b|[这本]个?月(?!报)内?)
    (?P<nextweek>\bnext_week\b|(?<![一以线])下{_WEEK}(?![一二三四五六日天报会]))
    (?P<today>\b(?:for_)?(?:today|tonight)\b|今[天晚])
    (?P<overmorrow>\bthe_day_after_tomorrow\b|(?<![以之然前最大])后天(?!气))
    (?P<tomorrow>\btomorrow\b|(?<![说注标写表声证])明[天早晚])
""")
_QUOTED = r"""(?a)"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」|`[^`\n]*`|(?<![a-z])'[^'\n]*'|\b\w+/[!-~]*|/[!-~]+"""
# In "每天晚上发明天的日程" and "when I say tomorrow", it is any day's tomorrow.
_RECURRING = any_of(rf"""
    \b(?:always|every|each|daily|weekly|monthly|when(?:ever)?|if|say|write|words?|means?|times?|{ENGLISH_FUTURE})\b
    {CHINESE_FUTURE} 每 永远 [次遍]了 [日周月]报.*(?:写|列|包[含括]) 的时候 如果 [说写](?=[今明后]天)
""")
_BEFORE_A_START = r"(?:\b(?:from|starting|as of|since|after|effective|beginning)(?: from)? |[从自])$"
_AFTER_A_START = r"起|开始|[以之]后| on(?:wards?)?\b(?! \w)"
_POSSESSIVE = r"['’]s|的|[^,。]{0,2}(?:日期|计划|天气)"
_LASTING_NEWS = (
    r"\b(?:\w{2,}[^e]ed|was|were|had|got|starts?|begins?|joins?|becomes?|moves?)\b|[了过]|入职|上任|生效|生日"
)
_CLAUSE_END = r"[,;。!?\n]|\.(?!\S)"


@dataclass(frozen=True)
class Period:
    rest: str
    """The text without the words for it."""
    ends_at: datetime | None
    """None if the rule may outlast it."""
    date_note: str
    """What to put after the text, so that it reads the same on a later day."""


def period_in(text: str, now: datetime) -> Period | None:
    """The one period that the text names. A rule that ends by mistake is lost, so in doubt it gets no end."""
    plain = simplified("".join(one if len(one.lower()) > 1 else one.lower() for one in half_width(text)))
    plain = compiled(_QUOTED).sub(lambda quoted: "§" * len(quoted[0]), plain)
    every = list(compiled(_PERIOD).finditer(plain))
    if len(every) != 1 or not (last := _last_moment(every[0], now)):
        return None
    (found,) = every
    before, after = plain[: found.start()], plain[found.end() :]
    starts = compiled(_BEFORE_A_START).search(before) or compiled(_AFTER_A_START).match(after)
    is_a_day = found.lastgroup in ("today", "tomorrow", "overmorrow")
    if not starts and (compiled(_RECURRING).search(plain) or (is_a_day and re.search(r"\bnever\b", plain))):
        return None
    ends = not starts and not compiled(_POSSESSIVE).match(after) and _limits_all(before, after)
    rest = f"{text[: found.start()].rstrip()} {text[found.end() :].lstrip()}".strip(" ,，")
    is_ahead = found.lastgroup in ("tomorrow", "overmorrow", "nextweek") or found["until"] == "tomorrow"
    return Period(rest, last if ends else None, _date_note(text, found, last.date()) if is_ahead else "")


def _limits_all(before: str, after: str) -> bool:
    """Not in "you sent the wrong file today, check attachments first", nor in "we moved to Berlin this month"."""
    *earlier, start = compiled(_CLAUSE_END).split(before)
    end, *later = compiled(_CLAUSE_END).split(after)
    own, others = f"{start.strip()} {end.strip()}".strip(), [one for one in (*earlier, *later) if one.strip()]
    if not own:
        return len(others) == 1 or not earlier
    if _is_an_order(own):
        return not any(map(_is_an_order, others))
    return not others and not compiled(_LASTING_NEWS).search(own)


def _is_an_order(clause: str) -> bool:
    return classify(clause, addressed=True) is Verdict.CORRECTION


def _last_moment(found: re.Match[str], now: datetime) -> datetime | None:
    today, kind = now.date(), found.lastgroup or ""
    days = {"today": 0, "tomorrow": 1, "overmorrow": 2, "week": 6 - today.weekday(), "nextweek": 13 - today.weekday()}
    days["month"] = monthrange(today.year, today.month)[1] - today.day
    words = found[kind]
    if kind in days:
        ahead = days[kind]
    elif named := re.fullmatch(rf"(next |下)?(?:({'|'.join(_WEEKDAYS)})|[这本]?{_WEEK}(.))", words):
        weekday = _WEEKDAYS.index(named[2]) if named[2] else min("一二三四五六日天".index(named[3]), 6)
        ahead = weekday - today.weekday() + 7 if named[1] else (weekday - today.weekday()) % 7
    else:
        try:
            return parse_deadline(words, now)
        except UsageError:
            return None
    return datetime.combine(today + timedelta(ahead), time(23, 59, 59), now.tzinfo)


def _date_note(text: str, found: re.Match[str], last: date) -> str:
    words = text[slice(*found.span(found.lastgroup or 0))]
    days = f"{last - timedelta(6)} – {last}" if found.lastgroup == "nextweek" else str(last)
    return f"（{words}：{days}）" if has_chinese(words) else f" ({words}: {days})"
