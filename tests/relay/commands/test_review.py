import json

import pytest

from benchmarks import rule_pairs
from tests.household import AGENTS
from tests.models.stub import ModelStub, Raw
from tests.relay.commands.test_follow_ups import NEW, OLD, finding, give

pytestmark = pytest.mark.small_team

MANY = rule_pairs.OTHER_RULES.read_text(encoding="utf-8").splitlines()
DONE = "Nothing more to review."


def tap(house, reply, label, **how):
    (button,) = (button for button in reply.buttons if button.label.startswith(label))
    return house.reply_to(button.command, addressed=True, **how)


def give_many(house):
    for at in range(0, len(MANY), 50):
        give(house, "\n".join(f"- {text}" for text in MANY[at : at + 50]))


@pytest.mark.whole_team
def test_each_answer_leads_to_the_next_question_and_none_comes_back(house):
    give(house, "quote prices in euros", "quote prices in dollars", "reply in English", "reply in Chinese")
    give(house, "@patent search the Korean register", "the demo is on 10 April")
    house.set_roster(*AGENTS[:-1])
    house.wait(days=30)
    house.restart()
    reply = house.reply_to("整理规则")
    assert "R1 quote prices in euros\nR2 quote prices in dollars\n4 questions left." in reply.text
    reply = tap(house, reply, "Only R2")
    assert reply.text.startswith('✓ R1 "quote prices in euros" is removed from all 6 agents.')
    reply = tap(house, reply, "Keep both")
    assert "only for patent, no longer in the team" in reply.text
    reply = tap(house, reply, "Keep")
    assert '"10 April" has passed' in reply.text
    assert DONE in tap(house, reply, "Forget").text
    assert [rule.number for rule in house.rules()] == [2, 3, 4, 5]
    assert DONE in house.say("/review")


def test_what_is_skipped_comes_back_on_request_or_another_day(house):
    give(house, "reply in English", "reply in Chinese")
    end = tap(house, house.reply_to("/review"), "Skip")
    assert "You skipped 1" in end.text
    assert DONE in tap(house, tap(house, end, "Show the skipped"), "Skip").text
    house.wait(days=1)
    assert "1 question left" in house.say("/review")


def test_an_old_button_changes_nothing_and_leads_on(house):
    give(house, "reply in English", "reply in Chinese")
    question = house.reply_to("/review")
    tap(house, question, "Only R1")
    again = tap(house, question, "Only R2").text
    assert ("There is no rule R2" in again, DONE in again, house.texts()) == (True, True, ["reply in English"])


def test_old_rules_can_be_kept_together_for_another_half_year(house):
    give(house, "no emoji", "cite sources", "call me Sam")
    house.say("/pin R3")
    house.wait(days=200)
    assert DONE in tap(house, house.reply_to("/review"), "Keep all 2").text
    house.wait(days=181)
    assert "untouched for 12 months" in house.say("/review")


def test_a_group_is_shown_no_private_rule(house):
    house.say("/private quote prices in euros")
    give(house, "quote prices in dollars")
    house.wait(days=200)
    reply = house.reply_to("/review", group=True, addressed=True)
    assert ("euros" in reply.text, "1 question left" in reply.text) == (False, True)
    assert "euros" not in house.say("/review replace R2 R1", group=True, addressed=True)


def test_the_terminal_prints_each_answer_as_a_command(house):
    house.run("remember", "reply in English")
    house.run("remember", "reply in Chinese")
    assert "  sayonce review same R1 R2 (Same rule)\n" in house.run("review").stdout
    assert DONE in house.run("review", "same", "R1", "R2").stdout
    assert (house.texts(), house.run("review", "everything").exit_code) == (["reply in English"], 2)


def test_the_model_adds_pairs_and_clears_those_that_only_look_alike(house):
    with ModelStub(finding("same", OLD, NEW)) as model:
        house.configure(model={"base_url": model.url, "name": "scripted"})
        give(house, OLD, NEW, "reply in English", "reply in Chinese")
        for _ in range(2):
            assert house.say("/review") == f"These two seem to say the same:\nR1 {OLD}\nR2 {NEW}\n1 question left."
        assert len(model.requests) == 1


