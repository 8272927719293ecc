"""Files that nobody else has touched are drafted together. Every check on a single write still holds."""

import errno
import os

from relay.files import safe_write
from relay.files.document import Document
from relay.sync.watched import WatchedFile
from tests.household import AGENTS


def test_every_draft_is_synced_before_it_replaces_its_file(house, monkeypatch):
    house.say("/remember No emoji")
    synced, fsync, exchange, were_synced = set(), os.fsync, safe_write.exchange, []
    monkeypatch.setattr(os, "fsync", lambda draft: (fsync(draft), synced.add(os.fstat(draft).st_ino)))

    def checked(temp, path):
        were_synced.append(os.lstat(temp).st_ino in synced)
        return exchange(temp, path)

    monkeypatch.setattr(safe_write, "exchange", checked)
    assert "all 7 agents" in house.say("/remember Sign every mail")
    assert were_synced == [True] * 14


def test_a_draft_that_cannot_be_synced_replaces_nothing(house, monkeypatch):
    house.say("/remember No emoji")

    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail)
    assert "could not be written" in house.say("/remember Sign every mail")
    assert house.holders("Sign every mail", "AGENTS.md") == [] and not list(house.openclaw.rglob("*.sayonce"))
    assert house.holders("No emoji", "MEMORY.md") == list(AGENTS)


def test_a_folder_that_has_become_a_link_is_not_written_through(house):
    house.configure(rules={"agents_budget": 600, "memory_budget": 600})

    def give(*subjects):
        for subject in subjects:
            house.say(f"/remember {f'Number the {subject} by year. ' * 5}")
            house.settle()

    give("invoices", "quotes", "letters", "reports")
    house.path("pm", "sayonce").symlink_to(moved := house.path("pm", "sayonce").rename(house.root / "elsewhere"))
    before = (moved / "rules.md").read_bytes()
    give("orders", "memos")
    assert (moved / "rules.md").read_bytes() == before and "sayonce is a symlink" in house.status()


def test_a_file_that_holds_what_we_last_wrote_is_not_parsed_before_it_is_replaced(house, monkeypatch):
    house.say("/remember No emoji")
    parsed, parse = [], Document.parse
    monkeypatch.setattr(Document, "parse", lambda content: (parsed.append(content), parse(content))[1])
    house.say("/remember Sign every mail")
    assert [b"Sign every mail" in content for content in parsed] == [True] * 14


def test_an_edit_that_stat_cannot_show_is_kept(house, monkeypatch):
    house.write("pm", "MEMORY.md", "The demo is on Monday.\n")
    house.say("/remember No emoji")
    monkeypatch.setattr(WatchedFile, "is_untouched", lambda _: True)
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md").replace("Monday", "Friday"))
    assert "all 7 agents" in house.say("/remember Sign every mail")
    assert house.read("pm", "MEMORY.md").endswith("The demo is on Friday.\n")
