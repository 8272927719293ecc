"""What users stored with a release opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime

import json5
import psycopg
import pytest
from sqlalchemy import MetaData, create_engine, make_url, select

from relay.messaging.outbox import Outbox
from relay.nlp.similarity import terms
from relay.store.hosts import register_host
from relay.store.schema import REVISION
from tests.household import AGENTS, GROUP, eventually
from tests.openclaw.stand_in import StandIn
from tests.postgres import new_database
from tests.released.home import MADE_IN, unpack
from upkeep.wiki.names import words_of
from upkeep.wiki.vault import keys_of

# These hold paths, which are rightly replaced now that the home has moved.
OF_THE_OLD_MACHINE = ("agents", "rosters")
# Derived from the rules, with today's stemmer.
REBUILT = ("rule_terms",)


@pytest.fixture(params=["sqlite", "postgres"])
def released(house, request, monkeypatch):
    monkeypatch.delenv("SAYONCE_DATABASE_URL", raising=False)
    for folder in (house.home.path, house.openclaw):
        shutil.rmtree(folder)
    house.printed = json.loads((unpack(house.root) / "printed.json").read_text())
    house.now = datetime.fromisoformat(house.printed["now"])
    StandIn(house.root / "stand-in").install(monkeypatch)
    house.url = f"sqlite:///{house.home.path / 'sayonce.db'}"
    if request.param == "sqlite":
        yield house
    else:
        with new_database() as url:
            with psycopg.connect(url) as db:
                db.execute((house.root / "postgres.sql").read_text())
            (house.home.path / "sayonce.db").unlink()
            monkeypatch.setenv("SAYONCE_DATABASE_URL", url)
            house.url = make_url(url).set(drivername="postgresql+psycopg")
            yield house
            house.restart()
    assert not MADE_IN.exists()


def stored(house, tables):
    engine = create_engine(house.url)
    with engine.connect() as db:
        tables.tables or tables.reflect(db)
        rows = {name: db.execute(select(one).order_by(*one.primary_key)).all() for name, one in tables.tables.items()}
    engine.dispose()
    return rows


def agents_files(house):
    folders = [*house.openclaw.glob("workspace-*"), house.root / "writer", house.home.path / "wiki"]
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def test_every_row_of_every_table_is_still_there(released):
    before = stored(released, tables := MetaData())
    assert (len(before), [name for name, rows in before.items() if not rows]) == (38, [])

    assert released.run_json("rules") == released.printed["rules"]

    after = stored(released, tables)
    assert (before.pop("alembic_version"), after.pop("alembic_version")) == ([("0003",)], [(REVISION,)])
    assert [row.id for row in after["agents"]] == [row.id for row in before["agents"]]
    assert [name for name in before if before[name] != after[name] and name not in OF_THE_OLD_MACHINE + REBUILT] == []


def test_the_borrowed_model_is_due_to_be_offered_and_is_not_switched_on(released):
    assert not released.app.context.model.borrows
    assert stored(released, MetaData())["due_offers"] == [("borrowed_model",)]


def test_the_term_index_is_rebuilt_and_finds_a_similar_rule(released):
    before = stored(released, MetaData())["rule_terms"]
    released.run_json("rules")
    after = stored(released, MetaData())
    wanted = {(term, rule.number) for rule in after["rules"] if rule.active for term in terms(rule.text)}
    assert set(before) != set(after["rule_terms"]) == wanted
    assert "R4" in released.say("/private no talking of acquisitions", id="new")


def test_recall_finds_words_whose_stems_have_changed(released):
    with closing(sqlite3.connect(released.home.path / "recall.db")) as old:
        assert old.execute("SELECT count(*) FROM words WHERE words MATCH 'acquisition'").fetchone() != (0,)
    assert "the acquisition talks stay between us" in released.run("recall", "acquisition").stdout
    assert "检测模型改用小模型" in released.run("recall", "檢測").stdout


def test_the_wikis_stored_keys_still_name_its_pages(released):
    rows = stored(released, MetaData())
    assert [page.keys for page in rows["wiki_pages"]] == [keys_of(page.path) for page in rows["wiki_pages"]]
    assert [fact.words for fact in rows["wiki_facts"]] == [words_of(one.text, one.links) for one in rows["wiki_facts"]]


def test_no_file_of_an_agents_changes_and_nothing_is_proposed(released):
    before, proposals = agents_files(released), stored(released, MetaData())["proposals"]
    released.settle()
    assert agents_files(released) == before
    assert len(stored(released, MetaData())["proposals"]) == len(proposals)
    assert "15 rules; 8 of 8 agents up to date" in released.status()


def test_a_private_rule_that_the_release_gave_to_a_colleagues_agent_leaves_with_a_notice(released):
    assert "acquisition" in released.read("pm", "MEMORY.md")
    path = released.openclaw / "openclaw.json"
    binding = {"agentId": "pm", "match": {"channel": "feishu", "peer": {"kind": "direct", "id": "ou_x"}}}
    path.write_text(json.dumps(json5.loads(path.read_text()) | {"bindings": [binding]}))
    released.settle()
    assert released.holders("acquisition", "MEMORY.md") == [agent for agent in AGENTS if agent != "pm"]
    assert any("out of the files of pm" in reply.plain() for reply in released.mail())


def test_every_message_that_was_waiting_is_still_written(released):
    wanted = {
        str(GROUP): ["Sent", "Acme"],
        "telegram:-200": ["demo date"],
        "telegram:1:1": ["R11", "8 agents"],
        "telegram:1:2": ["R1 no emoji in anything we publish"],
        "telegram:1:3": ["召回率"],
        "telegram:1:4": ["Quote per camera, not per line"],
        "telegram:1:5": ["owns part of"],
        "telegram:1:6": ["M1"],
        "telegram:1:7": ["R4 the acquisition talks stay between us"],
        "telegram:1:8": ["journal", "distill"],
        "telegram:1:20": ["3 corrections", "R12"],
        "telegram:@1": ["P2 always attach the invoice", "R13 double-check dates"],
        "telegram:@2": ["R17 double-check names"],
    }
    with released.app.context.database.write() as db:
        assert set(Outbox(db).waiting_chats()) == wanted.keys()
    sent = {chat: "\n".join(reply.plain() for reply in released.mail(chat)) for chat in wanted}
    assert {chat: text for chat, text in sent.items() if not all(words in text for words in wanted[chat])} == {}
    assert "acquisition" not in sent[str(GROUP)] + sent["telegram:-200"]


def test_owners_history_and_proposals_go_on(released):
    assert released.say("/undo C16", sender="2", id="new").startswith("✓ Undone: R10")
    assert "R18" in released.say("/yes P1", id="newer")
    assert released.holders("never use bold", "AGENTS.md") == list(AGENTS)
    assert "Given 3 times" in released.say("记住：报价一律用人民币", id="newest")


def test_a_message_from_before_the_upgrade_does_not_count_again(released):
    assert not released.app.bus.accept(released.message("/remember no emoji in anything we publish", id="1"))


async def test_what_the_plugin_spooled_becomes_a_rule(released, monkeypatch):
    monkeypatch.setenv("SAYONCE_TELEGRAM__TOKEN", "")
    async with released.serving():
        await eventually(lambda: released.holders("sign off with the date", "AGENTS.md") == list(AGENTS))


@pytest.mark.parametrize("released", ["postgres"], indirect=True)
def test_a_newer_host_reads_the_day_that_an_older_one_published(released):
    (released.home.path / "host").write_text("server")
    released.set_roster("crawler")
    with released.app.context.database.write() as db:
        register_host(db, "server", [], [])
    assert "Waiting for you to choose the demo date" in released.say("/brief 2026-04-07", id="new")


@pytest.mark.parametrize("released", ["sqlite"], indirect=True)
def test_the_backup_brings_back_the_rules_and_the_files(released):
    lost = {path: content for path, content in agents_files(released).items() if "workspace-pm" in path.parts}
    shutil.rmtree(released.path("pm"))
    (released.home.path / "sayonce.db").unlink()
    assert released.run("restore", "--yes").exit_code == 0
    assert released.run_json("rules") == released.printed["rules"]
    assert {path: path.read_bytes() for path in lost} == lost
    assert released.run("run", "backup").exit_code == 0


@pytest.mark.parametrize("released", ["sqlite"], indirect=True)
def test_the_export_is_imported_whole_and_makes_the_blocks_ours_again(released):
    def essentials(rules):
        return [{key: value for key, value in rule.items() if not key.startswith("said_")} for rule in rules]

    (released.home.path / "sayonce.db").unlink()
    assert released.run("import", str(released.root / "export.json"), "--yes").exit_code == 0
    assert essentials(released.run_json("rules")) == essentials(released.printed["rules"])
    assert released.run("sync").exit_code == 0


@pytest.mark.parametrize("released", ["sqlite"], indirect=True)
def test_it_moves_to_postgres_and_the_old_file_stays_sound(released, postgres):
    assert released.run("move-database", postgres).exit_code == 0
    assert released.run_json("rules") == released.printed["rules"]
    with closing(sqlite3.connect(next(released.home.path.glob("sayonce-moved-*.db")))) as old:
        assert old.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
