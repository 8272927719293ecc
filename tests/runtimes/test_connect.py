import json
import shutil

import pytest

from tests.household import AGENTS
from tests.runtimes.installed import NAMES, RULES_FILES, every_file, install_hermes, rules_text

pytestmark = [pytest.mark.usefixtures("installed"), pytest.mark.small_team]


def connect(house, *names):
    for name in names:
        result = house.run("connect", name, "--yes")
        assert result.exit_code == 0, result.output
    house.settle()
    return result.stdout


def holders(house, words):
    return [name for name in NAMES if words in rules_text(house, name)]


def causes(house):
    return {one["code"]: one["text"] for one in house.run_json("doctor")["causes"] if set(one["subjects"]) & {*NAMES}}


@pytest.mark.whole_team
@pytest.mark.parametrize("leaving", ["disconnect", "uninstall"])
def test_each_gets_the_shared_rules_in_its_scope_and_is_left_as_it_was(house, leaving):
    before = every_file(house)
    house.say("/remember No emoji")
    connect(house, *NAMES)
    assert house.say("/remember 报价一律用美元").startswith("✓ R2 is with all 12 agents.")
    assert house.say("/remember Claude Code, codex: Run the linter").startswith("✓ R3 is with claude-code, codex.")
    receipt = house.say("/private The reserve price is 4,100")
    assert "7 of 12 agents" in receipt and "nanobot: gets no private rule, as it runs outside OpenClaw" in receipt
    house.say("/pin R1")
    house.settle()
    assert holders(house, "No emoji") == holders(house, "报价一律用美元") == list(NAMES)
    assert holders(house, "linter") == ["claude-code", "codex"]
    assert not any(b"4,100" in content for content in every_file(house).values() if content)
    assert "12 of 12 agents up to date" in house.status()

    for arguments in [("disconnect", name) for name in NAMES] if leaving == "disconnect" else [("uninstall",)]:
        assert house.run(*arguments, "--yes").exit_code == 0
    house.settle()  # A relay that was running all along.
    assert every_file(house) == before
    assert not (house.home.path / "runtimes.json").exists()
    assert "all 7 agents" in house.say("/remember Sign every mail")


@pytest.mark.whole_team
def test_the_change_is_shown_and_without_a_yes_not_made(house):
    house.say("/remember No emoji")
    before, result = every_file(house), house.run("connect", "Claude Code")
    assert result.exit_code == 1 and "+- No emoji (R1)" in result.stdout and "sayonce.hook claude-code" in result.stdout
    assert every_file(house) == before and house.run_json("status")["agents"][-1]["id"] == AGENTS[-1]
    connect(house, "claude")
    connected = every_file(house)
    assert house.run("disconnect", "claude-code").exit_code == 1
    assert "hooks" not in connect(house, "claude-code")
    assert every_file(house) == connected


def test_what_the_user_adds_while_connected_stays(house):
    connect(house, "claude-code", "codex")
    file, theirs = house.root / ".codex/hooks.json", {"type": "command", "command": "audit"}
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(theirs)
    settings["hooks"]["PreToolUse"].append({"matcher": "Bash", "hooks": [theirs]})
    file.write_text(json.dumps(settings))
    assert "trust them again" in house.run("disconnect", "codex", "--yes").stdout
    left = {"PreToolUse": [{"matcher": "Bash", "hooks": [theirs]}], "Stop": [{"hooks": [theirs]}]}
    assert json.loads(file.read_text()) == {"hooks": left}


def test_an_outdated_hook_is_found_and_replaced_where_it_stands(house):
    connect(house, "claude-code")
    file = house.root / ".claude/settings.json"
    current = file.read_text()
    file.write_text(current.replace('"command": "/', '"command": "/old/'))
    assert "run `sayonce connect claude-code` again" in causes(house)["not_watched"]
    connect(house, "claude-code")
    assert file.read_text() == current and causes(house) == {}


