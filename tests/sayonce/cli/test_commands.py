import asyncio
import shutil
import signal
import subprocess

import pytest

from tests.household import AGENTS
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import SAYONCE


def test_rules_can_be_given_listed_and_removed_with_no_relay_running(house):
    assert house.run("remember", "be", "brief").stdout == '✓ R1 is with all 7 agents.\n"be brief"\n'
    house.run("remember", "kelly: is text here", "--agent", "小智", "--agent", "PM", "--private")
    assert house.holders("- kelly: is text here", "MEMORY.md") == ["algo", "pm"]
    assert house.run("rules", "pm").stdout == "2 rules\nR1 be brief\nR2 kelly: is text here (algo, pm; private)\n"
    assert house.run("forget", "r1").exit_code == 0
    assert [(rule["id"], rule["count"]) for rule in house.run_json("rules")] == [("R2", 1)]


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        (("remember", " "), 2, "empty"),
        (("remember", "x", "--agent", "nobody"), 2, "No agent"),
        (("forget", "R9"), 1, "no rule R9"),
        (("brief", "--date", "2026-02-30"), 2, "YYYY-MM-DD"),
        (("brief", "--send"), 1, "/brief here"),
        (("sync", "--adopt"), 1, "No file holds"),
    ],
)
def test_a_mistake_gets_one_message_and_its_exit_code(house, arguments, code, complaint):
    result = house.run(*arguments)
    assert (result.exit_code, result.stderr.count("\n")) == (code, 1)
    assert complaint in result.stderr


def test_with_no_agents_a_rule_is_kept_for_when_there_are_some(house):
    shutil.rmtree(house.openclaw)
    result = house.run("remember", "be brief")
    assert (result.exit_code, "No agents were found" in result.stdout) == (1, True)
    (house.root / "writer").mkdir()
    house.configure(agents={"writer": {"workspace": "~/writer"}})
    assert house.run("sync").exit_code == 0
    assert "be brief" in (house.root / "writer" / "AGENTS.md").read_text()


@pytest.mark.parametrize(
    ("language", "receipt", "passed"),
    [("en", "R1 is with all 7 agents", "Passed to ops"), ("zh", "全部 7 个 Agent", "已转告 ops")],
)
@pytest.mark.slow
def test_the_demo_ends_by_itself_and_touches_nothing_of_the_users(house, language, receipt, passed):
    before = sorted(house.root.rglob("*"))
    shown = subprocess.run([*SAYONCE, "demo", "--language", language], input="", capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert all(part in shown.stdout for part in (receipt, "+<!-- sayonce:start", "TLS", "B1 writer", passed))
    assert sorted(house.root.rglob("*")) == before


@pytest.mark.slow
async def test_serve_does_the_job_refuses_a_twin_logs_no_token_and_stops_cleanly(house):
    async with LoopbackTelegram() as telegram:
        house.connect(telegram)
        serve = await asyncio.create_subprocess_exec(*SAYONCE, "serve", stderr=subprocess.PIPE)
        try:
            await telegram.until_listening()
            assert (await telegram.ask("/remember be brief")).text == '✓ R1 is with all 7 agents.\n"be brief"'
            assert house.holders("be brief", "AGENTS.md") == list(AGENTS)
            assert "✓ telegram: connected" in house.run("status").stdout
            assert "already running" in house.run("serve").stderr
        finally:
            serve.send_signal(signal.SIGTERM)
            log = (await serve.communicate())[1].decode()
    assert serve.returncode == 0
    assert "telegram is connected" in log
    assert telegram.credentials()["token"] not in log
    assert "not running" in house.run("status").stdout


def test_remember_fails_when_the_rule_is_in_no_file(house):
    house.path("pm", "MEMORY.md").chmod(0o444)
    assert house.run("remember", "secret", "--private", "--agent", "pm").exit_code == 1
    assert house.texts() == ["secret"]
