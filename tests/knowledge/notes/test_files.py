import os
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.notes.files import NoteFolder
from knowledge.notes.model import DayNotes, DayStatus
from knowledge.notes.reader import read_day
from relay.files.block import DISTILLED, RULES

DAY = date(2026, 4, 7)
NOTE = "memory/2026-04-07.md"


def write(workspace, name, content):
    path = workspace / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_every_file_of_the_day_is_read_and_no_other(tmp_path):
    wanted = [NOTE, "memory/2026-04-07_b.md", "memory/2026-04-07.zh.md", "memory/daily/2026-04-07.md"]
    wanted += ["memory/archive/2026-04-07-0312.md", "memory/daily/2026-04/2026-04-07.md", "memory/day/2026-04-07.md"]
    wanted += ["memory/持仓_2026-04-07.md", "memory/monitor/sweep-2026-04-07T08.md"]
    others = [
        "memory/dreaming/2026-04-07.md",
        "memory/dreaming/rem/2026-04-07.md",
        "memory/.dreams/2026-04-07.md",
        "memory/2026-04-08.md",
        "memory/2026-04-07.json",
        "memory/MEMORY-backup-2026-04-07.md",
    ]
    for number, name in enumerate(wanted + others):
        write(tmp_path, name, f"- Sent quote {number}")
    assert {item.source for item in read_day(NoteFolder(tmp_path), DAY).items} == {f"{name}:1" for name in wanted}


def test_a_copy_in_the_archive_is_not_told_twice(tmp_path):
    write(tmp_path, NOTE, "- Sent the quote")
    write(tmp_path, "memory/archive/2026-04-07.md", "- Sent the quote.")
    assert [item.source for item in read_day(NoteFolder(tmp_path), DAY).items] == [f"{NOTE}:1"]


@pytest.mark.parametrize("lead", ["", "> ", "  "])
@pytest.mark.parametrize("kept", [slice(None), slice(-1), slice(1, -1)])
def test_our_blocks_pasted_into_a_note_are_ignored_and_the_lines_below_keep_their_numbers(tmp_path, lead, kept):
    rules = RULES.framed("abc123", ["- Never use emoji (R1)"])[kept]
    entries = DISTILLED.framed("abc123", ["- 2026-04-01: Acme pays late (memory/2026-04-01.md, M1)"])[kept]
    pasted = [lead + line for line in (*rules, *entries)]
    write(tmp_path, NOTE, "\n".join([*pasted, "- Sent the quote"]))
    assert NoteFolder(tmp_path).read(NOTE) == "\n" * len(pasted) + "- Sent the quote"


@pytest.mark.parametrize(
    ("zone", "began", "day"),
    [
        ("Asia/Shanghai", "18:30:00 UTC", 8),
        ("Asia/Shanghai", "18:30:00 GMT+8", 7),
        ("Asia/Shanghai", "99:30:00 UTC", 7),
        ("America/Chicago", "02:00:00 UTC", 6),
    ],
)
def test_a_chat_dump_named_by_its_utc_date_counts_for_the_local_day(tmp_path, zone, began, day):
    write(tmp_path, "memory/2026-04-07-quote.md", f"# Session: 2026-04-07 {began}\n\nuser: hi\nassistant: hello")
    folder = NoteFolder(tmp_path, ZoneInfo(zone))
    assert [one for one in range(5, 10) if read_day(folder, date(2026, 4, one)).conversations] == [day]


def test_noted_days_come_from_file_names(tmp_path):
    for name in ["2026-04-07-a.md", "daily/2026-04-01.md", "dreaming/2026-04-02.md", "2026-13-01.md", "plan-b.md"]:
        write(tmp_path, f"memory/{name}", "")
    assert list(NoteFolder(tmp_path).days_before(date.max)) == [DAY, date(2026, 4, 1)]


