"""Reads the words that tie a rule to the day it was said, such as "this week" and "tomorrow"."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from relay.base import UsageError, any_of, compiled, half_width
from relay.nlp.corrections.classifier import Classification, classify
from relay.nlp.dates import WEEKDAYS, end_of_day, parse_deadline, weekday_number
from relay.nlp.markers import CHINESE_FUTURE, ENGLISH_FUTURE
from relay.nlp.script import has_chinese, simplified

_WEEK = "个?(?:周|星期|礼拜)"
_DAY_OF_WEEK = "(?:一(?![定直律起共样切概])|[二三四五六日天](?![个次天]))"
_DAY = (
    rf"(?:{'|'.join(WEEKDAYS)}|(?:下|[这本])?{_WEEK}[一二三四五六日天]|tomorrow|[明后]天"
    r"|\d{4}-\d\d?-\d\d?|\d\d?月\d\d?[日号])"
)
_PERIOD = "(?a)" + any_of(rf"""
    \b(?:until|till|through)_(?:this_)?(?P<until>(?:next_)?{_DAY})\b 到(?P<upto>{_DAY})为止
    (?P<before>{_DAY})[之以]?前(?=都?先?(?:别|不|禁止|暂停))
    (?:\bfor_the_next_|接下来的?|未来|这)(?P<span>(?:\d\d?|[一二两三四五六七八九十])\s?(?:(?:day|week|hour)s?\b|天|周))内?
    (?P<weekday>\b(?:this|next)_(?:{"|".join(WEEKDAYS)})\b|(?:(?<![一以线下])下|[这本]){_WEEK}{_DAY_OF_WEEK})
    (?P<week>\b(?:for_)?(?:the_rest_of_)?this_week(?:end)?\b|[这本]{_WEEK}(?!{_DAY_OF_WEEK}|报(?![价销表名告])|会(?![议员]))[末内]?)
    (?P<month>\b(?:for_)?(?:the_rest_of_)?this_month\b|[这本]个?月(?!报(?![价销表名告]))内?)
    (?P<nextweek>\bnext_week\b|(?<![一以线])下{_WEEK}(?!{_DAY_OF_WEEK}|报(?![价销表名告])|会(?![议员])))
    (?P<today>\b(?:for_)?(?:today|tonight)\b|今[天晚])
    (?P<overmorrow>\bthe_day_after_tomorrow\b|(?<![以之然前最大])后天(?!气))
    (?P<tomorrow>\btomorrow\b|(?<![说注标写表声证])明[天早晚])
""")
_QUOTED = r"""(?a)"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」|`[^`\n]*`|(?<![a-z])'[^'\n]*'|\b\w+/[!-~]*|/[!-~]+"""
# In "每天晚上发明天的日程" and "when I say tomorrow", it is any day's tomorrow.
_RECURRING = any_of(rf"""
    \b(?:always|every|each|daily|weekly|monthly|when(?:ever)?|if|say|write|words?|means?|times?|{ENGLISH_FUTURE})\b
    {CHINESE_FUTURE} 每 永远 [次遍]了 [日周月]报.*(?:写|列|包[含括]) 的时候 如果
""")
_BEFORE_A_START = r"(?:\b(?:from|starting|as of|since|after|effective|beginning)(?: from)? |[从自])$"
_AFTER_A_START = r"起|开始|[以之]后| on(?:wards?)?\b(?! \w)"
# After these, the period is part of what is said, shown or put off: "don't promise delivery tomorrow".
_GOVERNED = any_of(r"""
    \b(?:due|that|what|which|who|promis\w+|tell|claim|mention|cite|cover|show|list|include)s?\b
    \w_(?:postpone|delay|defer|leave|put_off|wait)_(?!$)
    \b(?:to|of|the|as|than|before|meaning)_$ \w_(?:like|above|you|assume)_ ^(?!.*\b(?:is|are|am)_).*\w\w[^e]ed_$
    [拖留推等]迟?到$ 承诺 答应 [说写讲列放看用有分含给提要] 加上 处理 汇报 总结
""")
_QUALIFIES = any_of(r"""
    ['’]s 的 这[种样类] _in_\w+_(?:must|should) ,_not\b 不[^要用].{0,8}[就要]
    (?!都?先?(?:别|不要|不用|暂|禁止))[^,。]{0,4}(?:的|日期|计划|天气|头条|要闻|栏目|额)
""")
_AN_ORDER_FOLLOWS = r"都?先?(?:别|不|禁止|暂|缓|停|只|用)"
_HOLD = any_of(r"""
    (?<!not_)(?<!n.t_)\b(?:hold|pause|freeze|suspend|postpone|delay|defer)\b
    暂[停缓] 缓一?[缓下] 先[放停别不] 停一?[停下] 冻结
""")
_BAN = r"\b(?:don['’]?t|do not|no)\b|别|不[要用许准能]|禁止"
_PASSING_STATE = any_of(r"""
    (?:\b(?:am|is|are|be)|['’](?:m|re))_(?:away|off(?!_the))\b
    \b(?:ooo|out_of_(?:the_)?office|holiday|vacation|on_leave|sick|travell?ing|frozen|paused|maintenance|on_call)\b
    出差 [休请放]假 不在 搬家 维护 值班 封[版网]
""")
_APPOINTMENT = r"\b(?:demo|meeting|call|interview|flight|visit|dinner|lunch)\b|演示|开会|会议|面试|拜访|见|航班|聚餐"
_LASTING = any_of(r"""
    \b(?:was|were|had|got|(?:start|begin|join|become|move|adopt|decide|switch|change|learn|shut|roll)(?:e?[sd])?)\b
    [了过] 入职 上任 生效 决定 统一 一律 规[矩定] 教训 [改换][成为到用名]
""")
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
    is_a_name = bool(re.search(r"\w $", before)) and text[found.start()].isupper()  # "USA Today"
    if not starts and (is_a_name or _is_any_day(before, after)):
        return None
    ends = not starts and not compiled(_QUALIFIES).match(after) and _limits_all(before, after)
    rest = f"{text[: found.start()].rstrip()} {text[found.end() :].lstrip()}".strip(" ,，")
    is_ahead = found.lastgroup in ("tomorrow", "overmorrow", "nextweek", "weekday") or found["until"] == "tomorrow"
    return Period(rest, last if ends else None, _date_note(text, found, last.date()) if is_ahead else "")


