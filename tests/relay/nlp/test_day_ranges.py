from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.nlp.day_ranges import days_in

TUESDAY = date(2026, 4, 7)


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("yesterday", "2026-04-06"),
        ("the day before yesterday", "2026-04-05"),
        ("大前天", "2026-04-04"),
        ("上周", "2026-03-30 – 2026-04-05"),
        ("this week", "2026-04-06 – 2026-04-07"),
        ("上周五", "2026-04-03"),
        ("last monday", "2026-04-06"),
        ("上个月", "2026-03-01 – 2026-03-31"),
        ("最近三天", "2026-04-04 – 2026-04-07"),
        ("2 days ago", "2026-04-05"),
        ("in december", "2025-12-01 – 2025-12-31"),
        ("3月2日到3月5日", "2026-03-02 – 2026-03-05"),
        ("since march", "2026-03-01 – 2026-04-07"),
        ("2026-03-02", "2026-03-02"),
        ("4月1日到3日", "2026-04-01 – 2026-04-03"),
        ("从4月1日到4月3日之间", "2026-04-01 – 2026-04-03"),
        ("between april 1 and april 3", "2026-04-01 – 2026-04-03"),
        ("since last friday", "2026-04-03 – 2026-04-07"),
        ("上周以来", "2026-03-30 – 2026-04-07"),
        ("before yesterday", "… – 2026-04-06"),
        ("since july", "2025-07-01 – 2026-04-07"),
        ("去年3月", "2025-03-01 – 2025-03-31"),
        ("十五天前", "2026-03-23"),
        ("二十天前", "2026-03-18"),
    ],
)
def test_the_days_are_read_and_taken_out(words, days):
    found, rest = days_in(f"quote {words}", TUESDAY)
    assert str(found) == days and rest.strip() == "quote"


@pytest.mark.parametrize("subject", ["报价", "报销", "日志"])
def test_a_subject_keeps_its_first_character(subject):
    found, rest = days_in(f"上周{subject}", TUESDAY)
    assert (str(found), rest.strip()) == ("2026-03-30 – 2026-04-05", subject)


def test_a_date_early_next_year_is_still_to_come():
    assert days_in("demo on january 5", date(2026, 12, 31)) == (None, "demo on january 5")


@pytest.mark.parametrize(
    "words",
    [
        *("we may ship", "线上周报", "目前天气", "v2026-13-45", "february 30", "基本月薪", "日本周边", "提前三天通知"),
        *("demo on april 20", "due on friday", "july 1 deadline"),
    ],
)
def test_other_words_and_days_to_come_are_left(words):
    assert days_in(words, TUESDAY) == (None, words)


@given(st.lists(st.sampled_from(["999", "0", "13", " months ago", "月", "日", "上", "周", "last ", "十", "前", " "])))
def test_any_words_give_past_days_or_none(pieces):
    found, _ = days_in("".join(pieces), TUESDAY)
    assert found is None or found.first <= found.last <= TUESDAY
