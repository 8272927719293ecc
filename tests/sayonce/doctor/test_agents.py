import shutil

import pytest

from tests.household import AGENTS

pytestmark = pytest.mark.slow

EVERYWHERE = "yes yes yes yes yes"
HOOKS = "plugins.entries.sayonce.hooks"
PROSE = "Plain words that fill the file.\n"


@pytest.fixture(autouse=True)
def two_rules(house, clinic):
    house.run("remember", "no emoji 🙂")
    house.run("remember", "--private", "I am job hunting")


def every_file(house):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in house.openclaw.rglob("*") if path.is_file()}


def test_a_healthy_team_with_no_bot_and_no_serve_passes(house):
    result = house.run("doctor")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[:2] == [
        "         private chat   group   cron job   sub-agent   light context",
        "main     ✓ 2/2          ✓ 1/1   ✓ 1/1      ✓ 1/1       ✓ 1/1",
    ]
    assert "Nothing is broken" in result.stdout
    assert "sayonce serve" in result.stdout


def test_the_report_follows_the_language(house):
    house.configure(telegram={}, language="zh")
    assert "私聊    群聊" in house.run("doctor").stdout


def test_an_erased_block_is_reported_and_not_repaired(house, clinic):
    house.write("pm", "AGENTS.md", "# Mine\n")
    house.path("ops", "MEMORY.md").unlink()
    before = every_file(house)
    report = clinic.examine()
    assert (report.states("pm"), report.states("ops")) == ("yes no no no no", "partly yes yes yes yes")
    assert report.runs["ops"]["private"]["missing"] == ["R2"]
    assert report.found == [("not_written", "pm"), ("not_written", "ops")]
    assert every_file(house) == before
    house.run("sync")
    assert clinic.examine().found == []


def test_a_forgotten_rule_that_is_still_in_a_file_is_broken(house, clinic):
    old = house.read("pm", "AGENTS.md")
    house.run("forget", "R1")
    house.write("pm", "AGENTS.md", old)
    report = clinic.examine()
    assert (report.ok, report.found) == (False, [("not_written", "pm")])
    assert report.states("pm") == "yes no_rules no_rules no_rules no_rules"


def test_a_long_file_with_the_block_on_top_is_advice_given_once(house, clinic):
    for agent in ("algo", "pm"):
        house.write(agent, "MEMORY.md", house.read(agent, "MEMORY.md") + "🙂" * 10_000)
    house.write("ops", "MEMORY.md", house.read("ops", "MEMORY.md") + "字" * 10_000)
    report = clinic.examine()
    assert (report.ok, report.found, report.states("pm")) == (True, [("truncated", "algo", "pm")], EVERYWHERE)
    assert "> 20,000" in report.text


def test_a_block_in_the_middle_of_a_long_memory_is_cut(house, clinic):
    house.write("pm", "MEMORY.md", PROSE * 600 + house.read("pm", "MEMORY.md") + PROSE * 600)
    report = clinic.examine()
    assert (report.ok, report.found) == (False, [("block_cut", "pm")])
    assert report.states("pm") == "partly yes yes yes yes"


@pytest.mark.parametrize(("filler", "states"), [(PROSE, EVERYWHERE), ("- You must never do it\n", "yes no no no yes")])
def test_the_digest_of_agents_md_saves_a_rule_unless_it_is_full(house, clinic, filler, states):
    house.write("pm", "AGENTS.md", filler * 600 + house.read("pm", "AGENTS.md") + filler * 600)
    assert clinic.examine().states("pm") == states


def test_earlier_files_can_starve_memory_of_the_total_limit(house, clinic):
    clinic.set("agents.entries.pm.bootstrapTotalMaxChars", 10_000)
    house.write("pm", "SOUL.md", PROSE * 400)
    report = clinic.examine()
    assert [cause["broken"] for cause in report.causes if cause["code"] == "starved"] == [True, False]
    assert "before MEMORY.md" in report.causes[0]["text"]
    assert (report.states("pm"), report.states("ops")) == ("partly yes yes yes yes", EVERYWHERE)


