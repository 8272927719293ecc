import json

import pytest

from relay.base.model import Model
from tests.models.stub import ERROR_500, ModelStub

PRICE = "Acme pays 1,200 for each camera"
PLAIN = f"• {PRICE}\n  pm · 2026-04-06 · memory/2026-04-06.md:1"


def says(text, *notes):
    return {"answer": [{"text": text, "notes": notes}]}


def sent(model):
    return [json.loads(request["messages"][-1]["content"]) for request in model.requests]


@pytest.fixture
def model(house, note):
    note(PRICE)
    with ModelStub() as stub:
        house.configure(model={"base_url": stub.url, "name": "any"})
        house.app.recall.catch_up()
        yield stub


def test_the_answer_comes_with_its_sources_and_json_stays_plain(house, model):
    model.answers = [says("Acme pays 1,200 a camera.", 1)]
    assert house.say("/recall what does Acme pay?") == f"Acme pays 1,200 a camera.\n{PLAIN}"
    assert [hit["text"] for hit in house.run_json("recall", "Acme")] == [PRICE]
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [
        ERROR_500,
        "no JSON",
        {},
        says("Acme pays 1,500.", 1),
        says("Acme pays Globex.", 1),
        says("Yes.", 2),
        says("Yes."),
    ],
)
def test_a_model_that_fails_or_invents_leaves_the_plain_hits(house, model, answer):
    model.answers = [answer]
    assert house.say("/recall what does Acme pay?") == PLAIN


def test_a_sentence_that_fails_is_dropped_alone(house, model):
    model.answers = [{"answer": [{"text": "It was 900.", "notes": [1]}, {"text": "It is 1,200.", "notes": [1]}]}]
    assert house.say("/recall what does Acme pay?") == f"It is 1,200.\n{PLAIN}"


def test_it_says_when_the_notes_do_not_hold_the_answer(house, model):
    model.answers = [{"answer": [], "searches": ["unicorn"]}]
    assert (
        house.say("/recall when does Acme pay?") == f"The notes that I found do not answer that. The nearest:\n{PLAIN}"
    )


def test_other_words_find_a_note_in_the_other_language_under_the_same_filters(house, note, model):
    note("Acme pays 900 for each camera", file="memory/2026-03-01.md")
    model.answers = [{"answer": [], "searches": ["camera pays", '" OR *']}, says("每台 1,200。", 1)]
    assert house.say("/recall 昨天定的相机单价") == f"每台 1,200。\n{PLAIN}"
    assert [[one["text"] for one in data["notes"]] for data in sent(model)] == [[], [PRICE]]


def test_the_model_reads_only_what_the_chat_may_see_and_no_private_rule(house, note, model):
    house.say("/private Acme may get a discount of up to forty percent")
    note("Acme may get up to forty percent discount", agent="ops")
    model.requests.clear()
    model.answers = [{"answer": []}] * 3
    house.say("/recall Acme", group=True)
    assert "forty" in house.say("/recall Acme")
    house.say("/recall may Acme get a discount of up to forty percent")
    assert [[one["text"] for one in data["notes"]] for data in sent(model)] == [[], [PRICE]]


def test_an_agents_notes_go_to_no_other_agents_model(house, model, monkeypatch):
    house.write("ops", "memory/2026-04-06.md", "- Acme is late with the deposit")
    monkeypatch.setattr(Model, "for_agents", lambda self, ids: Model() if "ops" in ids else self)
    model.answers = [says("Acme pays 1,200.", 1)]
    answer, _, unread = house.say("/recall Acme").partition("not shown to the model")
    assert answer.startswith("Acme pays 1,200.") and "deposit" in unread
    assert "deposit" not in str(sent(model))


def test_the_days_notes_are_read_when_no_words_find_them(house, model):
    model.answers = [{"answer": [], "searches": ["tariff"]}, says("Acme pays 1,200.", 1)]
    assert house.say("/recall which rates were agreed yesterday?") == f"Acme pays 1,200.\n{PLAIN}"


def test_the_answer_may_be_on_the_next_line(house, note, model):
    note("Installed the Lens dashboard", "It listens on 9175", *(f"Errand {at}" for at in range(9)), agent="ops")
    model.answers = [says("On 9175.", 2)]
    assert (
        house.say("/recall Lens dashboard port")
        == "On 9175.\n• It listens on 9175\n  ops · 2026-04-06 · memory/2026-04-06.md:2"
    )
    assert "Errand 8" not in str(sent(model))


def test_the_lines_that_an_entry_cites_are_read_too(house, note, model):
    note("Restarted the gateway unasked", agent="ops")
    house.write("ops", "MEMORY.md", "- Get consent first (memory/2026-04-06.md:1, M1)")
    model.answers = [{"answer": []}]
    house.say("/recall why consent first?")
    assert [one["text"] for one in sent(model)[0]["notes"]][1:] == ["Restarted the gateway unasked"]


def test_nearby_lines_do_not_bring_a_private_rule_to_the_model(house, note, model):
    house.say("/private Globex may get a discount of up to forty percent")
    note("Installed the Lens dashboard", "Globex may get a discount of up to forty percent", agent="ops")
    model.requests.clear()
    model.answers = [{"answer": []}]
    house.say("/recall Lens dashboard")
    assert "dashboard" in str(sent(model)[0]["notes"]) and "forty" not in str(sent(model))


def test_a_turn_asks_no_model(model, given):
    assert given("What does Acme pay?") and model.requests == []


def test_plain_hits_fit_a_phones_screen_and_the_terminal_has_them_whole(house, note):
    for day in range(1, 10):
        words = " ".join(f"item{day}x{number}" for number in range(30))
        note(f"Acme ordered {words}", file=f"memory/2026-03-0{day}.md")
    hits, reply = house.run_json("recall", "Acme"), house.say("/recall Acme")
    assert len(hits) == 9 and all(hit["text"] in house.run("recall", "Acme").stdout for hit in hits)
    assert len(reply) < 1_000 and hits[0]["text"] in reply
    assert reply.count("•") > 1 and f"+{9 - reply.count('•')} more" in reply
