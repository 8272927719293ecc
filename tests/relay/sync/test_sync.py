import os
import stat

import pytest

from relay.files.signature import signature
from tests.household import AGENTS, FILES


def test_forgetting_the_last_rule_leaves_every_byte_and_the_mode_as_they_were(house):
    original = b"\xef\xbb\xbf---\r\na: b\r\n---\r\n# M\r\n\xff\xfe stray bytes"
    house.write("pm", "MEMORY.md", original)
    house.path("pm", "MEMORY.md").chmod(0o640)
    house.say("/remember be brief")
    assert b"- be brief (R1)\r\n" in house.path("pm", "MEMORY.md").read_bytes()
    house.say("/forget R1")
    assert house.path("pm", "MEMORY.md").read_bytes() == original
    assert stat.S_IMODE(house.path("pm", "MEMORY.md").stat().st_mode) == 0o640
    assert sorted(os.listdir(house.path("pm"))) == list(FILES)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_files_keep_their_owner_when_we_run_as_root(house):
    house.path("pm", "AGENTS.md").unlink()
    for path in (house.path("pm"), house.path("pm", "MEMORY.md")):
        os.chown(path, 1234, 1234)
    house.say("/remember be brief")
    assert [house.path("pm", file).stat().st_uid for file in FILES] == [1234, 1234]


def test_a_missing_file_is_made_and_goes_again_with_the_last_rule(house):
    house.path("pm", "MEMORY.md").unlink()
    house.write("ops", "MEMORY.md", "")
    house.say("/remember be brief")
    assert "be brief" in house.read("pm", "MEMORY.md")
    house.restart()
    house.say("/undo")
    assert not house.path("pm", "MEMORY.md").exists()
    assert house.path("ops", "MEMORY.md").read_bytes() == b""


def test_no_change_no_write(house):
    house.say("/remember @pm be brief")
    before = [signature(house.path(agent, file)) for agent in ("pm", "ops") for file in FILES]
    house.say("/remember @kelly be kind")
    assert house.run("sync").exit_code == 0
    assert [signature(house.path(agent, file)) for agent in ("pm", "ops") for file in FILES] == before


def link(path, make):
    path.rename(path.parent.parent / "elsewhere.md")
    make(path.parent.parent / "elsewhere.md", path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.chmod(0o444), "is not writable"),
        (lambda path: link(path, os.symlink), "is a symlink"),
        (lambda path: link(path, os.link), "is a hard link"),
        (lambda path: path.write_bytes(b"x" * (2 * 1024 * 1024 + 1)), "is over the 2 MB limit"),
        (lambda path: path.write_text("# 记忆", encoding="utf-16"), "is saved as UTF-16"),
    ],
)
def test_a_file_we_must_not_touch_is_named_left_alone_and_caught_up_later(house, spoil, cause):
    path = house.path("pm", "AGENTS.md")
    spoil(path)
    before = path.read_bytes()
    receipt = house.say("/remember be brief")
    assert "is with 6 of 7 agents" in receipt
    assert f"pm: AGENTS.md {cause}" in receipt
    assert path.read_bytes() == before
    assert house.holders("be brief", "MEMORY.md") == list(AGENTS)
    assert house.run("sync").exit_code == 1
    path.unlink()
    house.settle()
    assert "be brief" in house.read("pm", "AGENTS.md")


def test_a_pipe_in_a_files_place_hangs_nothing(house):
    house.path("pm", "MEMORY.md").unlink()
    os.mkfifo(house.path("pm", "MEMORY.md"))
    assert "pm: MEMORY.md is not a regular file" in house.say("/remember be brief")


