"""Which words are an answer, and to which item."""

import pytest

from tests.briefing.ask.test_ask import BRIEFING, in_window, raised, sent


@pytest.mark.parametrize("words", ["hold till N2 is done", "如果N2解决了", "Friday N2 不用管了"])
def test_an_item_in_mid_sentence_stays_open_and_is_asked_about(house, relay, words):
    assert house.say(f"N1 {words}").startswith("Passed to pm.\nDid you mean to answer N2 too?")
    assert (sent(relay), raised(house)) == ([("pm", words)], ["N2"])


@pytest.mark.parametrize("words", ["请处理了", "就处理了吧", "N95 masks, 200 boxes", "N5 batteries"])
def test_the_agent_gets_every_word(house, relay, words):
    assert house.say(f"N1 {words}") == "Passed to pm."
    assert sent(relay) == [("pm", words)]


@pytest.mark.parametrize(
    ("said", "receipt"), [("N5 日语考试几号报名？", "There is no item N5"), ("n 2 people are coming", "Passed to ops.")]
)
def test_a_slip_or_a_space_counts_only_in_what_is_surely_for_us(house, relay, said, receipt):
    in_window(house, "", command="brief")
    assert (in_window(house, said), sent(relay)) == (None, [])
    assert receipt in in_window(house, said, quoted=BRIEFING)
    house.wait(hours=1)
    assert receipt in house.say(said)


def test_in_a_window_an_unknown_number_starts_no_second_answer(house, relay):
    in_window(house, "", command="brief")
    assert in_window(house, "N1 Friday, N5 考完再说") == "Passed to pm."
    assert sent(relay) == [("pm", "Friday, N5 考完再说")]
