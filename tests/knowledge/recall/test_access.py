from knowledge.notes.journal import sealed
from knowledge.recall.access import RecallAudience, audience_for
from relay.base import Chat


def audience_in(house, address):
    with house.app.context.database.read() as db:
        return audience_for(db, house.app.context.options, Chat.parse(address), owners_own=False)


def test_a_group_gets_only_shared_rules_until_it_is_opened_and_never_what_is_private(house, note, given):
    house.say("/remember quote Acme in dollars")
    house.say("/private Acme may get a discount of up to forty percent")
    note("Acme buyer is at buyer@example.com", "Owner said Acme may get up to forty percent discount")
    house.app.recall.catch_up()

    closed = house.say("/recall Acme", group=True)
    assert "in dollars" in closed and "buyer" not in closed and "forty" not in closed
    assert given("Acme buyer?", audience=RecallAudience.CLOSED) == []

    house.say("/share here", group=True)
    opened = house.say("/recall Acme", group=True)
    assert "Acme buyer is at [email]" in opened and "forty" not in opened
    assert given("Acme?", audience=RecallAudience.OPEN) == ["- [pm, 2026-04-06] Acme buyer is at [email]"]
    assert house.say("/recall Acme").count("forty") == 2

    house.say("共享 关闭", group=True, addressed=True)
    assert house.say("/recall Acme", group=True) == closed


def test_a_stranger_can_neither_recall_nor_open_a_chat(house, note):
    note("Acme pays late")
    assert "pays late" not in house.say("/recall Acme", sender="9")
    house.say("/share here", sender="9", group=True, addressed=True)
    assert audience_in(house, "telegram:-100") is RecallAudience.CLOSED


def test_a_chat_is_the_same_through_openclaw_and_what_is_said_there_overrules_the_settings(house):
    house.configure(recall={"open_chats": ["telegram:-100", "openclaw:discord:channel:42"]})
    for address in ("openclaw:telegram:-100", "telegram:-100:7", "openclaw:telegram:-100:topic:7", "discord:42"):
        assert audience_in(house, address) is RecallAudience.OPEN
    for address in ("telegram:-1001", "discord:-100", "openclaw:discord:channel:43"):
        assert audience_in(house, address) is RecallAudience.CLOSED
    house.say("/share off", group=True)
    assert audience_in(house, "openclaw:telegram:-100") is RecallAudience.CLOSED


def test_an_agent_that_does_not_share_neither_gives_nor_receives(house, note, given, found):
    house.configure(agents={"kelly": {"share": False}})
    note("Acme lawsuit is pending", agent="kelly")
    note("Acme pays late")
    (house.home.path / "briefings").mkdir()
    (house.home.path / "briefings/2026-04-06.md").write_text("# Day\n\n## kelly\n- Acme lawsuit is pending\n")
    assert given("Acme?") == ["- [pm, 2026-04-06] Acme pays late"]
    assert given("Acme?", agent="kelly") == []
    assert found("Acme", RecallAudience.OPEN) == ["Acme pays late"]
    assert "Acme lawsuit is pending" in found("Acme")


def test_a_private_line_is_not_shown_for_its_neighbours_sake(house, found):
    house.say("/private the discount may go up to forty percent")
    house.write("pm", "memory/2026-04-06.md", "## Acme terms\n- Pays late\n- Discount may go up to forty percent\n")
    assert found("Acme", RecallAudience.OPEN) == ["Acme terms · Pays late"]
    assert "forty" in found("Acme")[0]


def test_our_journal_of_conversations_is_for_the_owner_alone(house, found):
    house.write("pm", "memory/2026-04-06.md", sealed("## Decisions\n- Acme gets the larger camera"))
    assert found("Acme") and found("Acme", RecallAudience.OPEN) == []
