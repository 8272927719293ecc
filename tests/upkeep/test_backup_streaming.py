"""Backups and restores that hold more than they keep in memory."""

import errno
import random
import shutil
import tempfile
import threading
import tracemalloc
from contextlib import suppress

import pytest

from sayonce.cli import restore
from tests.upkeep.test_backup import back_up, git, local, saved, with_remote
from upkeep.backup import job
from upkeep.backup.repository import EXACT, File, PendingCommit, Repository

NOTE_BYTES = 100_000


def write_notes(house, count):
    dice = random.Random(count)
    notes = {f"memory/{number}.md": dice.randbytes(NOTE_BYTES // 3).hex(" ").encode() for number in range(count)}
    for name, content in notes.items():
        house.write("pm", name, content)
    return notes


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_notes_go_to_a_remote_and_back_whole_without_all_being_in_memory(house):
    with_remote(house)
    back_up(house)
    house.run("restore")  # Now everything is imported.
    notes = write_notes(house, 150)
    saving = peak_bytes(lambda: back_up(house))
    shutil.rmtree(local(house))
    shutil.rmtree(house.path("pm", "memory"))
    restoring = peak_bytes(lambda: house.run("restore", "--yes"))
    assert [name for name, content in notes.items() if house.path("pm", name).read_bytes() != content] == []
    assert max(saving, restoring) < len(notes) * NOTE_BYTES / 2


def test_a_file_is_saved_as_it_was_when_it_was_checked(house, monkeypatch):
    back_up(house)
    house.write("pm", "MEMORY.md", "Acme pays late.\n")
    monkeypatch.setattr(job, "_add_cron_jobs", lambda *_: house.write("pm", "MEMORY.md", "") or [])
    assert not back_up(house).failures
    assert saved(house, "agents/pm/MEMORY.md") == b"Acme pays late.\n"


def test_a_file_that_changes_after_the_preview_is_left_alone(house, monkeypatch):
    notes = write_notes(house, 15)
    back_up(house)
    for name in notes:
        house.write("pm", name, "")
    monkeypatch.setattr(restore, "confirm", lambda *_: house.write("pm", "memory/9.md", "Newer.\n") or True)
    assert "it changed meanwhile" in house.run("restore").stdout
    assert {name: house.path("pm", name).read_bytes() for name in notes} == notes | {"memory/9.md": b"Newer.\n"}


def test_with_no_room_for_the_temporary_file_nothing_changes(house, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_notes(house, 15)
    back_up(house)
    before = git(local(house), "rev-parse", "exact")
    write_notes(house, 16)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert "No space left on device" in back_up(house).failures[0][1].en
    assert git(local(house), "rev-parse", "exact") == before
    shutil.rmtree(house.path("pm", "memory"))
    result = house.run("restore", "--yes")
    assert (result.exit_code, "No space left on device" in result.output) == (1, True)
    assert not house.path("pm", "memory").exists()


def test_what_a_late_thread_adds_cannot_land_inside_the_commit(house):
    (repository := Repository(house.root)).create()
    pending, late = PendingCommit(house.root), []

    def dropped():
        late.append(threading.Thread(target=add_late))
        late[0].start()
        late[0].join(0.05)
        yield "gone.md"

    def add_late():
        with suppress(ValueError):
            pending.add(File(b"late"))

    commit = repository.commit(EXACT, "", pending, {"a.md": pending.add(File(b"kept"))}, dropped(), house.now)
    late[0].join()
    assert repository.read(repository.listing(commit)) == {"a.md": File(b"kept")}
