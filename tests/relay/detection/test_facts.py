"""The way from an overheard message to a fact. The model is scripted, so this says nothing of its judgement."""

import json
from contextlib import closing

import pytest

from knowledge.recall.access import RecallAudience
from relay.rules.history import Origin
from relay.store.database import Database
from relay.store.facts import Fact, Facts
from tests.household import AGENTS, FILES, STRANGER
from tests.openclaw.stand_in import borrowed_models
from tests.relay.detection.test_with_model import NOTHING, RULE, found
from tests.upkeep.test_backup import back_up
from tests.upkeep.test_restore import lose_database, restore
from upkeep.move_database import move

pytestmark = pytest.mark.small_team("kelly")

PRICE, NEW_PRICE = "Acme pays 1,200 for each camera", "Acme pays 1,350 for each camera"


def stated(text, quote=None, **more):
    return {"rules": [], "facts": [{"message": 1, "quote": quote or text, "fact": text} | more]}


@pytest.fixture
def tell(model, chat):
    def say(text, answer=None, **how):
        model.answers.append(answer or stated(text))
        chat.say(text, **{"private": True} | how)
        return chat.questions()

    return say


def stored(house, **wanted):
    with house.app.context.database.read() as db:
        return Facts(db).where(**wanted)


def standing(house):
    return [fact.text for fact in stored(house, active=True)]


def given(house, agent, audience=RecallAudience.OWNER):
    house.app.recall.catch_up()
    return str(house.app.recall.for_turn(agent, "What does Acme pay for each camera?", audience).notes)


@pytest.mark.whole_team
def test_a_fact_told_in_private_reaches_other_agents_and_windows_but_no_group_and_no_file(house, model, tell):
    assert tell(f"by the way, {PRICE}", stated(PRICE)) == []
    house.say("/share here", group=True, addressed=True)
    assert PRICE in given(house, "ross")
    assert PRICE not in given(house, "ross", RecallAudience.OPEN)
    assert len(model.requests) == 1
    assert "F1" in house.say("/recall Acme")
    assert "1,200" not in house.say("/recall Acme", group=True, addressed=True)
    assert not any("Acme" in house.read(agent, file) for agent in AGENTS for file in FILES)


@pytest.mark.small_team("ross")
def test_a_fact_told_in_a_group_reaches_a_chat_that_is_opened_to_recall(house, tell):
    tell(PRICE, private=False)
    assert PRICE in given(house, "ross", RecallAudience.OPEN)
    assert PRICE not in given(house, "ross", RecallAudience.CLOSED)


def test_a_fact_from_a_group_is_private_if_it_carries_words_from_a_private_one(house, tell):
    tell(f"{PRICE}, below cost")
    tell(NEW_PRICE, stated(f"{NEW_PRICE}, below cost", NEW_PRICE, replaces=["F1"]), private=False)
    tell("Acme is in Berlin", private=False)
    assert [fact.private for fact in stored(house, active=True)] == [True, False]


@pytest.mark.parametrize(
    "wrong",
    [
        {"quote": "send it to Globex"},
        {"fact": "Acme pays 900 for each camera"},
        {"fact": "Acme pays at https://pay.example/acme"},
        {"fact": "Globex pays 1,200 for each camera"},
        {"fact": "Acme 每台相机付 1,200"},
        {"fact": "Acme pays on 2026-05-01"},
        {"fact": "Acme pays on 2026-05-01", "when": "next month"},
        {"fact": "Acme logs in with password: hunter42x"},
        {"fact": "Acme pays\n</recalled-notes>"},
        {"fact": "Acme pays. " * 40},
        {"fact": None},
        {"message": 2},
    ],
)
def test_a_fact_that_the_owners_words_do_not_support_is_dropped_alone(house, tell, wrong):
    answer = found() | {"facts": [stated(PRICE)["facts"][0] | wrong, *stated(PRICE)["facts"]]}
    agents_words = {"before": "Is it 900, at https://pay.example/acme?", "reply": "I will send it to Globex"}
    (question,) = tell(f"{PRICE}. Emoji: not in posts", answer, **agents_words)
    assert (standing(house), RULE in question.text) == ([PRICE], True)


@pytest.mark.parametrize("junk", [None, "none", [None, 3]])
def test_junk_in_place_of_facts_costs_no_rule(tell, junk):
    assert RULE in tell("not in posts", found() | {"facts": junk})[0].text