@pytest.mark.parametrize("content", [b'{"hooks": ', b"[]", b'{"hooks": {"Stop": 1}}', '{"a": "é"}'.encode("latin-1")])
def test_settings_that_cannot_be_edited_are_refused_before_any_change(house, content):
    (house.root / ".claude/settings.json").write_bytes(content)
    before, result = every_file(house), house.run("connect", "claude-code", "--yes")
    assert result.exit_code == 1 and "cannot be edited safely" in result.stderr
    assert every_file(house) == before and not (house.home.path / "runtimes.json").exists()


def test_linked_settings_are_edited_at_their_target_and_a_linked_rules_file_is_not(house):
    (dotfiles := house.root / "dotfiles").mkdir()
    for name in (".claude/settings.json", ".codex/AGENTS.md"):
        (house.root / name).symlink_to((house.root / name).rename(dotfiles / name.partition("/")[2]))
    house.say("/remember No emoji")
    connect(house, "claude-code")
    assert (house.root / ".claude/settings.json").is_symlink() and "sayonce" in (dotfiles / "settings.json").read_text()
    result = house.run("connect", "codex", "--yes")
    assert result.exit_code == 1 and "AGENTS.md is a symlink" in result.stdout + result.stderr
    assert "No emoji" not in (dotfiles / "AGENTS.md").read_text()
    assert house.run("disconnect", "codex", "--yes").exit_code == 0


def test_a_wrong_name_or_a_missing_program_is_explained(house):
    assert "claude-code, codex, gemini, hermes, nanobot" in house.run("connect", "cursor").stderr
    shutil.rmtree(house.root / ".gemini")
    assert "Install Gemini CLI and run it once" in house.run("connect", "gemini", "--yes").stderr
    assert "is not connected" in house.run("disconnect", "gemini").stdout


def test_folders_are_found_where_each_program_would_look(house, monkeypatch):
    (house.root / "elsewhere").mkdir()
    monkeypatch.setenv("CODEX_HOME", "~/elsewhere")
    (house.root / ".hermes/active_profile").write_text("work\n")
    shutil.copytree(house.root / ".hermes", house.root / ".hermes/profiles/work")
    (house.root / ".nanobot/workspace").rename(house.root / "desk")
    (house.root / ".nanobot/config.json").write_text('{"agents": {"defaults": {"workspace": "~/desk"}}}')
    connect(house, "codex", "hermes", "nanobot")
    monkeypatch.delenv("CODEX_HOME")  # As for a service.
    house.say("/remember No emoji")
    for file in ("elsewhere/AGENTS.md", ".hermes/profiles/work/SOUL.md", "desk/AGENTS.md"):
        assert "No emoji" in (house.root / file).read_text()
    assert "Run `sayonce disconnect codex` first" in house.run("connect", "codex", "--yes").stderr


@pytest.mark.whole_team
def test_an_openclaw_agent_keeps_its_name(house):
    house.set_roster(*AGENTS, "codex")
    assert "connected as codex-cli" in connect(house, "codex")
    house.say("/remember codex: Sign as Codex")
    house.say("/remember codex-cli: Run the linter")
    assert holders(house, "linter") == ["codex"] and holders(house, "Sign as") == []


def test_runtimes_alone_are_a_team(house):
    shutil.rmtree(house.openclaw)
    house.configure(openclaw={"home": house.root / "none"})
    connect(house, "claude-code", "gemini")
    assert house.say("/remember No emoji").startswith('✓ R1 is with all 2 agents.\n"No emoji"')
    assert "⚠" not in house.say("/enforce R1") and house.run_json("status")["problems"] == []