@pytest.mark.parametrize("target", ["notes.md", "../elsewhere.md"])
@pytest.mark.parametrize(("code", "link"), [("symlink", "symlink_to"), ("hard_link", "hardlink_to")])
def test_a_link_does_not_load_wherever_it_points(house, clinic, target, code, link):
    file = house.path("pm", "AGENTS.md")
    getattr(file, link)(file.rename(house.path("pm", target)))
    report = clinic.examine()
    assert (report.ok, report.found, report.states("pm")) == (False, [(code, "pm")], "yes no no no yes")


def test_a_folder_or_a_huge_file_in_the_place_of_memory_is_named(house, clinic):
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md") + "x" * 2**21)
    house.path("ops", "MEMORY.md").unlink()
    house.path("ops", "MEMORY.md").mkdir()
    assert clinic.examine().found == [("too_large", "pm"), ("unreadable", "ops")]


@pytest.mark.parametrize(
    ("answer", "code", "ok", "private_chat"),
    [
        ({"trust": "untrusted"}, "untrusted", False, "partly"),
        ({"trust": "at_risk"}, "at_risk", True, "yes"),
        ({"error": "wrong_workspace"}, "trust_unknown", False, "unknown"),
        ({"error": "changed"}, "trust_unknown", True, "unknown"),
    ],
)
def test_the_standing_of_memory_decides_on_private_rules(clinic, answer, code, ok, private_chat):
    clinic.answers["pm"] = answer
    report = clinic.examine()
    assert (report.ok, report.found) == (ok, [(code, "pm")])
    assert report.states("pm") == f"{private_chat} yes yes yes yes"


def test_rules_past_the_budget_are_named(house, clinic):
    house.configure(telegram={}, rules={"agents_budget": 500})
    for subject in ("prices", "dates"):
        house.run("remember", "--agent", "pm", f"check {subject} " * 17)
    report = clinic.examine()
    assert (report.ok, report.found) == (False, [("budget", "pm")])
    assert report.states("pm") == "yes partly partly partly partly"
    assert "R3" in report.runs["pm"]["group"]["missing"]


def test_context_injection_is_read_for_each_agent(clinic):
    clinic.set("agents.defaults.contextInjection", "continuation-skip")
    clinic.set("agents.entries.pm.contextInjection", "never")
    clinic.set("agents.entries.ops.contextInjection", "always")
    report = clinic.examine()
    others = [agent for agent in AGENTS if agent not in ("pm", "ops")]
    assert report.found == [("injection_off", "pm"), ("injection_skips", *others)]
    assert report.states("pm") == "no no no no no"


def test_files_that_openclaw_overlooks_are_advice(house, clinic):
    places = ("workspace-pm/memory/MEMORY.md", "agents/pm/MEMORY.md", "agents/ops/workspace/MEMORY.md")
    strays = [house.openclaw / place for place in (*places, "workspace/MEMORY.md")]
    for file in (*strays, house.path("algo", "TOOLS.md")):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("Notes\n")
    report = clinic.examine()
    assert (report.ok, report.found) == (True, [("tools_retired", "algo"), ("stray", *map(str, strays))])


def test_a_sandbox_with_a_copy_of_the_workspace_is_advice(clinic):
    clinic.set("agents.defaults.sandbox.workspaceAccess", "rw")
    clinic.set("agents.entries.pm.sandbox.mode", "all")
    clinic.set("agents.entries.ops.sandbox", {"mode": "non-main", "workspaceAccess": "none"})
    report = clinic.examine()
    assert (report.ok, report.found) == (True, [("sandboxed", "ops")])


def test_files_in_an_agent_dir_are_named(house, clinic):
    clinic.set("agents.entries.pm.agentDir", str(house.root / "pm"))
    clinic.set("agents.entries.algo.agentDir", str(house.path("algo")))
    strays = [house.openclaw / "agents/ops/agent/SOUL.md", house.root / "pm/AGENTS.md"]
    for file in strays:
        file.parent.mkdir(parents=True)
        file.write_text("Notes\n")
    assert clinic.examine().found == [("stray", *map(str, strays))]


