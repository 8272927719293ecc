import pytest

from relay.base import locked
from tests.household import AGENTS, FILES

NOTE = "## Decisions\n- Acme pays quarterly\n"


def every_file(house):
    return {path: path.is_file() and path.read_bytes() for path in house.openclaw.rglob("*")}


def uninstall(house):
    house.restart()
    return house.run("uninstall", "--yes")


def test_every_file_is_again_as_it_was_and_the_rules_can_come_back(house):
    house.configure(rules={"agents_budget": 500})
    house.write("pm", "MEMORY.md", b"\xef\xbb\xbf---\r\na: b\r\n---\r\n# Mine\r\nno final newline \xff")
    house.write("pm", "SOUL.md", "Be kind.\n")
    house.write("ops", ".learnings/LEARNINGS.md", "# Learnings\n")
    house.path("algo", "MEMORY.md").unlink()
    before = every_file(house)
    for number in range(12):
        house.say(f"/remember every report of kind {number} ends with a summary")
    house.say("/private I am job hunting")
    house.say("/pin R1")
    house.settle()
    assert {"sayonce/rules.md", ".learnings/LEARNINGS.md"} < {
        str(path.relative_to(house.path("pm"))) for path in house.path("pm").rglob("*")
    }

    assert uninstall(house).exit_code == 0

    assert every_file(house) == before
    assert "0 of 7 agents up to date" in house.status()
    house.configure(telegram={})
    assert house.run("init").exit_code == 0
    assert house.holders("of kind 0", "AGENTS.md") == list(AGENTS)


def test_what_was_distilled_stays_as_the_agents_own_text_and_is_never_added_twice(house):
    house.write("pm", "memory/2026-04-06.md", NOTE)
    house.say("/remember be brief")
    house.run("run", "distill", "--date", "2026-04-06")
    for _ in range(2):
        assert uninstall(house).exit_code == 0
        assert house.read("pm", "MEMORY.md") == (
            "# MEMORY.md\n### Decisions (distilled)\n"
            "- 2026-04-06: Acme pays quarterly (memory/2026-04-06.md:2, M1)\n\nWhat pm knows.\n"
        )
        house.run("run", "distill", "--date", "2026-04-06")
        house.run("sync")
        assert house.read("pm", "MEMORY.md").count("pays quarterly") == 1


def test_what_was_handed_over_is_not_ours_again_even_inside_a_later_block(house):
    house.write("pm", "memory/2026-04-05.md", NOTE)
    house.run("run", "distill", "--date", "2026-04-05")
    uninstall(house)
    house.write("pm", "memory/2026-04-06.md", "## Decisions\n- Demos always run in Leeds\n")
    house.run("run", "distill", "--date", "2026-04-06")
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md").replace("<!-- sayonce:distilled:end -->\n", ""))
    house.settle()
    assert [house.read("pm", "MEMORY.md").count(words) for words in ("pays quarterly", "in Leeds")] == [1, 1]
    assert "pm's own text" in house.say("/strike M1")


def test_an_agent_that_left_the_roster_with_our_rules_is_named(house):
    house.say("/remember be brief")
    house.set_roster(*AGENTS[:-1])
    assert "⚠ patent: no longer in the roster" in uninstall(house).stdout


def test_a_line_that_an_agent_wrote_inside_the_block_stays(house):
    house.say("/remember be brief")
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md").replace("(R1)\n", "(R1)\n- likes tea (R9)\n"))
    uninstall(house)
    assert house.read("pm", "MEMORY.md") == "# MEMORY.md\n- likes tea (R9)\n\nWhat pm knows.\n"


def test_memory_that_only_the_plugin_may_change_waits_for_it_and_so_does_the_plugin(house):
    house.say("/remember be brief")
    for file in ("state/openclaw.sqlite", "sayonce/secret"):
        (house.openclaw / file).parent.mkdir()
        (house.openclaw / file).write_text("abc")
    result = uninstall(house)
    assert (result.exit_code, "MEMORY.md is pending" in result.stdout) == (1, True)
    assert [house.holders("be brief", file) for file in FILES] == [[], list(AGENTS)]
    assert (house.openclaw / "sayonce/secret").exists()


@pytest.mark.parametrize("flags", [(), ("--yes",)], ids=["unconfirmed", "while serve runs by hand"])
def test_nothing_changes(house, flags):
    house.say("/remember be brief")
    before = every_file(house)
    with locked(house.app.context.options.serve_lock):
        assert house.run("uninstall", *flags).exit_code == 1
    assert every_file(house) == before
