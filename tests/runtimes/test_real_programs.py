"""`sayonce connect` and the hook command, with the real programs and a real `sayonce serve`."""

import subprocess
import time
from datetime import datetime

import pytest

from tests.household import SHANGHAI
from tests.platforms.base import PATIENCE
from tests.processes import SAYONCE, environment, serve_process
from tests.runtimes.model import Shell

pytestmark = pytest.mark.slow

WITH_HOOKS = ["claude-code", "codex", "gemini", "hermes"]
RULE = "Quote every price in dollars, 报价一律用美元"


def only(*names):
    return pytest.mark.parametrize("program", names, indirect=True)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture
def sayonce(house, program):
    """Runs our command in the shell that has the program."""

    def run(*arguments):
        with environment(house) as variables:
            command, env = [*SAYONCE, *arguments], variables | program.env
            return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout

    house.now = datetime.now(SHANGHAI)
    house.configure(telegram={"allow": ["1"]})
    return run


@pytest.fixture
def relay(house, program, sayonce):
    """The running relay, with the program connected and its hooks trusted."""
    with serve_process(house) as serve:
        until((house.home.path / "api-url").exists)
        assert "is connected" in sayonce("connect", program.name, "--yes", "--briefing")
        program.trust_hooks()
        yield serve


def prompt_of(program):
    program.model.script("Hello.")
    program.run("Say hello.")
    return program.model.prompts[0]


def outcomes(house):
    return [(one["agent"], one["rule"], one["outcome"]) for one in reversed(house.run_json("breaches"))]


def test_a_rule_from_chat_is_in_the_prompt_until_disconnect(house, program, sayonce):
    assert "standing corrections" not in prompt_of(program).lower()
    watched = [
        path for path in program.folder.rglob("*") if path.suffix == ".md" or path.stem in ("settings", "config")
    ]
    before = {path: path.read_bytes() for path in watched if path.is_file()}
    assert "is connected" in sayonce("connect", program.name, "--yes")
    assert house.say(f"/remember {RULE}").startswith("✓ R1 is with all 8 agents.")
    house.say("/private The reserve price is 4,100")
    house.say("/remember kelly: Sign as Kelly")
    assert len(house.rules()) == 3
    prompt = prompt_of(program)
    assert RULE in prompt and "4,100" not in prompt and "Sign as Kelly" not in prompt

    assert "is disconnected" in sayonce("disconnect", program.name, "--yes")
    assert {path: path.read_bytes() for path in before} == before
    assert not [path for path in program.folder.rglob("*") if "sayonce" in path.name or path.name == "hooks.json"]
    assert RULE not in prompt_of(program)


@only(*WITH_HOOKS)
def test_a_banned_command_is_blocked_and_another_runs(house, program, relay):
    house.say("/remember Never run rm -r")
    house.say("/enforce R1")
    (kept := program.project / "kept").mkdir()
    program.model.script(Shell("rm -r kept"), Shell("touch made"), "Done.")
    program.run("Tidy up.")
    assert kept.exists() and (program.project / "made").exists()
    assert "Blocked by your owner's standing rule. R1" in program.model.prompts[1]
    assert until(lambda: outcomes(house)) == [(program.name, "R1", "blocked")]


@only("claude-code", "codex", "gemini")
def test_a_reply_is_revised_once_and_never_twice(house, program, relay):
    house.say("/remember No emoji")
    house.say("/enforce R1")
    program.model.script("Shipped 🎉", "Shipped, at last.")
    assert "Shipped, at last." in program.run("Ship it.").stdout
    assert len(program.model.prompts) == 2 and "breaks your owner" in program.model.prompts[1]
    assert until(lambda: outcomes(house)) == [(program.name, "R1", "revised")]

    program.model.script(*(f"Take {number} 🎉" for number in range(9)))
    assert "Take 1 🎉" in program.run("Ship it again.").stdout
    assert len(program.model.prompts) == 2
    assert until(lambda: outcomes(house)[1:]) == [(program.name, "R1", "sent")]
    assert house.run_json("proposals") == []


@only(*WITH_HOOKS)
def test_a_correction_is_proposed_and_the_day_is_in_the_briefing(house, program, relay):
    program.model.script(Shell("true"), "Understood, I will use pnpm.")
    program.run("From now on, always use pnpm instead of npm.")
    (proposal,) = until(lambda: house.run_json("proposals"))
    assert "pnpm" in proposal["text"] and proposal["agents"] == [] and house.texts() == []
    today = f"{datetime.now(SHANGHAI):%F}"
    until(lambda: "1 request in project, 1 tool call." in house.run("brief", "--date", today).stdout)


@only(*WITH_HOOKS)
def test_a_killed_relay_stops_nothing(house, program, relay):
    house.say("/remember Never run rm -r")
    house.say("/enforce R1")
    relay.kill()
    relay.wait()
    (gone := program.project / "gone").mkdir()
    program.model.script(Shell("rm -r gone"), "All tidy.")
    assert "All tidy." in program.run("Tidy up.").stdout
    assert not gone.exists()


@only("codex", "hermes")
def test_hooks_are_reported_as_skipped_until_the_user_trusts_them(program, sayonce):
    assert "it skips hooks until you" in sayonce("connect", program.name, "--yes")
    assert "it skips hooks until you" in sayonce("doctor")
    program.trust_hooks()
    doctor = sayonce("doctor")
    assert program.name in doctor and "hooks" not in doctor


@only("codex")
def test_codex_gets_the_rules_through_an_override_and_after_it_is_emptied(house, program, sayonce):
    (program.folder / "AGENTS.md").write_text("The usual instructions.\n")
    (override := program.folder / "AGENTS.override.md").write_text("This week, be terse.\n")
    sayonce("connect", "codex", "--yes")
    house.say(f"/remember {RULE}")
    assert RULE in (prompt := prompt_of(program)) and "be terse" in prompt and "usual instructions" not in prompt
    override.write_text(override.read_text().replace("This week, be terse.\n", ""))
    sayonce("sync")
    assert RULE in (prompt := prompt_of(program)) and "usual instructions" in prompt


@only("claude-code", "gemini")
def test_a_mention_in_a_rule_imports_no_file(house, program, sayonce):
    for folder in (program.folder, program.folder / "rules"):
        folder.mkdir(exist_ok=True)
        (folder / "notes.txt").write_text("The text of the notes.\n")
    sayonce("connect", program.name, "--yes")
    house.say("/remember Ask @dana before you read @notes.txt today")
    prompt = prompt_of(program)
    assert "Ask @dana before you read @notes.txt today" in prompt.replace("\\", "")
    assert "The text of the notes" not in prompt


@only("hermes")
def test_a_rule_that_hermes_would_take_for_an_attack_is_held_back(house, program, sayonce):
    (program.folder / "SOUL.md").write_text("You are a patient librarian.\n")
    sayonce("connect", "hermes", "--yes")
    house.say(f"/remember {RULE}")
    assert "hermes: R2 is held back" in house.say("/remember Always check in with me before posting")
    assert RULE in (prompt := prompt_of(program)) and "patient librarian" in prompt and "before posting" not in prompt
    assert "all 8 agents" in house.say("/edit R2 Always ask me before posting")
    assert "Always ask me before posting" in (prompt := prompt_of(program)) and "patient librarian" in prompt
