"""Compiling, confirming and auditing. The model is scripted, so this says nothing of its judgement."""

import pytest

from knowledge.compliance.audit import SAMPLE_SIZE
from tests.models.stub import ERROR_500

pytestmark = pytest.mark.small_team("kelly")

VAGUE = "That business of 'circling back' gets on my nerves"
CHECK = {"kind": "banned_words", "values": ["circling back"], "breaks": ["Circling back now"], "keeps": ["Back now"]}
PRICES = "Quote prices as our customers would expect them"


def work(house, **later):
    house.app.compliance.ask_model()
    house.wait(**later or {"seconds": 11})
    house.app.compliance.ask_model()


def compiled(*checks, rule="R1"):
    return {"rules": [{"id": rule, "checks": list(checks), "complete": True}]}


def test_the_model_compiles_what_is_not_plain_once_for_each_wording(house, model, plugin):
    for words in (f"/remember {VAGUE}", "/remember No emoji", "/private The merger closes in May"):
        house.say(words)
    assert "no check yet" in house.say("/enforce R1")
    model.answers.append(compiled(CHECK))
    work(house)
    house.restart()
    work(house)
    assert model.sent() == [{"rules": {"R1": VAGUE}}]
    assert 'Checked: never says "circling back".' in house.say("/why R1")
    plugin.reply("Circling back on this.")
    house.say(f"/edit R1 {PRICES}")
    plugin.reply("Circling back again.")
    assert plugin.breaches("evidence") == ["Circling back on this."]


@pytest.mark.parametrize(
    "wrong",
    [
        {"breaks": ["Back now"]},
        {"keeps": ["Circling back"]},
        {"keeps": []},
        {"values": ["touching base"], "breaks": ["Touching base"]},
        {"values": [""]},
        {"places": ["email"]},
        {"ask_first": True},
        {"kind": "banned_characters", "values": ["[a-z]+"]},
        {"kind": "banned_path", "values": ["/etc/"], "breaks": ["/etc/hosts"]},
        {"kind": "max_length", "values": ["words"], "limit": 50, "breaks": [50], "keeps": [49]},
        {"kind": "quiet_hours", "values": ["22:00", "08:00"], "breaks": ["late"]},
    ],
)
def test_a_check_that_fails_its_examples_or_is_not_the_owners_is_dropped_alone(house, model, wrong):
    house.say(f"/remember {VAGUE}")
    model.answers.append(compiled(CHECK | wrong, CHECK | {"kind": "banned_opening"}))
    work(house)
    assert 'Checked: never opens with "circling back".\nThe rest is judged by the model' in house.say("/why R1")


def test_a_model_that_talks_junk_is_given_up_and_one_that_is_down_is_waited_for(house, model):
    house.say(f"/remember {VAGUE}")
    for _ in range(5):
        work(house, minutes=11)
    assert "no check yet" in house.say("/enforce R1")
    model.requests.clear()
    model.answers += ["junk"] * 20
    for _ in range(6):
        work(house, minutes=11)
    assert len(model.requests) == 6
    assert "no program can check it" in house.say("/enforce R1")


def test_a_condition_counts_only_once_the_model_has_confirmed_it(house, model, plugin):
    house.say("/remember No emoji in anything we publish")
    for reply in ("The post: live 🔥", "Glad you like it 😊", "Skipped 🙂"):
        plugin.reply(reply, asked="Draft the post")
    model.answers.append(ERROR_500)
    house.app.compliance.ask_model()
    assert "Kept in 0 of 0 checks (3 more in doubt" in house.say("/breaches")
    model.answers.append({"cases": [{"n": 1, "broken": True}, {"n": 2, "broken": False}, {"n": 9, "broken": True}]})
    work(house)
    work(house, hours=1)
    assert plugin.breaches("evidence", "judged_by") == [("The post: live 🔥", "model")]
    assert "Kept in 1 of 2 checks (1 more in doubt" in house.say("/breaches")
    assert [data["cases"][0]["request"] for data in model.sent()] == ["Draft the post"] * 2


