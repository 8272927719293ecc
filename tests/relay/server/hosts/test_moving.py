import shutil

import pytest
from sqlalchemy import select

from relay.base import locked
from relay.store.schema import TABLES
from tests.household import GROUP

NOTE = "## Decisions\n- {0} pays quarterly\n## Done\n- Sent [[customers/{0}]] the quote\n## To do\n- Call {0}\n"


def live_a_day(house, customer, *rules):
    house.write("main", "memory/2026-04-06.md", NOTE.format(customer))
    for rule in rules:
        house.say(f"/remember {rule}")
    for job in ("distill", "wiki"):
        assert house.run("run", job, "--date", "2026-04-06").exit_code == 0
    house.settle()


def move(house, *url):
    house.restart()
    return house.run("move-database", *url)


def every_row(house):
    with house.app.context.database.read() as db:
        return {table.name: db.execute(select(table).order_by(*table.primary_key)).all() for table in TABLES}


def every_file(house):
    return {path: path.read_bytes() for path in house.openclaw.rglob("*.md")}


def test_the_first_host_arrives_whole_and_no_file_changes(laptop, postgres):
    live_a_day(laptop, "Acme", "be brief", "no emoji", "no emoji", "长" * 1000)
    laptop.say("/forget R1")
    laptop.say("/brief here", group=True, addressed=True)
    laptop.say("/brief")
    laptop.app.bus.accept(laptop.message("from now on never use bold", group=True))
    laptop.settle()
    rows, files = every_row(laptop), every_file(laptop)

    assert "now uses PostgreSQL" in move(laptop, postgres).stdout

    assert laptop.app.context.database.shared
    moved = every_row(laptop)
    assert len(moved.pop("identities")) == len(rows.pop("identities")) + 1
    assert moved == rows
    laptop.settle()
    assert every_file(laptop) == files
    assert "never use bold" in laptop.mail()[-1].plain()
    assert laptop.say("/undo").startswith("✓ Undone: R1")
    assert laptop.run_json("status")["briefing"]["to"] == [str(GROUP)]
    assert [path.name[:13] for path in laptop.home.path.glob("*.db*") if "sayonce" in path.name] == ["sayonce-moved"]


def test_a_second_host_merges_and_its_blocks_follow_the_new_numbers(laptop, server, postgres):
    live_a_day(laptop, "Acme", "be brief", "no emoji")
    live_a_day(server, "Globex", "respect robots.txt", "no emoji")
    move(laptop, postgres)

    assert "Renumbered: R1 → R3\n" in move(server, postgres).stdout

    for house in (server, laptop):
        house.settle()
        assert house.texts() == ["be brief", "no emoji", "respect robots.txt"]
        assert house.read("main", "AGENTS.md").count("respect robots.txt") == 1
        assert house.read("main", ".learnings/LEARNINGS.md").count("respect robots.txt") == 1
        assert house.read("main", "MEMORY.md").count("pays quarterly") == 1
    assert "Globex pays" in server.read("main", "MEMORY.md")
    assert server.run_json("proposals") == []
    page = (server.home.path / "wiki/customers/Globex.md").read_text()
    assert server.run("run", "wiki", "--date", "2026-04-06").exit_code == 0
    assert (server.home.path / "wiki/customers/Globex.md").read_text() == page


def test_a_move_that_was_cut_short_can_be_repeated_with_the_url_already_set(laptop, postgres):
    live_a_day(laptop, "Acme", "be brief")
    move(laptop, postgres)
    rows = every_row(laptop)
    next(laptop.home.path.glob("sayonce-moved*")).rename(laptop.home.path / "sayonce.db")
    assert move(laptop).exit_code == 0
    again = every_row(laptop)
    assert {name: len(one) for name, one in again.items()} == {name: len(one) for name, one in rows.items()}


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("", "Name the PostgreSQL database"),
        ("mysql://db/x", "nothing that sayonce can use"),
        ("postgresql://owner:hunter2-hunter2@/team?host=/no/such/folder", "Check the server"),
    ],
)
def test_a_wrong_address_changes_nothing(laptop, url, complaint):
    laptop.say("/remember be brief")
    result = move(laptop, url)
    assert (complaint in result.stderr, "hunter2" in result.output) == (True, False)
    assert (laptop.texts(), laptop.home.env_file.exists()) == (["be brief"], False)


def test_a_running_relay_must_stop_first(laptop, postgres):
    with locked(laptop.app.context.options.serve_lock):
        assert "Stop it first" in move(laptop, postgres).stderr


def test_each_host_backs_up_and_restores_only_its_own_distilled_entries(laptop, server, postgres):
    for house, customer in ((laptop, "Acme"), (server, "Globex")):
        house.configure(database_url=postgres)
        live_a_day(house, customer, "be brief")
    assert server.run("run", "backup").exit_code == 0
    server.configure()
    assert server.run("restore", "--yes").exit_code == 0
    assert {row.text for row in every_row(server)["distilled"]} == {"Globex pays quarterly"}


def test_a_sqlite_file_copied_into_a_new_home_keeps_its_agents_and_their_memory(laptop):
    live_a_day(laptop, "Acme", "be brief")
    (laptop.home.path / "host").write_text("new-laptop")
    laptop.restart()
    assert laptop.say("/remember no emoji") == '✓ R2 is with all 7 agents.\n"no emoji"'
    assert "Acme pays quarterly" in laptop.read("main", "MEMORY.md")


@pytest.mark.parametrize("forgetful", ["laptop", "server"])
def test_a_rule_that_only_one_home_has_forgotten_stands(laptop, server, postgres, forgetful):
    for house in (laptop, server):
        house.say("/remember never push to main")
    house = {"laptop": laptop, "server": server}[forgetful]
    house.wait(days=1)
    house.say("/forget R1")
    for house in (laptop, server):
        move(house, postgres)
    assert laptop.texts() == ["never push to main"]


def test_an_unsent_offer_whose_button_would_save_someone_elses_proposal_stays_behind(laptop, server, postgres):
    for house, words in ((laptop, "bold"), (server, "tables")):
        house.app.bus.accept(house.message(f"from now on never use {words}", group=True))
        told = move(house, postgres).stdout
    assert "1 unsent message stayed behind" in told
    assert ["tables" in letter.plain() for letter in laptop.mail()] == [False]
    assert "P2 from now on never use tables" in laptop.say("/proposals")


def test_a_copy_of_a_home_cannot_take_the_originals_place(laptop, server, postgres):
    laptop.say("/remember be brief")
    laptop.restart()
    shutil.copy(laptop.home.path / "sayonce.db", server.home.path)
    move(laptop, postgres)
    assert "already has a host laptop" in move(server, postgres).stderr
    assert len(laptop.run_json("status")["agents"]) == 7
