from datetime import UTC, datetime

import pytest
from sqlalchemy import insert, update

from knowledge.recall.access import RecallAudience
from relay.store.tables.facts import facts

PRICE = "Acme pays 1,200 for each camera"


@pytest.fixture
def tell(house):
    def store(text, *, agent="pm", private=False, number=12, host=None):
        row = {"number": number, "host": host or house.app.context.options.host, "agent": agent, "text": text}
        with house.app.context.database.write() as db:
            stated_at = datetime(2026, 4, 6, 4, tzinfo=UTC)
            db.execute(insert(facts).values(**row, stated_at=stated_at, private=private, active=True))

    return store


def test_a_fact_is_recalled_with_its_id_and_reaches_every_agents_turn(house, tell, given):
    assert "Nothing found" in house.say("/recall Acme")
    tell(PRICE)
    assert f"{PRICE}\n  pm · 2026-04-06 · F12" in house.say("/recall Acme")
    for agent in ("pm", "algo"):
        assert given("What does Acme pay?", agent) == [f"- [F12, the owner to pm, 2026-04-06] {PRICE}"]


def test_a_private_fact_is_for_the_owners_private_chats_alone(tell, given, found):
    tell(PRICE, private=True)
    tell("Acme is in Berlin", number=13)
    assert len(found("Acme")) == 2 and PRICE in given("What does Acme pay?")[0]
    assert found("Acme", RecallAudience.OPEN) == ["Acme is in Berlin"]
    assert PRICE not in str(given("What does Acme pay?", audience=RecallAudience.OPEN))
    assert found("Acme", RecallAudience.CLOSED) == []


def test_a_replaced_fact_is_gone_before_the_index_knows(house, tell, given):
    tell(PRICE)
    assert given("What does Acme pay?")
    with house.app.context.database.write() as db:
        db.execute(update(facts).values(active=False))
    assert house.app.recall.for_turn("algo", "What does Acme pay?", RecallAudience.OWNER).notes == ()


def test_an_agent_that_does_not_share_keeps_its_facts_and_gets_no_others(house, tell, given, found):
    house.configure(agents={"kelly": {"share": False}})
    tell(PRICE, agent="kelly")
    tell("Acme pays late", number=13)
    assert [PRICE in line for line in given("What does Acme pay?")] == [False]
    assert [PRICE in line for line in given("What does Acme pay?", "kelly")] == [True]
    assert found("Acme", RecallAudience.OPEN) == ["Acme pays late"]


def test_a_chat_that_lists_its_agents_gets_no_fact_told_to_another(house, tell):
    tell(PRICE)
    assert house.app.recall.search("Acme", RecallAudience.OPEN, withheld=["algo"])
    assert house.app.recall.search("Acme", RecallAudience.OPEN, withheld=["pm"]) == []
    assert house.app.recall.for_turn("algo", "What does Acme pay?", RecallAudience.OPEN, ["pm"]).notes == ()