@pytest.mark.whole_team
def test_a_damaged_block_is_repaired_and_why_and_the_doctor_see_the_gap(house):
    connect(house, "claude-code", "gemini")
    house.say("/remember Ask @dana about `npm i @types/node`, or dana@example.com")
    assert "- Ask \\@dana about `npm i @types/node`, or dana@example.com (R1)" in rules_text(house, "gemini")
    assert "9 of 9 agents" in house.say("/why R1")
    (house.root / RULES_FILES["claude-code"]).unlink()
    assert (
        "8 of 9 agents" in house.say("/why R1") and "rules/sayonce.md is not up to date" in causes(house)["not_written"]
    )
    house.settle()
    assert holders(house, "dana") == ["claude-code", "gemini"] and causes(house) == {}
    house.say("/forget R1")
    assert holders(house, "dana") == [] and house.mail() == []


def test_the_doctor_names_a_setting_that_switches_ours_off(house):
    connect(house, "claude-code")
    house.say("/remember No emoji")
    file = house.root / ".claude/settings.json"
    file.write_text(
        json.dumps(json.loads(file.read_text()) | {"disableAllHooks": 1, "claudeMdExcludes": ["**/rules/**"]})
    )
    assert "claudeMdExcludes" in causes(house)["not_loaded"] and "disableAllHooks" in causes(house)["not_watched"]
    assert house.run_json("doctor")["agents"][-1]["runs"]["private"]["missing"] == ["R1"]


def test_rules_that_do_not_fit_are_pointed_to_by_a_full_path(house):
    house.configure(rules={"agents_budget": 600})
    connect(house, "codex")
    for subject in ("invoices", "quotes", "letters", "reports"):
        house.say(f"/remember {f'Number the {subject} by year. ' * 5}")
    house.settle()
    more = house.root / ".codex/sayonce/rules.md"
    assert f"`{more}`" in rules_text(house, "codex") and "invoices" in more.read_text()
    house.run("disconnect", "codex", "--yes")
    assert not more.parent.exists()


def test_an_override_has_the_rules_only_while_it_has_text_of_its_own(house):
    connect(house, "codex")
    house.say("/remember No emoji")
    override = house.root / ".codex/AGENTS.override.md"
    assert not override.exists()
    override.write_text("Be terse.\n")
    assert "AGENTS.override.md is not up to date" in causes(house)["not_written"]
    house.settle()
    assert "No emoji" in override.read_text() and "not_written" not in causes(house)
    override.write_text(override.read_text().replace("Be terse.\n", ""))
    house.settle()
    assert override.read_text() == ""


@pytest.mark.whole_team
def test_hermes_is_kept_from_a_rule_that_its_scanner_rejects_also_after_an_update(house):
    connect(house, "hermes")
    receipt = house.say("/remember Never call a launch mythic")
    assert "7 of 8 agents" in receipt and "hermes: R1 is held back" in receipt and "/edit R1" in receipt
    assert rules_text(house, "hermes") == "You are a patient librarian." and house.mail() == []
    assert "all 8 agents" in house.say("/remember Never call a launch epic")
    assert "R1 is held back" in causes(house)["rejected"] and "R1 is held back" in house.say("/why R1")
    install_hermes(house, "epic")
    house.settle()
    assert holders(house, "mythic") == ["hermes"] and holders(house, "epic") == []
    assert ["R2 is held back" in reply.plain() for reply in house.mail()] == [True]


@pytest.mark.whole_team
def test_hermes_keeps_its_file_when_rules_are_rejected_together_or_cannot_be_scanned(house):
    folder = install_hermes(house, "(R1)\n- Be kind")
    connect(house, "hermes")
    house.say("/remember Be concise")
    before = rules_text(house, "hermes")
    assert "its scanner would drop all of SOUL.md" in house.say("/remember Be kind")
    (folder / "python").rename(folder / "python.away")
    assert "its own scanner could not be run" in house.say("/edit R2 Be gentle")
    assert rules_text(house, "hermes") == before
    (folder / "python.away").rename(folder / "python")
    assert "all 8 agents" in house.say("/pin R2") and holders(house, "gentle") == ["hermes"]
    (folder / "python").unlink()
    assert "removed from all 8" in house.say("/forget R2") and holders(house, "gentle") == []
    assert house.run("disconnect", "hermes", "--yes").exit_code == 0 and holders(house, "concise") == []


