import asyncio
import os
import resource
import socket
import sqlite3
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime

import pytest

from relay.store import sqlite
from relay.store.database import DatabaseUnavailable
from tests.household import AGENTS, FILES, eventually
from tests.platforms.base import PATIENCE
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import log_of, serve_process
from tests.reliability import crash_audit as audit

pytestmark = pytest.mark.slow


@pytest.fixture
async def telegram(house):
    async with LoopbackTelegram() as server:
        house.connect(server)
        yield server


@contextmanager
def no_room_past(size):
    """As on a full disk, a write is cut short and then fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def every_file(house):
    return {(agent, file): house.read(agent, file) for agent in AGENTS for file in FILES}


@pytest.mark.sqlite
async def test_with_the_disk_full_nothing_is_acknowledged_and_afterwards_it_counts_once(house, telegram, caplog):
    async with house.serving(telegram):
        with no_room_past(0):
            await telegram.say("/remember be brief")
            await eventually(lambda: "cannot be used" in caplog.text)
            assert telegram.unconfirmed
        assert (await telegram.next_sent()).text == '✓ R1 is with all 7 agents.\n"be brief"'
    assert [rule.count for rule in house.rules()] == [1]


def test_a_disk_that_fills_in_mid_write_tears_no_file_and_leaves_no_half(house):
    house.path("pm", "MEMORY.md").unlink()
    house.settle()
    before = every_file(house)
    house.app.bus.accept(house.message("/remember be brief"))
    with no_room_past(100), suppress(DatabaseUnavailable):
        house.app.context.sync.run()
    assert (every_file(house), audit.temporary_files(house)) == (before, [])
    house.restart()
    assert house.mail("telegram:1")[0].text == '✓ R1 is with all 7 agents.\n"be brief"'


@pytest.mark.sqlite
async def test_a_locked_database_delays_a_correction_and_loses_none(house, telegram, monkeypatch, caplog):
    monkeypatch.setattr(sqlite, "_SETTINGS", (*sqlite._SETTINGS, "busy_timeout=200"))
    async with house.serving(telegram):
        with closing(sqlite3.connect(house.home.path / "sayonce.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            await telegram.say("/remember be brief")
            await eventually(lambda: "locked" in caplog.text)
            assert telegram.unconfirmed
        assert (await telegram.next_sent()).text == '✓ R1 is with all 7 agents.\n"be brief"'


@pytest.mark.sqlite
@pytest.mark.parametrize("spared", [0, 4096], ids=["from the start", "past the header"])
def test_a_corrupt_database_is_named_with_the_way_back_and_touches_no_file(house, spared):
    house.say("/remember be brief")
    house.restart()
    before, database = every_file(house), house.home.path / "sayonce.db"
    content = database.read_bytes()
    database.write_bytes(damaged := content[:spared] + b"\xff" * (len(content) - spared))
    for command in (["serve"], ["sync"], ["remember", "no emoji"]):
        result = house.run(*command)
        assert (result.exit_code, "sayonce restore" in result.stderr) == (1, True)
    assert (every_file(house), database.read_bytes()) == (before, damaged)


async def test_sigterm_in_mid_write_finishes_the_write_and_leaves_nothing_behind(house, telegram):
    def is_writing():
        return any(name.endswith(".sayonce") for name in os.listdir(house.path(AGENTS[0])))

    def stop_in_mid_write(serve):
        while serve.poll() is None and not is_writing():
            pass
        serve.terminate()
        return serve.wait()

    originals, said = every_file(house), []
    with serve_process(house) as serve:
        await telegram.until_listening()
        stopping = asyncio.create_task(asyncio.to_thread(stop_in_mid_write, serve))
        while not stopping.done():
            said.append(audit.Correction(f"report {len(said)} ends with a summary", "telegram", telegram.owner))
            await telegram.say(f"/remember {said[-1].text}")
            await asyncio.sleep(0.05)
        assert await stopping == 0
    assert [*audit.torn_files(house, originals, said), *audit.temporary_files(house)] == []
    assert log_of(house).endswith("Stopped.\n")
    async with house.serving(telegram):
        await eventually(lambda: not telegram.unconfirmed)
    assert list(audit.miscounted(house.rules(), said)) == []


async def test_a_job_that_waits_for_a_model_does_not_keep_serve_from_stopping(house):
    house.write("pm", f"memory/{datetime.now(UTC).date()}.md", "## Done\n- Agreed the demo with Acme\n")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        model = {"base_url": f"http://127.0.0.1:{silent.getsockname()[1]}/v1", "name": "mute", "timeout": 200}
        distill = {"enabled": True, "schedule": "* * * * * *"}
        house.configure(telegram={}, timezone="UTC", model=model, upkeep={"distill": distill})
        with serve_process(house) as serve:
            silent.settimeout(PATIENCE)
            with silent.accept()[0]:
                serve.terminate()
                assert serve.wait(PATIENCE) == 0
    assert "will be run again" in log_of(house)
