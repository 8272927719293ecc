import json
import logging

import pytest

from knowledge.recall import indexer, recall


@pytest.fixture
def many_notes(note, monkeypatch):
    monkeypatch.setattr(indexer, "_MANY_FILES", 20)
    monkeypatch.setattr(recall, "_PERIODIC_INDEXING_SECONDS", 60)
    for day in range(1, 31):
        note(f"zebra number {day}", file=f"memory/2026-03-{day:02}.md")


def test_the_command_shows_progress_on_standard_error_only_when_there_is_much_to_do(house, note, many_notes):
    first = house.run("recall", "zebra", "--json")
    assert len(json.loads(first.stdout)) == 10
    lines = first.stderr.splitlines()
    total = lines[0].split()[-2]
    assert int(total) >= 30
    assert [lines[0], lines[-1]] == [f"Indexing for recall: {done} of {total} files." for done in (0, total)]
    note("zebra again")
    assert house.run("recall", "zebra").stderr == ""


def test_the_periodic_task_stops_for_a_turn_and_says_how_far_it_is(house, many_notes, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "knowledge")
    turns = house.app.recall._active_turns
    monkeypatch.setattr(indexer.priority, "give_way", lambda: turns.append("pm"))
    for done in (1, 2):
        house.app.recall.update_briefly()
        turns.clear()
        progress = house.run_json("status")["indexing"]
        assert progress["done"] == done
    assert f"Indexing for recall: 2 of {progress['total']} files." in house.status()

    monkeypatch.setattr(indexer.priority, "give_way", lambda: None)
    house.app.recall.update_briefly()
    assert house.app.recall.is_current
    assert house.run_json("status")["indexing"] is None
    assert f"{progress['total']} of {progress['total']} files" in caplog.messages[-1]


@pytest.mark.parametrize("content", ["", "[1]", "null", '["a", "b"]'])
def test_a_damaged_record_of_progress_is_ignored(house, content):
    (house.home.path / "recall.progress").write_text(content)
    assert house.run_json("status")["indexing"] is None
