import os
import shutil
import sys

import pytest

from relay.files import late_writes, safe_write
from relay.files.block import END
from tests.household import AGENTS, eventually

NOTES = "# Memory\n" + "".join(f"- fact number {number}\n" for number in range(50))


def tamper(house, agent, file, old, new):
    house.write(agent, file, house.read(agent, file).replace(old, new))
    house.settle()


async def test_a_running_relay_brings_back_an_erased_block(house):
    house.configure(telegram={"allow": ["1"]})
    house.say("/remember be brief")
    async with house.serving():
        house.write("pm", "AGENTS.md", "# Rewritten\n")
        await eventually(lambda: "be brief" in house.read("pm", "AGENTS.md"))


@pytest.mark.parametrize(
    "line", ["- the client likes tea", "- the client likes tea (R7000)", "- the client likes tea (R1)"]
)
def test_a_line_added_inside_the_block_stays_in_the_file_and_is_proposed_once(house, line):
    house.say("/remember be brief")
    for _ in range(2):
        tamper(house, "pm", "MEMORY.md", END, f"{line}\n{END}")
    assert f"- be brief (R1)\n{END}\n{line}\n" in house.read("pm", "MEMORY.md")
    (proposal,) = house.mail()
    assert "P1 the client likes tea (pm; private)" in proposal.text
    assert house.texts() == ["be brief"]


def test_a_rule_reworded_in_place_is_put_right_and_the_rewording_proposed(house):
    house.say("/remember be brief")
    before = house.read("pm", "AGENTS.md")
    tamper(house, "pm", "AGENTS.md", "be brief", "be thorough")
    assert house.read("pm", "AGENTS.md") == before
    assert "P1 be thorough (pm)" in house.mail()[0].text


def test_an_old_block_that_an_agent_writes_back_revives_and_proposes_nothing(house):
    house.say("/remember quote in EUR")
    stale = house.read("pm", "AGENTS.md")
    house.say("/edit R1 quote in USD")
    house.say("/forget R1")
    house.restart()
    house.write("pm", "AGENTS.md", stale)
    house.settle()
    assert ("quote" in house.read("pm", "AGENTS.md"), house.mail()) == (False, [])


@pytest.mark.sqlite
def test_an_older_database_erases_no_newer_rule(house):
    database = house.home.path / "sayonce.db"
    house.say("/remember be brief")
    house.restart()
    shutil.copy(database, house.root / "backup")
    house.say("/remember cite sources")
    house.restart()
    shutil.copy(house.root / "backup", database)
    house.settle()
    assert house.holders("cite sources", "AGENTS.md") == list(AGENTS)
    house.press(house.mail()[0], "Save")
    assert [(rule.text, rule.scope, rule.private) for rule in house.rules()][1] == ("cite sources", (), False)


def test_adopting_widens_no_rule(house):
    house.say("/private @pm my salary")
    house.restart()
    (house.home.path / "sayonce.db").unlink()
    house.run("sync", "--adopt")
    assert house.holders("my salary", "MEMORY.md") == ["pm"]


def test_a_formatter_and_a_program_that_undoes_our_writes_start_no_loop(house):
    house.say("/remember be brief")
    tamper(house, "ops", "AGENTS.md", "\n", "\n\n")
    assert "\n\n- be brief (R1)\n\n" in house.read("ops", "AGENTS.md")
    repairs = 0
    for attempt in range(30):
        house.write("pm", "AGENTS.md", f"# Mine {'!' * attempt}\n")
        house.settle()
        repairs += "be brief" in house.read("pm", "AGENTS.md")
    assert repairs == 15


def test_a_memory_that_collapses_raises_one_alert_and_its_last_good_copy_is_kept(house):
    house.write("pm", "MEMORY.md", NOTES)
    house.say("/remember be brief")
    house.restart()
    for content in ("", NOTES, "# Memory\n"):
        house.write("pm", "MEMORY.md", content)
        house.settle()
    (alert,) = house.mail()
    (copy,) = (house.home.path / "copies").iterdir()
    assert str(copy) in alert.text
    assert copy.read_text() == NOTES


def test_forgetting_many_rules_is_no_collapse(house):
    house.say("/remember " + "long " * 190)
    house.restart()
    house.say("/forget R1")
    house.restart()
    house.settle()
    assert house.mail() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can say that a file is open for writing")
def test_a_file_that_another_program_is_writing_waits_for_it(house):
    with house.path("pm", "MEMORY.md").open("w") as slow:
        assert "pm: MEMORY.md is pending: another program has it open" in house.say("/remember be brief")
        slow.write(NOTES)
    house.settle()
    assert "be brief" in house.read("pm", "MEMORY.md")
    assert house.read("pm", "MEMORY.md").endswith(NOTES[9:])


@pytest.mark.parametrize("rewrites", [False, True])
async def test_where_writers_cannot_be_seen_what_they_write_late_is_carried_over(house, monkeypatch, rewrites):
    for module in (safe_write, late_writes):
        monkeypatch.setattr(module, "is_open_for_writing", lambda descriptor: None)
    with house.path("pm", "MEMORY.md").open("a") as slow:
        assert "all 7 agents" in house.say("/remember be brief")
        if rewrites:
            os.ftruncate(slow.fileno(), 0)
        slow.write("a late line\n")
    await eventually(lambda: house.read("pm", "MEMORY.md").endswith("a late line\n"))
    house.settle()
    content = house.read("pm", "MEMORY.md")
    assert ("be brief" in content, "What pm knows" in content) == (True, not rewrites)


def test_a_formatters_bullets_are_left_be_and_still_count_as_ours(house):
    before = house.read("pm", "AGENTS.md")
    house.say("/remember be brief")
    tamper(house, "pm", "AGENTS.md", "- be", "* be")
    assert house.read("pm", "AGENTS.md").count("be brief") == 1
    house.say("/forget R1")
    assert (house.read("pm", "AGENTS.md"), house.mail()) == (before, [])


def test_a_rewording_that_cannot_be_proposed_stays_in_the_file(house):
    house.say("/remember be brief")
    tamper(house, "pm", "MEMORY.md", "be brief", "billing password: hunter42")
    assert f"- be brief (R1)\n{END}\n- billing password: hunter42 (R1)\n" in house.read("pm", "MEMORY.md")
