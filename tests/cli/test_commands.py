import asyncio
import os
import pty
import re
import shutil
import signal
import stat
import subprocess
import sys

import pytest

from tests.household import AGENTS, eventually
from tests.openclaw.stand_in import StandIn
from tests.platforms.telegram import LoopbackTelegram

SAYONCE = (sys.executable, "-m", "sayonce")


def test_rules_can_be_given_listed_and_removed_with_no_relay_running(house):
    assert house.run("remember", "be", "brief").stdout == "✓ R1 is with all 7 agents.\n"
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


@pytest.mark.parametrize(("language", "receipt"), [("en", "R1 is with all 7 agents"), ("zh", "全部 7 个 Agent")])
def test_the_demo_ends_by_itself_and_touches_nothing_of_the_users(house, language, receipt):
    before = sorted(house.root.rglob("*"))
    shown = subprocess.run([*SAYONCE, "demo", "--language", language], input="", capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert all(part in shown.stdout for part in (receipt, "+<!-- sayonce:start", "TLS"))
    assert sorted(house.root.rglob("*")) == before


def test_init_without_a_terminal_asks_nothing_and_keeps_a_handwritten_config(house):
    shutil.rmtree(house.home.path)
    shown = house.run("init").stdout
    assert all(part in shown for part in ("Found 7 agents", "plugin install --yes", "/pair "))
    assert stat.S_IMODE(house.home.path.stat().st_mode) == 0o700
    house.home.config_file.write_text("# mine\n")
    assert house.run("init").exit_code == 0
    assert house.home.config_file.read_text() == "# mine\n"


async def test_init_asks_again_after_a_bad_token_and_keeps_the_good_one_private(house):
    keyboard, terminal = pty.openpty()
    screen = bytearray()
    asyncio.get_running_loop().add_reader(keyboard, lambda: screen.extend(os.read(keyboard, 4096)))
    async with LoopbackTelegram() as telegram:
        house.configure(telegram={"api_base": telegram.url})
        good, bad = (telegram.credentials(valid)["token"] for valid in (True, False))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        init = await asyncio.create_subprocess_exec(*SAYONCE, "init", start_new_session=True, **streams)
        for asked, answer in enumerate(("", bad, good, ""), 1):
            await eventually(lambda asked=asked: screen.count(b"to skip):") == asked)
            await asyncio.sleep(0.2)  # Hiding the input throws away whatever was typed before it.
            os.write(keyboard, f"{answer}\n".encode())
        for question, answer in (
            (b"Install the plugin", "n"),
            (b"Each night", "y"),
            (b"Each morning", ""),
            (b"wiki", "y"),
        ):
            await eventually(lambda question=question: question in screen)
            os.write(keyboard, f"{answer}\n".encode())
        assert await init.wait() == 0
    asyncio.get_running_loop().remove_reader(keyboard)
    os.close(keyboard)
    os.close(terminal)
    assert "✗ telegram" in screen.decode()
    assert good not in screen.decode()
    assert house.home.settings().telegram.token.get_secret_value() == good
    assert stat.S_IMODE(house.home.env_file.stat().st_mode) == 0o600
    upkeep = house.home.settings().upkeep
    assert (upkeep.journal.enabled, upkeep.distill.enabled, upkeep.wiki.enabled) == (True, False, True)


def test_init_points_out_openclaw_jobs_that_do_the_same_work(house, monkeypatch):
    jobs = [
        {"id": "1", "name": "每日早报", "payload": {"message": "汇总昨天的工作"}},
        {"id": "2", "name": "nightly", "payload": {"message": "Consolidate your memory into MEMORY.md"}},
        {"id": "3", "name": "old wiki", "enabled": False},
        {"id": "4", "name": "prices", "payload": {"message": "Check the prices"}},
    ]
    with StandIn(house.root / "stand-in") as openclaw:
        openclaw.install(monkeypatch)
        openclaw.serve([], jobs)
        house.configure(telegram={})
        shown = house.run("init").stdout
    assert re.findall(r'job "(.*)" may do what our (\w+)', shown) == [("每日早报", "briefing"), ("nightly", "distill")]


async def test_serve_does_the_job_refuses_a_twin_logs_no_token_and_stops_cleanly(house):
    async with LoopbackTelegram() as telegram:
        house.connect(telegram)
        serve = await asyncio.create_subprocess_exec(*SAYONCE, "serve", stderr=subprocess.PIPE)
        try:
            await telegram.until_listening()
            assert (await telegram.ask("/remember be brief")).text == "✓ R1 is with all 7 agents."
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