def test_a_workspace_without_a_memory_folder_has_no_notes(tmp_path):
    assert (read_day(NoteFolder(tmp_path), DAY), list(NoteFolder(tmp_path).days_before(DAY))) == (
        DayNotes(DayStatus.no_notes),
        [],
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b"x" * (2 * 1024 * 1024 + 1)), "over 2 MB"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.mkdir(), "not a regular file"),
        (lambda path: path.symlink_to(write(path.parents[2], "outside.md", "- Private")), "outside the workspace"),
        (lambda path: path.symlink_to(path), "symbolic links"),
    ],
)
def test_a_bad_file_is_named_and_costs_only_itself(tmp_path, make, cause):
    workspace = tmp_path / "agent"
    write(workspace, "memory/2026-04-07-good.md", b"- Sent the \xff quote")
    make(workspace / NOTE)
    day = read_day(NoteFolder(workspace), DAY)
    (skipped,) = day.skipped
    assert [item.text for item in day.items] == ["Sent the \ufffd quote"]
    assert cause in skipped.en and NOTE in skipped.en and NOTE in skipped.zh


def test_a_memory_folder_linked_from_outside_is_not_read(tmp_path):
    write(tmp_path, NOTE, "- Private")
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/memory").symlink_to(tmp_path / "memory")
    assert read_day(NoteFolder(tmp_path / "agent"), DAY).items == ()


def test_links_to_and_within_the_workspace_are_followed(tmp_path):
    write(tmp_path, "agent/memory/2026-04-06.md", "- Sent the quote")
    (tmp_path / "agent" / NOTE).symlink_to("2026-04-06.md")
    (tmp_path / "link").symlink_to("agent")
    assert read_day(NoteFolder(tmp_path / "link"), DAY).standing is DayStatus.worked


@pytest.mark.parametrize(
    "piece", ["[", "[a](", "![", "*", "**a", "`", "- ", "> ", "<!-- ", "(", "✅ ", "1:", "失败", " "]
)
def test_a_huge_line_does_not_hide_what_follows(tmp_path, piece):
    write(tmp_path, NOTE, f"x {piece * 40_000}\n\n## Done\n- Sent the quote")
    assert "Sent the quote" in [item.text for item in read_day(NoteFolder(tmp_path), DAY).items]


def test_deep_nesting_does_not_hide_what_follows(tmp_path):
    write(tmp_path, NOTE, "".join(f"{'  ' * depth}- Next:\n" for depth in range(300)) + "\n## Done\n- Sent the quote")
    assert "Sent the quote" in [item.text for item in read_day(NoteFolder(tmp_path), DAY).items]


def test_a_note_of_countless_entries_is_read_from_the_top_and_says_where_it_stopped(tmp_path):
    write(tmp_path, NOTE, "- Sent the quote\n" + "\n" * 100_000 + "- Unread")
    day = read_day(NoteFolder(tmp_path), DAY)
    assert [item.text for item in day.items] == ["Sent the quote"]
    assert "from line 60,00" in day.skipped[0].en


MARKUP = [
    "\n",
    "\n",
    "\r\n",
    "\n- ",
    "\n  - ",
    "\n## ",
    "\n# ",
    "**",
    "`",
    "```",
    "|",
    "\n|-|-|\n",
    ": ",
    "：",
    "[ ] ",
    "[x] ",
]
WORDS = [
    "Done",
    "Problem",
    "Fix",
    "Next",
    "failed",
    "待办",
    "教訓",
    "无",
    "09:10 ",
    "✅",
    "(",
    ")",
    "](",
    "<!--",
    "lens ",
    "id",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(MARKUP + WORDS) | st.text(max_size=4), max_size=50).map("".join))
def test_any_note_gives_short_single_lines_that_cite_a_real_line(tmp_path_factory, note):
    workspace = tmp_path_factory.getbasetemp() / "any-note"
    lines = write(workspace, NOTE, note).read_text(encoding="utf-8").split("\n")
    day = read_day(NoteFolder(workspace), DAY)
    assert (day.standing is DayStatus.worked) == bool(day.items)
    assert [item.weight for item in day.items] == sorted((item.weight for item in day.items), reverse=True)
    for item in day.items:
        assert 0 < len(item.text) <= 200 and item.text.splitlines() == [item.text.strip()]
        assert lines[int(item.source.removeprefix(f"{NOTE}:")) - 1].strip()
