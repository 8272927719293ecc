"""Saves by other programs, caught at each point where they can meet ours."""

import os
import stat
import subprocess
import sys
import time

import pytest

from relay.files import debounce, late_writes, safe_write
from relay.files.errors import FileChanged
from relay.files.safe_write import replace_file

NOTES = "---\ntitle: memory\n---\n" + "- a lasting fact about a customer\n" * 20


@pytest.fixture
def without_leases(monkeypatch):
    for module in (safe_write, late_writes):
        monkeypatch.setattr(module, "is_open_for_writing", lambda descriptor: None)


@pytest.mark.usefixtures("without_leases")
@pytest.mark.parametrize("so_far", ["", NOTES[:40], None], ids=["emptied", "half written", "moved away"])
def test_a_save_that_has_begun_is_waited_for(house, monkeypatch, so_far):
    house.write("pm", "MEMORY.md", NOTES)
    house.say("/remember be brief")
    house.settle()
    path, state = house.path("pm", "MEMORY.md"), debounce._state
    unfinished, looks = [path.read_text()], []
    path.unlink() if so_far is None else path.write_text(so_far)

    def finish_while_we_wait(looked_at):
        looks.append(looked_at)
        if looks.count(path) == 2 and unfinished:
            path.write_text(unfinished.pop() + "- one more\n")
        return state(looked_at)

    monkeypatch.setattr(debounce, "_STABLE_SECONDS", 1.0)
    monkeypatch.setattr(debounce, "_state", finish_while_we_wait)
    assert "all 7 agents" in house.say("/remember cite sources")
    assert path.read_text().startswith("---\ntitle: memory\n---\n<!-- sayonce:start")
    assert (path.read_text().endswith(NOTES[22:] + "- one more\n"), house.mail()) == (True, [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can say that a file is open for writing")
def test_a_slow_save_that_has_got_past_our_block_is_no_collapse(house):
    house.write("pm", "MEMORY.md", NOTES)
    house.say("/remember be brief")
    top, end, rest = house.read("pm", "MEMORY.md").partition("sayonce:end -->\n")
    with house.path("pm", "MEMORY.md").open("w") as slow:
        print(top + end, end="", file=slow, flush=True)
        house.settle()
        slow.write(rest)
    house.settle()
    assert house.mail() == []


@pytest.mark.usefixtures("without_leases")
def test_a_program_that_keeps_a_file_open_through_many_rules_loses_no_line(house, monkeypatch):
    monkeypatch.setattr(late_writes, "late_write_guard", guard := type(late_writes.late_write_guard)())
    monkeypatch.setattr(safe_write, "late_write_guard", guard)
    with house.path("pm", "MEMORY.md").open("a") as log:
        for number in range(10):
            house.say(f"/remember report {number} ends with a summary")
        log.write("- a late line\n")
    guard.finish()
    assert house.read("pm", "MEMORY.md").endswith("- a late line\n")


def test_late_writes_are_carried_over_unasked_after_the_guard_has_been_idle(tmp_path, monkeypatch):
    monkeypatch.setattr(safe_write, "late_write_guard", guard := late_writes.LateWriteGuard())
    monkeypatch.setattr(safe_write, "is_open_for_writing", lambda descriptor: False)
    monkeypatch.setattr(late_writes, "_MAX_HOLD_SECONDS", 0.2)
    for path in (tmp_path / "AGENTS.md", tmp_path / "MEMORY.md"):
        path.write_bytes(b"old\n")
        with path.open("ab") as slow:
            replace_file(path, b"old\n", b"block\nold\n")
            slow.write(b"late\n")
        deadline = time.monotonic() + 10
        while guard._holds_any.is_set():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert path.read_bytes() == b"block\nold\nlate\n"


@pytest.mark.parametrize("read_earlier", [b"old\n", b"", b"new\n", None])
def test_a_file_that_changed_since_we_read_it_is_not_overwritten(tmp_path, read_earlier):
    (path := tmp_path / "MEMORY.md").write_bytes(b"old\nappended\n"[: 4 if read_earlier == b"new\n" else None])
    theirs = path.read_bytes()
    with pytest.raises(FileChanged):
        replace_file(path, read_earlier, b"block\n")
    assert (path.read_bytes(), os.listdir(tmp_path)) == (theirs, ["MEMORY.md"])


def test_a_file_dated_in_the_future_is_still_written(tmp_path):
    (path := tmp_path / "MEMORY.md").write_bytes(b"old\n")
    os.utime(path, (2**32, 2**32))
    replace_file(path, b"old\n", b"new\n")
    assert path.read_bytes() == b"new\n"


@pytest.mark.usefixtures("without_leases")
@pytest.mark.parametrize(
    ("late", "since", "expected"),
    [
        (b"a\nb\nlate\n", b"", b"block\na\nb\nlate\n"),
        (b"a\nb\nlate\n", b"since\n", b"block\na\nb\nsince\nlate\n"),
        (b"late\nb\n", b"", b"late\nb\n"),
        (b"late\nb\n", b"since", b"block\na\nb\nsince\nlate\n"),
        (b"", b"since\n", b"block\na\nb\nsince\n"),
    ],
)
def test_a_late_save_to_the_replaced_file_never_costs_the_new_one_a_line(tmp_path, late, since, expected):
    (path := tmp_path / "MEMORY.md").write_bytes(b"a\nb\n")
    with path.open("r+b") as slow:
        replace_file(path, b"a\nb\n", b"block\na\nb\n")
        slow.truncate()
        late_writes.late_write_guard.poll()
        with path.open("ab") as another:
            another.write(since)
        slow.write(late)
    late_writes.late_write_guard.finish()
    assert path.read_bytes() == expected


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(
    ("owner", "mode", "expected"),
    [(1234, 0o644, (b"new\n", 0o644)), (1234, 0o660, (b"new\n", 0o600)), (4321, 0o666, (b"old\n", 0o666))],
)
def test_a_file_in_a_group_that_we_are_not_in_is_written_if_it_is_ours(tmp_path, owner, mode, expected):
    (path := tmp_path / "workspace/MEMORY.md").parent.mkdir()
    path.write_bytes(b"old\n")
    os.chown(path, owner, 4321)
    path.chmod(mode)
    for folder in (tmp_path, path.parent):
        os.chown(folder, 1234, 1234)
    as_a_user = f"""
import os, pathlib
from relay.files.safe_write import replace_file
os.chdir({str(tmp_path)!r}); os.setgroups([]); os.setgid(1234); os.setuid(1234)
replace_file(pathlib.Path("workspace/MEMORY.md"), b"old\\n", b"new\\n")
"""
    errors = subprocess.run([sys.executable, "-c", as_a_user], capture_output=True, text=True, check=False).stderr
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == expected
    assert ("belongs to another user" in errors) == (owner != 1234)
