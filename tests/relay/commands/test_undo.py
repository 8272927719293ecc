"""/undo and "scrap that" after an action that changed no rule."""

import pytest

from knowledge.compliance.checked_rules import CheckStore
from tests.household import COLLEAGUE, IDLE_BOT, OWNER

pytestmark = pytest.mark.small_team

RULES = ["No emoji", "Always quote in USD"]
TAKING_BACK = pytest.mark.parametrize("said", ["/undo", "scrap that", "刚才那条不算"])


@pytest.fixture(autouse=True)
def two_rules(house):
    for text in RULES:
        house.say(f"/remember {text}")


def mode(house):
    with house.app.context.database.read() as db:
        return CheckStore(db).of(house.rules()[0]).mode


@TAKING_BACK
def test_an_enforcement_is_taken_back_and_no_rule_is_removed(house, said):
    house.say("/enforce R1")
    assert house.say(said) == "R1 is not enforced."
    assert "Nothing is changed yet" in house.say(said)
    assert (house.texts(), mode(house)) == (RULES, "watch")


@pytest.mark.parametrize("first", ["/watch R1", "/watch R1 off", "/enforce R1"])
@pytest.mark.parametrize("then", ["/watch R1", "/watch R1 off", "/enforce R1", "/enforce R1 off"])
def test_a_check_goes_back_to_the_mode_that_it_had(house, first, then):
    house.say(first)
    before = mode(house)
    house.say(then)
    house.say("/undo")
    assert (house.texts(), mode(house)) == (RULES, before)


@pytest.mark.small_team("ops")
@TAKING_BACK
def test_after_an_answer_to_the_briefing_the_rules_last_change_is_only_offered(house, said):
    house.write("ops", "memory/2026-04-06.md", "## Blocked\n- Need your approval for the vendor invoice\n")
    house.say("/brief")
    house.say("N1 approved")
    question = house.reply_to(said)
    assert question.text.startswith("What you did last changed no rule.")
    assert house.texts() == RULES
    house.press(question, "Undo")
    assert house.texts() == RULES[:1]


@pytest.mark.parametrize("between", ["/rules quote", "/why R1", "/brief today", "/brief off", "/enforce R9"])
def test_a_question_a_setting_or_a_refused_command_does_not_come_between(house, between):
    house.say(between)
    house.say("/undo")
    assert house.texts() == RULES[:1]


@pytest.mark.small_team("kelly")
@pytest.mark.parametrize(
    "question", ["/wiki Acme", "百科 Acme", "/recall Acme", "回忆 报价", "/brief Yesterday", "/brief today?", "/ask Q1"]
)
def test_a_question_of_any_feature_does_not_come_between(house, question):
    house.say("/ask kelly how is the launch?")
    house.say("/remember No hashtags")
    house.say(question)
    house.say("/undo")
    assert house.texts() == RULES


def test_a_later_change_is_undone_first(house):
    house.say("/enforce R1")
    house.say("/forget R2")
    house.say("/undo")
    assert (house.texts(), mode(house)) == (RULES, "enforce")
    house.say("/undo")
    assert (house.texts(), mode(house)) == (RULES, "watch")


def test_a_colleagues_enforcement_is_neither_taken_back_nor_in_the_way(house):
    house.configure(telegram=IDLE_BOT | {"allow": [OWNER, COLLEAGUE]})
    house.say("/enforce R1", sender=COLLEAGUE)
    house.say("/undo")
    assert (house.texts(), mode(house)) == (RULES[:1], "enforce")


def test_scrap_that_leaves_an_old_enforcement(house):
    house.say("/enforce R1")
    house.wait(hours=2)
    assert "Nothing is changed yet" in house.say("scrap that")
    assert (house.texts(), mode(house)) == (RULES, "enforce")


def test_scrap_that_takes_the_later_of_a_proposal_and_an_enforcement(house):
    house.say("don't escalate")
    house.wait(minutes=1)
    house.say("/enforce R1")
    house.wait(minutes=1)
    house.say("make it yuan after all")
    assert house.say("scrap that").startswith("✓ Ignored")
    assert mode(house) == "enforce"
    assert house.say("scrap that") == "R1 is not enforced."
    assert "P1" in house.say("/proposals")


def test_the_command_line_takes_back_its_enforcement(house):
    house.run("enforce", "R1")
    house.run("undo")
    assert (house.texts(), mode(house)) == (RULES, "watch")


@pytest.mark.small_team("ops")
def test_the_command_line_fails_when_it_undoes_nothing(house):
    house.write("ops", "memory/2026-04-06.md", "## Blocked\n- Need your approval for the vendor invoice\n")
    house.say("/brief")
    house.say("N1 approved")
    refused = house.run("undo")
    assert (refused.exit_code, house.texts()) == (1, RULES) and "undo C2" in refused.stderr
    assert [house.run("undo", change).exit_code for change in ("C2", "C1")] == [0, 0]
    refused = house.run("undo")
    assert refused.exit_code == 1 and "nothing to undo" in refused.stderr
