import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from knowledge.recall import recall
from knowledge.recall.access import RecallAudience
from tests.household import AGENTS


def seen_by_a_turn(house, prompt, periodic_tasks=2):
    """A turn reads nothing itself, so this shows what the periodic task has done."""
    for _ in range(periodic_tasks):
        house.app.recall.update_briefly()
    return [
        note.line.partition("] ")[2] for note in house.app.recall.for_turn("algo", prompt, RecallAudience.OWNER).notes
    ]


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(recall, "_PERIODIC_INDEXING_SECONDS", 60)


def test_the_periodic_task_follows_new_changed_and_deleted_files_and_agents(house, note):
    assert seen_by_a_turn(house, "zebra") == []
    note("zebra one")
    assert seen_by_a_turn(house, "zebra") == ["zebra one"]
    note("zebra number two")
    assert seen_by_a_turn(house, "zebra") == ["zebra number two"]
    house.path("pm", "memory/2026-04-06.md").unlink()
    note("zebra three", agent="ross")
    assert seen_by_a_turn(house, "zebra") == ["zebra three"]
    house.set_roster("algo", "pm")
    house.app.context.team.refresh()
    assert seen_by_a_turn(house, "zebra") == []


def test_an_old_note_edited_in_place_is_found_in_its_turn(house, note):
    for day in range(1, 10):
        note("nothing special", file=f"memory/2026-03-0{day}.md")
    os.utime(house.path("pm", "memory/2026-03-01.md"), (0, 0))
    assert seen_by_a_turn(house, "zebra") == []
    note("zebra found", file="memory/2026-03-01.md")
    assert seen_by_a_turn(house, "zebra", periodic_tasks=6 * len(AGENTS)) == ["zebra found"]


def test_an_idle_periodic_task_does_not_open_the_index(house, note, monkeypatch):
    note("zebra")
    seen_by_a_turn(house, "zebra")
    monkeypatch.setattr(sqlite3, "connect", None)
    for _ in range(6 * len(AGENTS)):
        house.app.recall.update_briefly()
    assert house.app.recall.is_current


def scrambled(path):
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xa5" * (len(content) - 8192))


def altered(statement):
    def alter(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(statement)

    return alter


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "not a database": lambda path: path.write_bytes(b"rubbish" * 999),
    "cut short": lambda path: os.truncate(path, 9_000),
    "scrambled": scrambled,
    "another version": altered("PRAGMA user_version = 999; DELETE FROM items"),
    "a table missing": altered("DROP TABLE vocabulary"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_by_a_query_and_by_the_periodic_task(house, note, damage):
    note("zebra crossing")
    house.app.recall.catch_up()
    DAMAGE[damage](house.home.path / "recall.db")
    assert [hit["text"] for hit in house.run_json("recall", "zebra")] == ["zebra crossing"]
    DAMAGE[damage](house.home.path / "recall.db")
    assert seen_by_a_turn(house, "zebra", periodic_tasks=0) == []
    assert seen_by_a_turn(house, "zebra") == ["zebra crossing"]
    assert (house.home.path / "recall.db").stat().st_mode & 0o077 == 0


def test_an_index_that_cannot_be_opened_is_reported_and_fails_no_turn(house):
    (house.home.path / "recall.db").mkdir()
    assert seen_by_a_turn(house, "zebra") == []
    assert "recall.db cannot be used" in house.status()
    assert house.run("recall", "zebra").exit_code == 1


def test_a_turn_is_answered_while_another_process_writes(house, note):
    note("zebra crossing")
    house.app.recall.catch_up()
    with closing(sqlite3.connect(house.home.path / "recall.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert seen_by_a_turn(house, "zebra", periodic_tasks=0) == ["zebra crossing"]


@pytest.mark.slow
def test_processes_that_build_it_at_once_store_each_item_once(house, note):
    for day in range(10, 30):
        note(*(f"zebra {day} line {line}" for line in range(50)), file=f"memory/2026-03-{day}.md")
    assert house.app
    command = [sys.executable, "-m", "sayonce", "recall", "zebra"]
    others = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [one.communicate()[0].count(b"zebra") for one in others] == [10, 10, 10]
    with closing(sqlite3.connect(house.home.path / "recall.db")) as db:
        assert db.execute("SELECT count(*) FROM words('zebra')").fetchone() == (1_000,)
        db.execute("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")


def test_links_pipes_and_odd_files_are_passed_over(house, note, found):
    (house.root / "outside").mkdir()
    (house.root / "outside/2026-04-01.md").write_text("- zebra outside\n")
    note("zebra inside")
    house.path("pm", "memory/2026-04-01.md").symlink_to(house.root / "outside/2026-04-01.md")
    house.path("ops", "memory").symlink_to(house.root / "outside")
    os.mkfifo(house.path("pm", "memory/2026-04-02.md"))
    house.write("pm", "memory/2026-04-03.md", "- zebra too large\n" * 150_000)
    house.write("pm", "memory/2026-13-45.md", b"\xff\x00\xfe binary")
    assert found("zebra") == ["zebra inside"]


@pytest.mark.slow
def test_a_kept_connection_sees_what_another_process_indexed_and_keeps_no_deleted_text(house, note, found):
    note("zebra crossing")
    assert found("zebra") == ["zebra crossing"]
    note("zebra stripes")
    subprocess.run([sys.executable, "-m", "sayonce", "recall", "zebra"], check=True, capture_output=True)
    assert (house.home.path / "recall.db-wal").read_bytes() == b""
    assert seen_by_a_turn(house, "zebra", periodic_tasks=0) == ["zebra stripes"]


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_index_that_is_damaged_between_two_searches_is_rebuilt(house, note, found, damage):
    note("zebra crossing")
    assert found("zebra") == ["zebra crossing"]
    DAMAGE[damage](house.home.path / "recall.db")
    assert found("zebra") == ["zebra crossing"]


@pytest.mark.parametrize("is_turn_first", [False, True])
def test_an_index_of_an_earlier_release_is_rebuilt_with_no_warning(house, note, caplog, is_turn_first):
    note("zebra crossing")
    house.app.recall.catch_up()
    house.restart()
    altered("PRAGMA user_version = 3")(house.home.path / "recall.db")
    if is_turn_first:
        assert seen_by_a_turn(house, "zebra", periodic_tasks=0) == []
    assert seen_by_a_turn(house, "zebra") == ["zebra crossing"]
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == []
