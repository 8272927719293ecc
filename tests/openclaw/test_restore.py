"""What a real OpenClaw makes of restored files and jobs."""

import json

import pytest

from tests.upkeep.test_backup import back_up
from tests.upkeep.test_restore import restore

pytestmark = pytest.mark.openclaw

NOTES = "# Memory\n\nThe kiln fires on Tuesdays.\n"


@pytest.fixture(autouse=True)
def _on_that_gateway(house, gateway):
    house.configure(openclaw={"home": gateway.home})


def survives_an_edit(gateway):
    gateway.agent_edits("pm", "Tuesdays", "Fridays")
    return "The kiln fires on Fridays." in gateway.turn("pm")


def test_memory_that_was_wiped_from_outside_comes_back_trusted(house, gateway):
    gateway.agent_writes("pm", NOTES)
    back_up(house)
    house.say("/remember quote in dollars")
    gateway.memory("pm").write_text("")
    assert "⚠" not in restore(house)
    assert "quote in dollars" in gateway.memory("pm").read_text()
    assert survives_an_edit(gateway)


def test_memory_that_the_agent_emptied_is_left_for_it_to_write_back(house, gateway):
    gateway.agent_writes("pm", NOTES)
    back_up(house)
    gateway.agent_writes("pm", "# Memory\n")
    assert "ask the agent" in restore(house, status=1)
    assert gateway.memory("pm").read_text() == "# Memory\n"
    saved = gateway.memory("pm").with_name("MEMORY.md.restored")
    write = ("write", {"path": "MEMORY.md", "content": saved.read_text()})
    gateway.turn("pm", calls=[("read", {"path": saved.name}), write])
    assert survives_an_edit(gateway)


def test_an_older_version_comes_back_with_a_warning_and_a_distrusted_one_only_by_name(house, gateway):
    gateway.agent_writes("pm", NOTES)
    back_up(house)
    gateway.agent_writes("pm", NOTES + "Later.\n")
    gateway.memory("pm").unlink()
    assert "will stop loading it once the agent edits it" in restore(house)
    assert not survives_an_edit(gateway)
    back_up(house)
    gateway.memory("pm").unlink()
    assert "OpenClaw distrusted it" in restore(house)
    assert not gateway.memory("pm").exists()
    assert "does not load it" in restore(house, gateway.memory("pm"))


def test_a_lost_cron_job_comes_back_paused(house, gateway, program, monkeypatch):
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    house.restart()
    job = ("--name", "digest", "--agent", "pm", "--cron", "0 17 1 1 *", "--session", "isolated", "--no-deliver")
    added = json.loads(gateway.run("cron", "add", *job, "--message", "Draft the post", "--json"))
    back_up(house)
    gateway.run("cron", "rm", added["id"])
    restore(house)
    jobs = json.loads(gateway.run("cron", "list", "--all", "--json"))["jobs"]
    (back,) = (one for one in jobs if one["name"] == "digest")
    assert (back["enabled"], back["payload"], back["schedule"]) == (False, added["payload"], added["schedule"])
