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
    ],
)
def test_the_days_are_read_and_taken_out(words, days):
    found, rest = days_in(f"quote {words}", TUESDAY)
    assert str(found) == days and rest.strip(" 到") == "quote"


@pytest.mark.parametrize(
    "words", ["we may ship", "线上周报", "目前天气", "demo on april 20", "v2026-13-45", "february 30", "due on friday"]
)
def test_other_words_and_days_to_come_are_left(words):
    assert days_in(words, TUESDAY) == (None, words)


@given(st.lists(st.sampled_from(["999", "0", "13", " months ago", "月", "日", "上", "周", "last ", "十", "前", " "])))
def test_any_words_give_past_days_or_none(pieces):
    found, _ = days_in("".join(pieces), TUESDAY)
    assert found is None or found.first <= found.last <= TUESDAY
