"""Which words end a rule, and which only mention a day."""

from datetime import datetime

import pytest

from relay.nlp.periods import period_in
from tests.household import SHANGHAI

NOW = datetime(2026, 4, 7, 10, tzinfo=SHANGHAI)


@pytest.mark.parametrize(
    "text",
    [
        "don't leave bugs until tomorrow",
        "Do not postpone tasks to next week",
        "don't promise customers delivery tomorrow",
        "Sort tasks due today first",
        "Don't cite USA Today",
        "Reminders should show events for the next 7 days",
        "We switch to pnpm this week",
        "Today is my wedding anniversary",
        "Don't use emoji like you did today",
        "今天这种错误不要再犯",
        "别把活拖到明天",
        "周报里加上下周重点",
        "不要对客户说本周不能上线",
        "本月到期的发票要标红",
        "今天决定报价统一用美元",
        "周五之前不交周报要提醒我",
    ],
)
def test_a_rule_that_only_mentions_a_day_gets_no_end_and_no_date(text):
    period = period_in(text, NOW)
    assert not (period and (period.ends_at or period.date_note))


@pytest.mark.parametrize(
    "text",
    ["The old API shuts down tomorrow", "Alice leaves the company tomorrow", "公司明天改名叫星河", "明天涨价到30元"],
)
def test_a_lasting_change_gets_its_date_and_no_end(text):
    period = period_in(text, NOW)
    assert period.ends_at is None and "2026-04-08" in period.date_note


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I'm on holiday this week, don't ping me", 12),
        ("We are moving servers this week, so hold off on deploys", 12),
        ("I will be away next week", 19),
        ("this week, reply in English", 12),
        ("don't schedule meetings for tomorrow", 8),
        ("给客户的邮件这周别发", 12),
        ("这周别改配置", 12),
        ("这周报价用人民币", 12),
        ("下周三给客户演示", 15),
        ("no deploys this Friday", 10),
        ("这周一定别上线", 12),
        ("接下来三天别发推", 10),
    ],
)
def test_an_order_or_an_absence_ends_with_its_period(text, day):
    assert period_in(text, NOW).ends_at.day == day
