"""No service manager runs in the tests. Its commands are recorded, and its files are checked by the real parsers."""

import asyncio
import json
import os
import platform
import plistlib
import shutil
import subprocess
import sys
from datetime import datetime

import pytest

from sayonce.service import install
from tests.household import SHANGHAI, eventually
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import environment, log_of, serve_process


def program(folder, name, script):
    folder.mkdir(exist_ok=True, parents=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.fixture
def asked(house, monkeypatch):
    """What the service manager has been asked to do."""
    folder, record = house.root / "bin", house.root / "asked"
    program(folder, "sudo", 'exec "$@"')
    program(folder, "systemctl", f'echo "$@" >> {record}')
    program(
        folder,
        "launchctl",
        f'[ $1 = print ] && exec [ "$(tail -n 1 {record} | cut -c -9)" = bootstrap ]\necho "$@" >> {record}',
    )
    program(house.root / ".npm-global/bin", "openclaw", "")
    program(house.root / ".npm-global/bin", "node", "")
    record.touch()
    monkeypatch.setenv("PATH", f"{folder}:/usr/bin:/bin")
    for name in ("SUDO_USER", "SAYONCE_DATABASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(install, "UNIT", house.root / "sayonce.service")
    monkeypatch.setattr(install, "PLIST", house.root / "local.sayonce.plist")
    monkeypatch.setattr(install, "SYSTEMD_RUNTIME_FOLDER", house.root)
    monkeypatch.setattr(install, "_START_STOP_TIMEOUT_SECONDS", 0)
    return lambda: record.read_text().splitlines()


def test_the_unit_can_write_each_workspace_and_finds_openclaw(house, asked):
    (elsewhere := house.root / '100% "odd" 目录').mkdir()
    house.configure(agents={"writer": {"workspace": elsewhere}})
    result = house.run("service", "install")
    assert (result.exit_code, "has not started. See why: journalctl" in result.stderr) == (1, True)
    assert asked() == ["daemon-reload", "enable --now sayonce.service"]
    lines = install.UNIT.read_text().splitlines()
    assert [line for line in lines if line.startswith("ReadWritePaths")] == [
        f'ReadWritePaths="-{house.root}/{name}"' for name in (".openclaw", ".sayonce", '100%% \\"odd\\" 目录')
    ]
    assert any(line.startswith(f'Environment="PATH={house.root}/.npm-global/bin:') for line in lines)
    if not shutil.which("systemd-analyze"):
        (pytest.fail if os.environ.get("CI_REQUIRE_SYSTEMD") else pytest.skip)("systemd-analyze is not installed")
    verdict = subprocess.run(["systemd-analyze", "verify", install.UNIT], capture_output=True, text=True)
    assert (verdict.returncode, verdict.stderr) == (0, "")


@pytest.mark.slow
async def test_the_launchd_job_runs_the_relay_with_nothing_but_its_own_environment(house, asked, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    async with LoopbackTelegram() as telegram:
        house.connect(telegram)
        job = plistlib.loads(house.run("service", "install", "--print").stdout_bytes)
        assert (job["RunAtLoad"], job["KeepAlive"], job["ProgramArguments"][0]) == (True, True, sys.executable)
        with subprocess.Popen(job["ProgramArguments"], env=job["EnvironmentVariables"], cwd="/") as serve:
            try:
                assert (await telegram.ask("/remember be brief")).text == '✓ R1 is with all 7 agents.\n"be brief"'
            finally:
                serve.terminate()
                await eventually(lambda: serve.poll() == 0)
    assert (asked(), install.PLIST.exists()) == ([], False)


@pytest.mark.parametrize(
    ("system", "stopping"),
    [("Linux", ["disable --now sayonce.service", "daemon-reload"]), ("Darwin", ["bootout system/local.sayonce"])],
)
def test_uninstalling_stops_and_removes_the_service(house, asked, monkeypatch, system, stopping):
    monkeypatch.setattr(platform, "system", lambda: system)
    house.run("service", "install")
    earlier = len(asked())
    assert "service is stopped and removed" in house.run("uninstall", "--yes").stdout
    assert (asked()[earlier:], install.UNIT.exists(), install.PLIST.exists()) == (stopping, False, False)


def test_a_folder_that_macos_closes_to_daemons_is_named(house, asked, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    house.configure(agents={"writer": {"workspace": house.root / "Documents/writer"}})
    assert f"out of {house.root}/Documents" in house.run("service", "install").stdout


def test_the_service_of_another_home_folder_is_left_alone(house, asked):
    install.UNIT.write_text(theirs := '[Service]\nEnvironment="SAYONCE_HOME=/home/other/.sayonce"\n')
    assert "another home folder" in house.run("service", "install").stderr
    assert house.run("uninstall", "--yes").exit_code == 0
    assert (asked(), install.UNIT.read_text()) == ([], theirs)


def test_a_token_that_only_the_shell_has_is_neither_lost_nor_published(house, asked, monkeypatch):
    monkeypatch.setenv("SAYONCE_TELEGRAM__TOKEN", "1:only-in-this-shell")
    assert "would not see SAYONCE_TELEGRAM__TOKEN" in house.run("service", "install").stderr
    assert "only-in-this-shell" not in house.run("service", "install", "--print").stdout


@pytest.mark.slow
async def test_the_health_check_and_the_log_tell_how_it_is_going_and_give_nothing_away(house):
    async def check_health():
        with environment(house) as variables:
            command = [sys.executable, "deploy/healthcheck.py"]
            return await asyncio.to_thread(subprocess.run, command, env=variables, capture_output=True)

    async with LoopbackTelegram() as telegram:
        house.connect(telegram, briefing={"to": [f"telegram:{telegram.group}"]})
        with serve_process(house):
            telegram.send_faults += ["server_error", "kicked"]
            await telegram.say("/private I am job hunting")
            await eventually(lambda: "Gave up" in log_of(house))
            await asyncio.to_thread(house.run, "brief", "--send")
            health = json.loads((await check_health()).stdout)
        assert (await check_health()).returncode == 1
    assert datetime.fromisoformat(health.pop("last_briefing")).date() == datetime.now(SHANGHAI).date()
    assert health == {"ok": True, "adapters": {"telegram": "connected"}, "outbox": 0}
    assert [secret for secret in ("job hunting", telegram.credentials()["token"]) if secret in log_of(house)] == []
