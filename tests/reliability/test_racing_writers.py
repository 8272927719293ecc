import asyncio
import json
import os
import subprocess
import sys
import time

import pytest

from relay.files import late_writes, safe_write
from tests.household import AGENTS, FILES, eventually
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import SAYONCE, environment, log_of, serve_process
from tests.reliability import crash_audit as audit
from tests.reliability.appender import MANNERS, appended_to, appending

pytestmark = pytest.mark.slow


@pytest.fixture
def busy_machine():
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2 * os.cpu_count())]
    yield
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


@pytest.fixture(autouse=True)
def no_prompt_limit(house):
    """The agent writes for as long as a test takes, so on a slow machine its files outgrow OpenClaw's usual limit."""
    config = json.loads((file := house.openclaw / "openclaw.json").read_text())
    config["agents"]["defaults"] = {"bootstrapMaxChars": 10**7, "bootstrapTotalMaxChars": 10**7}
    file.write_text(json.dumps(config))


@pytest.mark.usefixtures("busy_machine")
@pytest.mark.parametrize("rests", [False, True], ids=["never rests", "rests"])
@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("sees_writers", [True, False], ids=["linux", "macos"])
def test_an_agent_that_writes_while_rules_arrive_loses_no_line(house, monkeypatch, manner, rests, sees_writers):
    for module in () if sees_writers else (safe_write, late_writes):
        monkeypatch.setattr(module, "is_open_for_writing", lambda descriptor: None)
    theirs, front_matter = [house.path("pm", file) for file in FILES], "---\ntitle: notes\n---\n"
    for file in FILES:
        house.write("pm", file, front_matter + "- a lasting fact about a customer\n" * 20)
    with appending(*theirs, manner=manner, rests=rests) as lines:
        for number in range(12):
            house.say(f"/remember report {number} ends with a summary")
            time.sleep(0.05)
    late_writes.late_write_guard.finish()
    house.restart()
    house.settle()
    assert [appended_to(file) for file in theirs] == [lines, lines]
    assert all(file.read_text().startswith(front_matter) for file in theirs)
    assert (list(audit.unwritten(house, house.rules())), len(house.rules()), house.mail()) == ([], 12, [])


async def test_the_command_line_serve_and_an_agent_all_write_at_once(house):
    async def from_the_shell(variables):
        for number in range(2):
            shell = await asyncio.create_subprocess_exec(*SAYONCE, "remember", f"cite source {number}", env=variables)
            assert await shell.wait() == 0

    theirs = house.path("pm", "MEMORY.md")
    async with LoopbackTelegram() as telegram:
        house.connect(telegram)
        with serve_process(house) as serve, environment(house) as variables:
            await telegram.until_listening()
            with appending(theirs) as lines:
                shells, said = asyncio.gather(from_the_shell(variables), from_the_shell(variables)), 0
                while not shells.done() and said < 60:
                    await telegram.say(f"/remember line {(said := said + 1)} is bold")
                    await asyncio.sleep(0.08)
                await shells
            await eventually(lambda: not (telegram.unconfirmed or any(audit.unwritten(house, house.rules()))))
            serve.terminate()
            assert await asyncio.to_thread(serve.wait) == 0
    assert appended_to(theirs) == lines
    assert sorted(rule.count for rule in house.rules()) == [1] * said + [2] * 2
    assert all(house.read(agent, file).count("sayonce:start") == 1 for agent in AGENTS for file in FILES)
    assert (audit.temporary_files(house), "Traceback" in log_of(house)) == ([], False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can say that a file is open for writing")
def test_a_command_that_is_about_to_end_waits_for_a_writer_of_the_file_it_replaced(tmp_path):
    (file := tmp_path / "MEMORY.md").write_text("old\n")
    replace_under_a_writer = f"""
import pathlib, subprocess
from relay.files import safe_write
rename, path = safe_write.exchange, pathlib.Path({str(file)!r})
def at_the_last_moment(*names):
    with path.open("a") as old:
        subprocess.Popen(["sh", "-c", "sleep 0.3; echo late"], stdout=old)
    return rename(*names)
safe_write.exchange = at_the_last_moment
safe_write.replace_file(path, b"old\\n", b"new\\n")
"""
    subprocess.run([sys.executable, "-c", replace_under_a_writer], check=True)
    assert file.read_text() == "new\nlate\n"


def test_a_save_by_rename_at_the_last_moment_is_not_overwritten(house, monkeypatch):
    theirs, exchange = house.path("pm", "MEMORY.md"), safe_write.exchange

    def after_an_editor_has_saved(spare, path):
        if path == str(theirs) and "saved" not in theirs.read_text():
            (draft := theirs.with_name("draft")).write_text(theirs.read_text() + "- saved\n")
            draft.replace(theirs)
        return exchange(spare, path)

    monkeypatch.setattr(safe_write, "exchange", after_an_editor_has_saved)
    house.say("/remember be brief")
    assert (theirs.read_text().count("- saved"), house.holders("be brief", "MEMORY.md")) == (1, list(AGENTS))


def test_a_file_system_that_cannot_exchange_files_still_gets_its_rules(house, monkeypatch):
    monkeypatch.setattr(safe_write, "exchange", lambda *_: False)
    assert house.say("/remember be brief") == '✓ R1 is with all 7 agents.\n"be brief"'


def test_what_a_crash_left_beside_a_finished_file_is_cleared_away(house):
    house.say("/remember be brief")
    house.settle()
    for spare in (".MEMORY.md.sayonce", ".learnings/.LEARNINGS.md.sayonce"):
        house.write("pm", spare, "the old content")
    house.restart()
    house.settle()
    assert audit.temporary_files(house) == []
