import json

import pytest

from tests.sayonce.keyboard import at_the_terminal

TOOLS = "# Tools\n\n## Rules\n- Never deploy on Fridays\n- Always quote in USD\n"
RECORDER = '#!/bin/sh\necho "$@" >> "$(dirname "$0")/calls"\necho {}\n'


@pytest.fixture
def config_changes(house, monkeypatch):
    """The flush is off, and `openclaw` only notes how it was called."""
    config, folder = house.openclaw / "openclaw.json", house.root / "bin"
    settings = json.loads(config.read_text())
    settings["agents"]["defaults"] = {"compaction": {"memoryFlush": {"enabled": False}}}
    config.write_text(json.dumps(settings))
    folder.mkdir()
    (folder / "openclaw").write_text(RECORDER)
    (folder / "openclaw").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:/usr/bin:/bin")
    house.configure(telegram={})
    return lambda: [line for line in (folder / "calls").read_text().splitlines() if line.startswith("config")]


def test_without_a_terminal_both_are_only_pointed_out(house, config_changes):
    for agent in ("algo", "pm"):
        house.write(agent, "TOOLS.md", TOOLS)
    house.write("ops", "TOOLS.md", "# Tools\n\n- Printer: second floor\n")
    shown = house.run("init").stdout
    assert "Memory flush is off" in shown
    assert (shown.count("TOOLS.md of"), "The TOOLS.md of 小智, pm holds rules" in shown) == (1, True)
    assert (config_changes(), house.texts()) == ([], [])
    command = shown.partition("To import them later: sayonce ")[2].partition("\n")[0]
    house.run(*command.split(), "--yes")
    assert len(house.texts()) == 2
    assert "TOOLS.md" not in house.run("init").stdout


@pytest.mark.slow
@pytest.mark.parametrize("accepts", [True, False])
async def test_the_flush_and_the_import_each_follow_the_answer(house, config_changes, accepts):
    house.write("pm", "TOOLS.md", TOOLS)
    async with at_the_terminal("init") as owner:
        await owner.answers("Install the plugin", "n")
        for question in ("Add a bot?", "model.base_url", "Each night", "Each morning", "wiki"):
            await owner.answers(question)
        await owner.answers("save notes first?", "y" if accepts else "n")
        await owner.answers("first correction")
        await owner.answers("choose which to keep?", "y" if accepts else "n")
        if accepts:
            await owner.answers("Import 2 rules?", "2")
        assert await owner.exit_code() == 0
    assert config_changes() == ["config set agents.defaults.compaction.memoryFlush.enabled true"] * accepts
    assert house.holders("Always quote in USD", "AGENTS.md") == ["pm"] * accepts
    assert (len(house.texts()), house.read("pm", "TOOLS.md")) == (accepts, TOOLS)