def test_a_review_of_many_rules_makes_three_calls_and_the_next_goes_on(house):
    with ModelStub(*[finding("same")] * 20) as model:
        house.configure(model={"base_url": model.url, "name": "scripted"})
        give_many(house)
        house.say("/review")
        assert len(model.requests) == 3
        for _ in range(4):
            house.say("/review")
        asked = [json.loads(request["messages"][1]["content"]) for request in model.requests]
        assert sorted(data["rules"][str(id_)] for data in asked for id_ in data["check"]) == sorted(house.texts())


def test_a_useless_answer_is_not_served_again_to_the_next_review(house):
    with ModelStub({"entries": []}, finding("same", OLD, NEW)) as model:
        house.configure(model={"base_url": model.url, "name": "scripted"})
        give(house, OLD, NEW)
        assert "seem to say the same" in tap(house, house.reply_to("/review"), "Go on").text


def test_with_the_model_down_it_goes_by_words_and_says_so(house):
    with ModelStub() as model:
        house.configure(model={"base_url": model.url, "name": "scripted"})
        give(house, "reply in English", "reply in Chinese")
        assert "yet to compare 2 of the rules" in tap(house, house.reply_to("/review"), "Keep both").text


def test_rules_with_no_room_are_marked_in_the_list_and_reviewed(house):
    house.configure(rules={"agents_budget": 1000})
    give(house, "\n".join(f"- {text}" for text in MANY[:20] + MANY[100:120]))
    held = house.read("pm", "AGENTS.md")
    marked = [line for line in house.run("rules").stdout.splitlines() if line.startswith("R") and line.endswith("⚠")]
    assert 0 < len(marked) == sum(text not in held for text in house.texts()) < 40
    assert DONE in tap(house, house.reply_to("/review"), f"Keep all {len(marked)}").text


@pytest.mark.small_team("ops")
@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("规则 表情", "R1 R2"),
        ("/rules emojis", "R2 R1"),
        ("規則 會議", "R3 R4"),
        ("/rules scheduling meeting", "R4"),
        ("/rules pm meetings", "R3"),
        ("/rules ops meetings", "R4 R3"),
        ("/rules about invoices", "R5"),
        ("/rules 300", "R5"),
        ("/rules r2", "R2"),
        ("/rules giraffe", ""),
    ],
)
def test_rules_are_searched(house, said, found):
    give(
        house,
        "回复别带表情",
        "No emoji in posts",
        "会议不超过半小时",
        "@ops Schedule meetings after ten",
        "发票满 300 才报",
    )
    assert " ".join(line.split()[0] for line in house.say(said).splitlines()[1:]) == found


@pytest.mark.small_team("ops")
def test_the_terminal_searches_too(house):
    give(house, "No emoji in posts", "@ops no emoji in alerts", "cite sources")
    assert [rule["id"] for rule in house.run_json("rules", "pm", "emoji")] == ["R1"]


@pytest.mark.small_team("ops")
@pytest.mark.parametrize("how", [(), ("--json",)])
def test_the_terminal_fails_for_a_word_that_is_no_agent_and_in_no_rule(house, how):
    give(house, "@ops cite sources")
    result = house.run("rules", "kely", *how)
    assert (result.exit_code, result.stdout, 'No rule matches "kely"' in result.stderr) == (2, "", True)
    assert house.run("rules", "pm", *how).exit_code == 0


def test_a_long_list_is_grouped_and_its_pages_hold_every_rule_once(house):
    give_many(house)
    first = page = house.reply_to("/rules")
    ids = []
    for _ in range(10):
        ids += [line.split()[0] for line in page.text.splitlines() if line.startswith("R")]
        page = tap(house, page, "Next page")
    assert sorted(ids) == sorted(rule.id for rule in house.rules())
    travel = tap(house, first, "Travel").text
    assert ("酒店每晚不超过六百" in travel, "No flights before 8am" in travel, "pnpm" in travel) == (True, True, False)


def test_the_benchmark_repeats_its_requests_and_bears_an_unanswered_one(capsys):
    with ModelStub(*[Raw(503, "{}")] * 20) as model:
        arguments = [str(rule_pairs.OTHER_RULES.with_name("pairs.jsonl")), "--base-url", model.url, "--model", "m"]
        rule_pairs.main(arguments)
        first, model.requests = model.requests, []
        rule_pairs.main(arguments)
        assert first == model.requests
    assert "Requests: 2, of which 2 unanswered" in capsys.readouterr().out