def test_agents_keyed_directly_under_agents_are_named(house, clinic):
    clinic.set("agents", {"defaults": {"model": "m"}, "writer": {"workspace": "~/writer"}, "coder": {}})
    report = clinic.examine()
    assert not report.ok
    assert all(f"Move it to agents.entries.{agent}" in report.text for agent in ("writer", "coder"))
    assert "agents.defaults" not in report.text


def test_a_workspace_setting_that_openclaw_does_not_share_is_broken(house, clinic):
    for folder in ("mine", "writer"):
        (house.root / folder).mkdir()
    agents = {"pm": {"workspace": house.root / "mine"}, "writer": {"workspace": house.root / "writer"}}
    house.configure(telegram={}, agents=agents)
    house.write("pm", "AGENTS.md", "# Mine\n")
    house.run("sync")
    report = clinic.examine()
    assert report.found == [("wrong_folder", "pm"), ("not_in_openclaw", "writer")]
    assert (report.states("pm"), report.states("writer")) == ("yes no no no no", " ".join(["unknown"] * 5))


def test_flush_and_dreaming_switched_off_are_advice(clinic):
    clinic.set("agents.defaults.compaction.memoryFlush.enabled", False)
    clinic.set("plugins.entries.memory-core.config.dreaming.enabled", False)
    report = clinic.examine()
    assert (report.ok, report.found) == (True, [("flush_off",), ("dreaming_off",)])


def test_a_broken_openclaw_config_is_reported(house, clinic):
    house.configure(
        telegram={}, openclaw={"home": house.openclaw, "gateway_url": house.app.context.openclaw.gateway_url()}
    )
    (house.openclaw / "openclaw.json").write_text("{agents:")
    report = clinic.examine()
    assert (report.ok, report.found[0], len(report.runs)) == (False, ("roster",), len(AGENTS))


@pytest.mark.parametrize("has_run", [True, False])
def test_a_missing_plugin_is_broken_once_openclaw_has_run(house, clinic, has_run):
    for folder in ("extensions", "sayonce", *(() if has_run else ("state",))):
        shutil.rmtree(house.openclaw / folder)
    report = clinic.examine()
    assert (report.ok, report.found) == (not has_run, [("plugin_missing",)])
    assert report.states("pm") == f"{'unknown' if has_run else 'yes'} yes yes yes no"


def test_a_plugin_that_does_not_answer_leaves_two_columns_unknown(clinic):
    clinic.stop_gateway()
    report = clinic.examine()
    assert (report.ok, report.found) == (False, [("plugin_unreachable",)])
    assert report.states("pm") == "unknown yes yes yes unknown"
    clinic.set("plugins.entries.sayonce.enabled", False)
    assert clinic.examine().found == [("plugin_off",)]


@pytest.mark.parametrize(
    "switch", [f"{HOOKS}.allowConversationAccess", f"{HOOKS}.allowPromptInjection", "hooks.internal.enabled"]
)
def test_a_plugin_without_its_hook_permission_misses_light_runs(clinic, switch):
    clinic.set(switch, False)
    report = clinic.examine()
    assert (report.ok, report.states("pm")) == (False, "yes yes yes yes no")
    assert f"{switch} true" in report.text


def test_an_older_plugin_is_advice_unless_it_lacks_the_hook(house, clinic):
    assert "plugin" not in house.status()
    (clinic.installed / "older.js").touch()
    report = clinic.examine()
    assert (report.ok, report.found) == (True, [("plugin_outdated",)])
    assert "run `sayonce plugin install`" in house.status()
    for script in clinic.installed.glob("*.js"):
        script.write_text("")
    report = clinic.examine()
    assert (report.ok, report.found, report.states("pm")) == (False, [("plugin_outdated",)], "yes yes yes yes no")