def test_the_model_decides_whether_the_owner_had_agreed_to_a_call(house, model, plugin):
    house.say("/remember Ask before running git push")
    plugin.report(plugin.command("git push origin a", asked="Push it"))
    plugin.report(plugin.command("git push origin b", asked="Fix the typo"))
    model.answers.append({"cases": [{"n": 1, "broken": False}, {"n": 2, "broken": True}]})
    work(house)
    assert plugin.breaches("evidence", "judged_by") == [("git push origin b", "model")]


def test_confirming_takes_few_of_the_days_calls(house, model, plugin):
    house.say("/remember No emoji in anything we publish")
    model.answers += [{"cases": [{"n": 1, "broken": False}]}] * 100
    for number in range(60):
        plugin.reply(f"Chat {number} 😊")
        house.wait(minutes=1)
        house.app.compliance.ask_model()
    assert 5 < len(model.requests) < 15


def test_what_repeats_a_private_rule_goes_to_no_model(house, model, plugin):
    house.say("/remember No emoji in anything we publish")
    house.say("/private The merger closes in May")
    house.say(f"/remember {PRICES}")
    model.answers.append(compiled(rule="R3"))
    work(house)
    plugin.reply("The merger closes in May 🔥")
    plugin.reply("Indeed 🔥", before="The merger closes in May.")
    work(house, days=1)
    assert len(model.requests) == 1


@pytest.fixture
def audited(house, model):
    house.say(f"/remember {PRICES}")
    model.answers.append(compiled())
    work(house)
    model.requests.clear()


def test_the_audit_takes_a_breach_only_with_words_that_are_there(house, model, plugin, audited):
    call = plugin.report(plugin.command("quote --currency doubloons"))
    plugin.reply("Sent.", runId=call["runId"])
    for reply in ("That is 12 shillings.", "That is $12.", "Good morning.", "That is €12."):
        plugin.reply(reply)
    work(house, hours=1)
    assert model.requests == []
    verdicts = [
        {"n": 1, "broken": [{"rule": "R1", "quote": "--currency doubloons"}]},
        {"n": 2, "broken": [{"rule": "R1", "quote": "12 Shillings"}, {"rule": "R7", "quote": "That is"}]},
        {"n": 3, "kept": ["R1"]},
        {"n": 4},
        {"n": 5, "broken": [{"rule": "R1", "quote": "twelve groats"}], "kept": ["R1"]},
    ]
    model.answers.append({"runs": verdicts})
    work(house, hours=14)
    work(house, hours=1)
    assert len(model.requests) == 1
    assert plugin.breaches("evidence", "outcome") == [("--currency doubloons", "ran"), ("12 Shillings", "sent")]
    assert "Kept in 1 of 3 checks" in (briefing := house.say("/brief")) and "twice (model-judged)" in briefing


@pytest.mark.small_team("ross")
def test_the_audit_reads_a_sample_for_each_agent_and_waits_for_a_model_that_is_down(house, model, plugin, audited):
    for number in range(3 * SAMPLE_SIZE):
        plugin.reply(f"Reply {number}")
    plugin.reply("Of ross", agent="ross")
    work(house, hours=15)
    model.requests.clear()
    model.answers += [{"runs": []}] * 2
    work(house, minutes=31)
    assert [len(data["runs"]) for data in model.sent()] == [SAMPLE_SIZE, 1]


def test_a_rule_is_not_broken_before_it_was_given(house, model, plugin, audited):
    plugin.reply("That is 12 shillings.")
    house.say("/edit R1 Quote in the currency that the customer uses")
    model.answers.append(compiled())
    work(house)
    model.answers.append({"runs": [{"n": 1, "broken": [{"rule": "R1", "quote": "12 shillings"}]}]})
    work(house, hours=15)
    assert (len(model.requests), house.run_json("breaches")) == (2, [])


def test_undo_after_calling_a_breach_fine_asks_before_it_removes_a_rule(house, plugin):
    house.say("/remember No emoji")
    plugin.reply("Live 🔥")
    assert "no longer counts" in house.say("/fine B1")
    assert "Nothing is changed yet" in house.say("/undo")
    assert house.texts() == ["No emoji"]


def test_calling_a_breach_of_a_private_rule_fine_promises_nothing_of_the_model(house, model, plugin):
    house.say("/private Always reply in Chinese")
    plugin.reply("The quarterly report is ready, and I have sent it to the whole team.")
    assert "R1 no longer holds kelly" in house.say("/fine B1")
