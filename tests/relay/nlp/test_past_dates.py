from datetime import date

import pytest

from relay.nlp.past_dates import past_date_in


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The office is closed until 2026-04-10.", "2026-04-10"),
        ("４月２０號前交稿", "４月２０號"),
        ("Closed from April 9 to April 12th", "April 12th"),
        ("No deploys this week", "this week"),
        ("明天下午三点给客户演示", "明天"),
        ("The sale runs 10 April to 10 June", ""),
        ("Renew by 15 January", ""),
        ("From 10 April quote in euros", ""),
        ("4月10日起涨价", ""),
        ("Her birthday is 12 April", ""),
        ("Write dates like 2026-03-05", ""),
        ("Write dates as 2026-03-05", ""),
        ("Use API version v2025-01-01", ""),
        ("List tomorrow's meetings", ""),
        ("Due on 31 April", ""),
    ],
)
def test_only_a_date_that_has_ended_is_found(text, words):
    assert past_date_in(text, said_on=date(2026, 4, 7), today=date(2026, 5, 1)) == words
