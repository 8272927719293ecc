"""Facts over two hosts."""

from sqlalchemy import insert

from knowledge.recall.access import RecallAudience
from relay.store.tables.facts import facts
from tests.household import eventually


async def test_a_fact_reaches_the_other_hosts_agents_unless_its_agent_does_not_share(laptop, server, postgres):
    laptop.configure(database_url=postgres)
    server.configure(database_url=postgres, telegram={}, agents={"crawler": {"share": False}})
    async with server.serving():
        await eventually(lambda: "server is serving" in laptop.status())
    row = {"host": "server", "stated_at": laptop.now, "private": False, "active": True}
    told = [{"agent": "main", "text": "Acme pays late"}, {"agent": "crawler", "text": "Acme is suing us"}]
    with server.app.context.database.write() as db:
        db.execute(insert(facts), [row | one | {"number": number} for number, one in enumerate(told, 1)])

    recall = laptop.app.recall
    recall.catch_up()
    assert len(recall.search("Acme", RecallAudience.OWNER)) == 2
    assert [hit.source for hit in recall.search("Acme", RecallAudience.OPEN)] == ["F1"]
    assert [note.path for note in recall.for_turn("pm", "Acme", RecallAudience.OWNER).notes] == ["F1"]