def test_where_openclaw_tracks_memory_and_no_plugin_answers_only_agents_md_is_written(house):
    (house.openclaw / "state").mkdir()
    (house.openclaw / "state" / "openclaw.sqlite").touch()
    (house.root / "writer").mkdir()
    house.configure(agents={"writer": {"workspace": "~/writer"}})
    receipt = house.say("/remember be brief")
    assert "MEMORY.md is pending" in receipt
    assert "sayonce plugin install" in receipt
    assert house.holders("be brief", "AGENTS.md") == list(AGENTS)
    assert house.holders("be brief", "MEMORY.md") == []
    assert "be brief" in (house.root / "writer" / "MEMORY.md").read_text()


def test_an_agent_added_later_gets_the_rules(house):
    house.say("/remember be brief")
    house.set_roster(*AGENTS, "newcomer")
    house.settle()
    assert all("be brief" in house.read("newcomer", file) for file in FILES)


@pytest.mark.parametrize("remains", ["", "{}", '{"agents": {"entries": {', None])
def test_the_last_good_roster_outlives_a_broken_config_and_a_restart(house, remains):
    house.say("/rules")
    config = house.openclaw / "openclaw.json"
    config.unlink() if remains is None else config.write_text(remains)
    house.restart()
    receipt = house.say("/remember be brief")
    assert "is with all 7 agents" in receipt
    assert "openclaw.json" in receipt
    assert "last good roster" in receipt
    assert not (house.openclaw / "workspace").exists()


def test_a_mistyped_folder_is_reported_and_not_created(house):
    house.configure(agents={"writer": {"workspace": "~/wrter"}, "kely": {"aliases": ["k"]}})
    receipt = house.say("/remember be brief")
    assert "wrter does not exist" in receipt
    assert "[agents.kely] is not in OpenClaw's roster" in receipt
    assert not (house.root / "wrter").exists()


def test_agents_that_share_a_folder_do_not_erase_each_others_rules(house):
    house.configure(agents={"twin": {"workspace": house.path("pm")}})
    house.say("/remember @pm one")
    assert "R2 is with twin" in house.say("/remember @twin two")
    assert "- one (R1)\n- two (R2)" in house.read("pm", "AGENTS.md")


def test_an_erased_block_comes_back(house):
    house.say("/remember be brief")
    house.write("pm", "MEMORY.md", "# Rewritten by the agent\n")
    house.settle()
    assert house.read("pm", "MEMORY.md").startswith("# Rewritten by the agent\n<!-- sayonce:start")


@pytest.mark.sqlite
def test_blocks_from_a_lost_database_are_left_alone_until_adopted(house):
    for said in (
        "/remember be brief",
        "/remember @kelly # of words: 300",
        "/private my salary is none of their business",
    ):
        house.say(said)
    old = house.run_json("rules")
    house.restart()
    (house.home.path / "sayonce.db").unlink()
    before = house.read("pm", "MEMORY.md")
    assert "sayonce sync --adopt" in house.run("sync").stdout
    assert house.read("pm", "MEMORY.md") == before
    assert house.run("sync", "--adopt").exit_code == 0
    kept = ("id", "text", "agents", "private")
    assert [[rule[key] for key in kept] for rule in house.run_json("rules")] == [
        [rule[key] for key in kept] for rule in old
    ]


def test_a_new_workspace_is_left_for_openclaw_to_set_up_first(house):
    (house.openclaw / "state").mkdir()
    (house.openclaw / "state" / "openclaw.sqlite").touch()
    house.set_roster("pm", "newcomer")
    assert "has not finished its first run" in house.say("/remember be brief")
    assert os.listdir(house.path("newcomer")) == []
    for file in ("AGENTS.md", "BOOTSTRAP.md"):
        house.write("newcomer", file, "# Template\n")
    house.settle()
    assert "be brief" in house.read("newcomer", "AGENTS.md")
    assert "MEMORY.md is pending: the agent has not finished" in house.status()


def test_an_agent_whose_workspace_cannot_be_resolved_is_named(house):
    roster = '{agents: {ownership: "explicit", entries: {pm: {}, lost: {workspace: "${NOWHERE}/w"}}}}'
    (house.openclaw / "openclaw.json").write_text(roster)
    assert "NOWHERE" in house.say("/remember be brief")