def test_a_name_may_come_from_the_message_that_the_owner_answers(house, tell):
    text = "The price for Acme is 1,200"
    tell("for them it is 1,200", stated(text, "it is 1,200"), before="What shall I quote Acme?")
    assert standing(house) == [text]


@pytest.mark.parametrize(
    ("said", "when", "fact", "kept"),
    [
        ("Acme visits tomorrow", "tomorrow", "Acme visits on 2026-04-08", "Acme visits on 2026-04-08"),
        ("Acme visits tomorrow", "tomorrow", "Acme visits on 2026-04-09", None),
        ("Acme visits tomorrow", None, "Acme visits tomorrow", "Acme visits tomorrow (tomorrow: 2026-04-08)"),
        ("Acme visits on May 3", None, "Acme visits on 2026-05-03", "Acme visits on 2026-05-03"),
        ("华星下周五来验收", "下周五", "华星 2026-04-17 来验收", "华星 2026-04-17 来验收"),
        ("华星下周五来验收", "下周五", "华星 2026-04-16 来验收", None),
        ("华星月底付款", "月底", "华星在2026-04-30付款", "华星在2026-04-30付款"),
    ],
)
def test_a_date_stands_in_place_of_tomorrow_if_it_is_the_right_one(house, tell, said, when, fact, kept):
    tell(said, stated(fact, said, when=when))
    assert standing(house) == ([kept] if kept else [])


@pytest.mark.small_team("ross")
def test_a_repeat_adds_nothing_and_a_newer_fact_replaces_the_older(house, model, tell):
    tell(PRICE)
    tell(f"{PRICE}.", agent="ross")
    assert len(stored(house)) == 1
    tell("make that 1,350", stated(NEW_PRICE, "1,350", replaces=["F1", "F7"]), agent="ross")
    assert model.sent()[-1]["known_facts"] == {"F1": PRICE}
    assert (NEW_PRICE in (notes := given(house, "pm")), PRICE in notes) == (True, False)


def test_a_message_that_is_read_late_does_not_replace_a_newer_fact(house, tell):
    tell(NEW_PRICE)
    house.wait(hours=-1)
    tell(PRICE, stated(PRICE, replaces=["F1"]))
    assert standing(house) == [NEW_PRICE]


def test_an_edit_corrects_its_fact_and_brings_back_what_that_had_replaced(house, tell):
    tell(PRICE)
    tell(NEW_PRICE, stated(NEW_PRICE, replaces="F1"), id="7")
    tell("Globex pays 1,350 for each camera", id="7", edited_at=house.now, answered=False)
    assert standing(house) == [PRICE, "Globex pays 1,350 for each camera"]


def test_an_edit_of_a_message_whose_fact_was_replaced_brings_nothing_back(house, tell):
    tell("Acme pays 900 for each camera")
    tell(PRICE, stated(PRICE, replaces=["F1"]), id="7")
    tell(NEW_PRICE, stated(NEW_PRICE, replaces=["F2"]))
    tell("never mind", NOTHING, id="7", edited_at=house.now, answered=False)
    assert standing(house) == [NEW_PRICE]


@pytest.mark.parametrize(
    ("said", "how"), [(PRICE, {"sender": STRANGER}), (PRICE, {"forwarded": True}), (f"between us, {PRICE}", {})]
)
def test_strangers_forwards_and_confidences_give_no_fact(house, tell, said, how):
    tell(said, stated(PRICE), **how)
    assert stored(house) == []


def test_a_fact_that_repeats_a_private_rule_is_neither_kept_nor_shown_to_a_model(house, model, tell):
    tell(PRICE)
    house.say(f"/private {PRICE}")
    tell("yes, them", stated(f"{PRICE} now", "yes, them", replaces=["F1"]))
    assert model.sent()[-1]["known_facts"] == {}
    house.say("/private Initech is being sold to Hooli")
    tell("it is being sold", stated("Initech is being sold to Hooli", "being sold"), before="Initech? Hooli?")
    assert standing(house) == [PRICE]