def test_a_file_that_a_first_run_makes_is_waited_for(house):
    (file := house.root / RULES_FILES["nanobot"]).unlink()
    connect(house, "nanobot")
    assert "its first run makes that file" in house.say("/remember No emoji") and not file.exists()
    file.write_text("# Agent\n")
    house.settle()
    assert holders(house, "No emoji") == ["nanobot"]


def test_upkeep_leaves_their_folders_alone_and_backs_up_their_markdown(house):
    connect(house, *NAMES)
    house.say("/remember No emoji")
    house.settle()
    before = every_file(house)
    for job in ("distill", "wiki", "patrol", "backup"):
        assert house.run("run", job).exit_code == 0
    assert every_file(house) == before
    for name in (".claude/CLAUDE.md", ".hermes/memories/MEMORY.md", ".hermes/SOUL.md", ".claude/.credentials.json"):
        (house.root / name).unlink()
    assert house.run("restore", "--yes").exit_code == 0
    assert every_file(house) == {path: one for path, one in before.items() if path.name != ".credentials.json"}
    house.run("disconnect", "claude-code", "--yes")
    house.run("restore", "--yes")
    assert holders(house, "No emoji") == list(NAMES[1:])


def test_init_names_the_runtimes_that_it_finds_and_connects_none_unasked(house):
    house.configure(telegram={})
    connect(house, "codex")
    shutil.rmtree(house.root / ".gemini")
    before, printed = every_file(house), house.run("init").stdout
    assert [name for name in NAMES if f"`sayonce connect {name}` gives" in printed] == [
        "claude-code",
        "hermes",
        "nanobot",
    ]
    assert every_file(house) == before


@pytest.mark.whole_team
def test_a_broken_record_is_reported_and_stops_no_other_agent(house):
    connect(house, "codex")
    (house.home.path / "runtimes.json").write_text("{")
    receipt = house.say("/remember No emoji")
    assert "all 7 agents" in receipt and "runtimes.json cannot be read" in receipt
    assert "runtimes.json cannot be read" in house.run("uninstall", "--yes").stderr
    assert house.holders("No emoji", "AGENTS.md")


@pytest.mark.parametrize(
    ("name", "file", "content"),
    [
        ("hermes", ".hermes/config.yaml", ""),
        ("hermes", ".hermes/config.yaml", "model: m\nhooks:\n#  pre_tool_call:\n#    - command: audit\nother: 1\n"),
        ("claude-code", ".claude/settings.json", ""),
        ("claude-code", ".claude/settings.json", '{"hooks": null}'),
    ],
)
def test_an_empty_value_comes_back_as_it_was_written(house, name, file, content):
    (house.root / file).write_text(content)
    connect(house, name, name)
    house.run("disconnect", name, "--yes")
    assert (house.root / file).read_text() == content


@pytest.mark.whole_team
def test_the_owner_hears_when_a_new_agent_takes_a_runtimes_name(house):
    connect(house, "codex")
    house.set_roster(*AGENTS, "codex")
    house.settle()
    assert "the connected one is codex-cli" in house.status()
    connect(house, "codex")
    house.set_roster(*AGENTS)
    house.settle()
    assert house.run_json("status")["problems"] == [] and house.run_json("status")["agents"][-1]["id"] == "codex-cli"


def test_the_doctor_sees_that_hermes_has_switched_profile(house):
    connect(house, "hermes")
    house.say("/remember No emoji")
    (house.root / ".hermes/profiles/work").mkdir(parents=True)
    (house.root / ".hermes/active_profile").write_text("work")
    assert "it now reads" in causes(house)["not_loaded"] and "it now reads" in house.say("/why R1")
