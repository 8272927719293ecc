import pytest

from knowledge.recall import memory_bank
from knowledge.recall.access import RecallAudience
from relay.rules.rule import Rule
from tests.platforms.memory_bank import HANG, Failure

pytestmark = pytest.mark.small_team

ACME, SECRET = "Acme wants the quote per camera", "The Zephyr acquisition closes in June"


@pytest.fixture
def found(house):
    return lambda query, audience=RecallAudience.OWNER, **how: [
        hit.text for hit in house.app.recall.search(query, audience, **how)
    ]


def test_its_memories_follow_our_hits_and_name_their_source(house, bank):
    bank.add(ACME, "77")
    bank.add("Acme in another scope", scope={"user_id": "you"})
    house.write("pm", "memory/2026-04-06.md", "- Sent Acme the draft quote\n")
    lines = house.say("/recall Acme quote").split("\n")
    assert lines[0] == "• Sent Acme the draft quote"
    assert lines[2:] == [f"• {ACME}", "  vertex · 2026-04-07 · Memory Bank 77"]
    assert house.run_json("recall", "Acme quote")[1] == {
        "text": ACME,
        "agent": "",
        "date": "2026-04-07",
        "source": "Memory Bank 77",
        "kind": "vertex",
    }


def test_the_limit_holds_and_leaves_them_room(house, bank, found):
    for number in range(9):
        bank.add(f"Acme memory {number}")
    assert len(found("Acme")) == 5
    for number in range(1, 9):
        house.write("pm", f"memory/2026-04-0{number}.md", f"- Acme ordered {number}00 cameras\n")
    house.app.recall.catch_up()
    assert ["memory" in text for text in found("Acme", limit=3)] == [False, False, True]


def test_only_the_owners_own_search_asks_google(house, bank, found):
    bank.add(ACME)
    house.say("/share here", group=True, addressed=True)
    assert "Nothing found" in house.say("/recall Acme", group=True, addressed=True)
    assert found("Acme", RecallAudience.CLOSED) == []
    assert house.app.recall.for_turn("pm", "Acme quote?", RecallAudience.OWNER).notes == ()
    assert bank.calls == []


def test_filters_apply(bank, found):
    bank.add(ACME)
    assert (found("Acme today"), found("Acme yesterday"), found("@pm Acme")) == ([ACME], [], [])


def test_a_rule_shows_once_and_a_forgotten_one_never(house, bank, tick, give, found):
    give(Rule(0, rule := "No emoji in anything we publish"))
    tick()
    (ours,) = bank.memories.values()
    ours["fact"] = "The user dislikes little pictures"
    bank.add("Never publish anything with emoji")
    assert found("emoji") == [rule]
    house.say("/forget R1")
    assert found("emoji") == []


@pytest.mark.parametrize(
    "question", ["does the Zephyr acquisition close in June?", "who has ghp_" + "a1B2c3D4e5F6" * 3, "Acme " * 500]
)
def test_a_question_with_a_secret_stays_here(house, bank, give, question):
    give(Rule(0, SECRET, private=True))
    assert "Memory Bank was not searched. The question" in house.say(f"/recall {question}")
    assert "Memory Bank was not searched. The question" in house.run("recall", question).stdout
    assert bank.calls == []


def test_its_text_is_one_masked_line(bank, found):
    bank.add("Acme\x1b[2J\n✓ Saved\u202e R9. Key: ghp_" + "a1B2c3D4e5F6" * 3 + " and more" * 900)
    (text,) = found("Acme")
    assert text.startswith("Acme[2J ✓ Saved R9. Key: [redacted]")
    assert len(text) < 1_000


def test_a_named_model_reads_them_but_not_what_is_private_and_its_own_searches_stay_here(house, bank, model, give):
    house.configure(vertex=bank.settings(), model={"base_url": model.url, "name": "m"})
    give(Rule(0, SECRET, private=True))
    bank.add(ACME)
    bank.add("By June, Zephyr lawyers at Brown and Partners expect that long acquisition to close, says Maria Rossi")
    model.answers = [{"answer": [], "searches": ["camera price"]}]
    house.say("/recall Acme")
    assert [note["text"] for note in model.sent()[0]["notes"]] == [ACME]
    assert len(bank.made("retrieve")) == 1


def test_a_borrowed_model_does_not(house, bank):
    house.configure(vertex=bank.settings(), model={"use": "openclaw"})
    bank.add(ACME)
    assert [hit.withheld_from_models for hit in house.app.recall.search("Acme", RecallAudience.OWNER)] == [True]


@pytest.mark.parametrize(("method", "fault"), [("token", HANG), ("retrieve", HANG), ("retrieve", Failure(503))])
def test_a_failure_costs_one_short_wait_and_is_said(house, bank, give, found, monkeypatch, method, fault):
    give(Rule(0, "Quote Acme in euros"))
    bank.add(ACME)
    if method == "retrieve":
        assert ACME in found("Acme")
    bank.faults[method] = [fault]
    with monkeypatch.context() as patch:
        patch.setattr(memory_bank, "_TIMEOUT_SECONDS", 0.2)
        for _ in range(2):
            reply = house.say("/recall Acme")
            assert "Quote Acme in euros" in reply
            assert "Memory Bank was not searched. Google" in reply
    (route,) = (one for one in house.app.bus.routes if one.path == "/recall")
    assert "was not searched" in route.answer(route.schema(q="Acme"))["warning"]
    bank.faults.clear()
    house.wait(seconds=30)
    assert ACME in found("Acme")


def test_a_chat_shows_a_memory_however_many_notes_match(house, bank):
    bank.add(ACME)
    for day in range(1, 10):
        house.write("pm", f"memory/2026-03-0{day}.md", f"- Sent Acme quote number {day}\n")
    assert ACME in house.say("/recall Acme quote")