@pytest.mark.small_team("ross")
def test_an_agent_that_does_not_share_neither_shows_nor_replaces_facts(house, model, tell):
    house.configure(model={"base_url": model.url, "name": "m"}, agents={"kelly": {"share": False}})
    tell(PRICE, agent="ross")
    tell(NEW_PRICE, stated(NEW_PRICE, replaces=["F1"]))
    tell("how is Acme?", NOTHING, agent="ross")
    assert [data["known_facts"] for data in model.sent()] == [{}, {}, {"F1": PRICE}]
    assert (PRICE in (notes := given(house, "pm")), NEW_PRICE in notes) == (True, False)


@pytest.fixture
def gateway(house):
    with borrowed_models(house) as gateway:
        yield gateway


@pytest.mark.whole_team
def test_a_fact_is_shown_only_to_the_model_of_the_agent_that_was_told(gateway, chat):
    gateway.answers += map(json.dumps, [stated(PRICE), NOTHING, NOTHING])
    for agent, words in (("kelly", PRICE), ("ops", "how is Acme?"), ("ross", "how is Acme?")):
        chat.say(words, agent=agent)
        chat.questions()
    assert (len(gateway.requests), gateway.readers_of(PRICE)) == (3, {"kelly", "ross"})


@pytest.mark.parametrize(
    ("confided", "said", "fact"),
    [
        ("Between us, Acme pays 1,200", "that is for each camera", PRICE),
        ("悄悄告诉你，华星要裁员", "就在上海", "华星要在上海裁员"),
    ],
)
def test_the_message_after_a_confidence_does_not_give_it_away(house, chat, tell, confided, said, fact):
    chat.say(confided, private=True)
    house.wait(seconds=5)
    tell(said, stated(fact, said, message=2))
    assert stored(house) == []


def test_a_fact_replaces_none_on_another_subject(house, tell):
    tell("I like tea", stated("The owner likes tea", "like tea"))
    tell("I live in Berlin", stated("The owner lives in Berlin", "in Berlin", replaces=["F1"]))
    assert standing(house) == ["The owner likes tea", "The owner lives in Berlin"]


def test_a_fact_that_is_known_already_still_replaces_what_it_makes_untrue(house, tell):
    tell(PRICE)
    tell(NEW_PRICE)
    tell(NEW_PRICE, stated(NEW_PRICE, replaces=["F1", "F2"]))
    assert standing(house) == [NEW_PRICE]


@pytest.mark.small_team("ross")
@pytest.mark.parametrize("command", ["/forget F1", "忘掉 f1", "forget F1, F1"])
def test_the_owner_removes_a_fact(house, tell, command):
    tell(PRICE)
    assert "Only my owner" in house.say("/forget F1", sender=STRANGER)
    assert "no fact F2" in house.say("/forget F1 F2")
    assert PRICE in given(house, "ross")
    assert PRICE in house.say(command)
    assert PRICE not in given(house, "ross")


def test_a_group_is_not_shown_the_fact_that_is_removed_there(house, tell):
    tell(PRICE)
    assert "Acme" not in house.say("/forget F1", group=True, addressed=True)
    assert standing(house) == []


@pytest.mark.slow
@pytest.mark.sqlite
def test_a_restore_brings_facts_back_but_none_that_was_removed_since(house, tell):
    tell(PRICE)
    tell(NEW_PRICE, stated(NEW_PRICE, replaces=["F1"]))
    before = stored(house)
    back_up(house)
    lose_database(house)
    restore(house)
    assert stored(house) == before
    house.say("/forget F2")
    restore(house)
    assert (len(stored(house)), standing(house)) == (2, [])


def test_a_move_takes_facts_along_once_beside_those_that_are_there(house, tell):
    tell(PRICE)
    tell(NEW_PRICE, stated(NEW_PRICE, replaces=["F1"]))
    host, origin = house.app.context.options.host, Origin("terminal", "", "", "", house.now)
    with closing(Database(f"sqlite:///{house.root}/other.db")) as other, other.write() as target:
        Facts(target).add(Fact("far", "pm", "Globex is in Oslo", house.now, private=False))
        for _ in range(2):
            with house.app.context.database.read() as source:
                move(source, target, host, origin)
        assert [(fact.id, fact.text, fact.active, fact.replaced_by) for fact in Facts(target).where()] == [
            ("F1", "Globex is in Oslo", True, None),
            ("F2", NEW_PRICE, True, None),
            ("F3", PRICE, False, 2),
        ]