def puts_on_hold(text: str) -> bool:
    return bool(compiled(_HOLD).search(simplified(text.lower()))) and not re.search("[?？吗嗎]", text)


def _is_any_day(before: str, after: str) -> bool:
    """Whether the period counts from whenever the rule is followed."""
    if compiled(rf"{_RECURRING}|\bnever\b").search(f"{before} {after}"):
        return True
    start = compiled(_CLAUSE_END).split(before)[-1]
    is_a_topic = compiled(_AN_ORDER_FOLLOWS).match(after) and not compiled(_BAN).search(start)  # 给客户的邮件这周别发
    return not is_a_topic and bool(compiled(_GOVERNED).search(start))


def _limits_all(before: str, after: str) -> bool:
    """It takes an order or a passing event that the period frames, and nothing else that might outlast it."""
    *earlier, start = (one.strip() for one in compiled(_CLAUSE_END).split(before))
    end, *later = (one.strip() for one in compiled(_CLAUSE_END).split(after))
    own, others = f"{start} {end}".strip(), [one for one in (*earlier, *later) if one]
    if not own:
        return bool(others) and (len(others) == 1 or not earlier) and all(map(_may_be_brief, others))
    is_at_the_edge = not (start and end) or compiled(_AN_ORDER_FOLLOWS).match(end)
    if is_at_the_edge and _may_be_brief(own):
        return not any(map(_is_an_order, others))
    if compiled(_LASTING).search(own):
        return False
    if not others:
        return bool(compiled(f"{_PASSING_STATE}|{_APPOINTMENT}").search(own)) and not _is_an_order(own)
    # A reason, and what stops meanwhile: "I am away this week, don't ping me".
    is_passing = compiled(_PASSING_STATE).search(own)
    return all(puts_on_hold(one) or (is_passing and compiled(_BAN).search(one)) for one in others)


def _may_be_brief(clause: str) -> bool:
    """Whether it is an order, and not news of a change that stays."""
    if puts_on_hold(clause):
        return True
    return _is_an_order(clause) and bool(compiled(_BAN).search(clause) or not compiled(_LASTING).search(clause))


def _is_an_order(clause: str) -> bool:
    return classify(clause, addressed=True) is Classification.CORRECTION


def _last_moment(found: re.Match[str], now: datetime) -> datetime | None:
    today, kind = now.date(), found.lastgroup or ""
    days = {"today": 0, "tomorrow": 1, "overmorrow": 2, "week": 6 - today.weekday(), "nextweek": 13 - today.weekday()}
    days["month"] = monthrange(today.year, today.month)[1] - today.day
    words = found[kind]
    if kind in days:
        ahead = days[kind]
    elif named := re.fullmatch(rf"(?:this )?(next |下)?(?:({'|'.join(WEEKDAYS)})|[这本]?{_WEEK}(.))", words):
        weekday = weekday_number(named[2] or named[3])
        ahead = weekday - today.weekday() + 7 if named[1] else (weekday - today.weekday()) % 7
    else:
        try:
            return parse_deadline(words, now)
        except UsageError:
            return None
    return end_of_day(today + timedelta(ahead), now.tzinfo)


def _date_note(text: str, found: re.Match[str], last: date) -> str:
    words = text[slice(*found.span(found.lastgroup or 0))]
    days = f"{last - timedelta(6)} – {last}" if found.lastgroup == "nextweek" else str(last)
    return f"（{words}：{days}）" if has_chinese(words) else f" ({words}: {days})"
