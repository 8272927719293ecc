import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from relay.base import Text
from relay.bus.bus import Bus
from relay.bus.feature import Feature
from relay.commands.command import Command
from relay.rules.rule import Rule
from relay.store import database, schema, sqlite


def test_the_migrations_build_the_schema_that_the_code_expects(house):
    with house.app.context.database.read() as db:
        context = MigrationContext.configure(db)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.sqlite
def test_a_commit_reaches_the_disk(house):
    with house.app.context.database.read() as db:
        assert [db.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")] == ["wal", 2]


def test_a_database_from_a_newer_version_is_refused(house):
    house.run("rules")
    with house.app.context.database.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    result = house.run("remember", "be brief")
    assert (result.exit_code, "newer sayonce" in result.stderr) == (1, True)


def test_a_message_accepted_just_before_a_crash_is_written_and_answered_afterwards(house):
    message = house.message("/remember be brief")
    assert house.app.bus.accept(message)
    house.restart()
    assert not house.app.bus.accept(message)
    assert [reply.text for reply in house.mail(message.chat)] == ['✓ R1 is with all 7 agents.\n"be brief"']


@pytest.mark.sqlite
def test_a_message_that_cannot_be_stored_is_not_acknowledged_and_counts_when_it_comes_again(house, monkeypatch):
    monkeypatch.setattr(sqlite, "_SETTINGS", (*sqlite._SETTINGS, "busy_timeout=10"))
    message, bus = house.message("/remember be brief"), house.app.bus
    other = sqlite3.connect(house.home.path / "sayonce.db")
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(database.DatabaseUnavailable, match="locked"):
        bus.accept(message)
    other.close()
    assert house.send(message).text == '✓ R1 is with all 7 agents.\n"be brief"'


def test_a_command_that_breaks_is_rolled_back_answered_and_put_behind_us(house):
    def half_done(request):
        request.book.record("remember", request.origin, [Rule(0, "half")])
        raise KeyError

    bus = Bus(house.app.context, [Feature([Command("boom", ("炸",), None, Text("", ""), half_done)])])
    message = house.message("/boom")
    assert bus.accept(message)
    assert "went wrong" in house.mail(message.chat)[0].text
    assert house.say("/remember whole") == '✓ R1 is with all 7 agents.\n"whole"'
