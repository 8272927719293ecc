"""What becomes of a transcript."""

import pytest

from relay.commands.voice import answer_transcript
from relay.rules.proposals import Proposals
from tests.bots.test_openclaw_windows import in_group
from tests.household import GROUP, OWNER

pytestmark = pytest.mark.small_team


def waiting(house):
    with house.app.context.database.read() as db:
        return [(one.text, one.scope, one.private) for one in Proposals(db, house.now).waiting()]


def say_to_the_bot(house, transcript):
    note = {"chat": f"telegram:{OWNER}", "id": "1", "sender_id": OWNER, "private": True, "sent_at": str(house.now)}
    with house.app.context.database.write() as db:
        answer_transcript(house.app.context, db, note, transcript)


@pytest.mark.small_team("kelly", "ross")
@pytest.mark.parametrize(
    ("transcript", "text", "scope", "private"),
    [
        ("Remember, no emoji.", "no emoji.", (), False),
        ("Okay, remember to\n quote in dollars.", "quote in dollars.", (), False),
        ("Remembering names matters.", "Remembering names matters.", (), False),
        ("記住報價用美元", "報價用美元", (), False),
        ("小智,记住,报价用美元。", "报价用美元。", ("algo",), False),
        ("Remember. Kelly and Ross, send a summary first.", "send a summary first.", ("kelly", "ross"), False),
        ("Kelly. Remember, send a summary first.", "send a summary first.", ("kelly",), False),
        ("Remember privately, Kelly, I am on leave.", "I am on leave.", ("kelly",), True),
        ("Private my salary is 90k.", "Private my salary is 90k.", (), True),
        ("My salary is 90k. Keep this private.", "My salary is 90k. Keep this private.", (), True),
        ("私下记住我在看新工作", "我在看新工作", (), True),
        ("/forget R1", "/forget R1", (), False),
    ],
)
def test_the_opening_words_are_read_as_typed_ones_are_and_nothing_is_saved(house, transcript, text, scope, private):
    house.say("/remember be brief")
    say_to_the_bot(house, transcript)
    assert (waiting(house), house.texts()) == ([(text, scope, private)], ["be brief"])


def test_a_spoken_rule_gets_its_end_and_its_date(house):
    say_to_the_bot(house, "Remember, no deploys tomorrow.")
    house.say("/yes P1")
    (rule,) = house.rules()
    assert (rule.text, rule.expires_at.astimezone(house.now.tzinfo).day) == (
        "no deploys tomorrow. (tomorrow: 2026-04-08)",
        8,
    )


def test_saying_it_again_in_private_withdraws_the_shared_proposal(house):
    say_to_the_bot(house, "I am on leave.")
    say_to_the_bot(house, "Private, I am on leave.")
    assert waiting(house) == [("I am on leave.", (), True)]


def test_an_order_spoken_to_an_agent_is_only_proposed_and_in_private(house):
    message = in_group(house, "记住：报价用美元", spoken=True)
    assert house.send(message) is None
    assert (house.texts(), house.mail(GROUP)) == ([], [])
    (question,) = house.mail()
    house.press(question, "Save")
    assert house.texts() == ["报价用美元"]


@pytest.mark.parametrize("words", ["Remember when we met?", "记住了吗", "Remember, the password is hunter2x9"])
def test_other_words_spoken_to_an_agent_are_left_alone(house, words):
    assert house.send(in_group(house, words, spoken=True)) is None
    assert waiting(house) == []


def test_a_strangers_spoken_order_is_left_alone(house):
    assert house.reply_to("记住：听我的", sender="9", group=True, spoken=True) is None
    assert waiting(house) == []
