import gc
import os
import shutil
import socket
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from relay.agents.runtimes.connections import RUNTIMES
from relay.store.database import Database
from tests.household import AGENTS, SMALL_TEAM, Household
from tests.models.stub import ModelStub
from tests.postgres import new_database, require_server
from tests.shortcuts import (
    MEMORY,
    can_keep_files_in_memory,
    share_parsed_json5,
    share_start_up_work,
    skip_waits_for_other_writers,
)

pytest.register_assert_rewrite("tests.reliability.kill_points")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

FILE_SAFETY = [Path(__file__).parent / folder for folder in ("relay/files", "relay/sync", "reliability")]


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="keep every household's database on PostgreSQL")
    parser.addoption("--disk", action="store_true", help="keep every test's files on disk, to be looked at afterwards")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    cores = yield
    return 3 if cores == 2 else cores  # The third runs while another waits for a timer or a process.


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.disable()  # Importing makes many objects and little garbage.
    try:
        return (yield)
    finally:
        gc.freeze()  # Or each full collection searches lark-oapi's 11,000 modules.
        gc.set_threshold(20_000)
        gc.enable()


def pytest_runtest_setup(item):
    if item.config.getoption("postgres") and item.get_closest_marker("sqlite"):
        pytest.skip("It is about the SQLite file.")
    if hasattr(item, "callspec") and item.callspec.params.get("released") == "postgres":
        require_server()  # Before the fixture unpacks a home for nothing.


def needs_real_disk(test):
    """Whether crashes, real programs or other writers may meet its files."""
    is_marked = test.get_closest_marker("slow") or test.get_closest_marker("openclaw")
    return is_marked or any(map(test.path.is_relative_to, FILE_SAFETY))


@pytest.fixture
def tmp_path(request):
    """In memory where that changes nothing, since most tests would spend their time in fsync."""
    if needs_real_disk(request.node) or request.config.getoption("disk") or not can_keep_files_in_memory():
        yield request.getfixturevalue("tmp_path")
    else:
        with TemporaryDirectory(prefix="pytest-", dir=MEMORY, ignore_cleanup_errors=True) as folder:
            yield Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _shared_work():
    with pytest.MonkeyPatch.context() as patch:
        share_start_up_work(patch)
        share_parsed_json5(patch)
        yield


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """Migrating takes longer than most tests."""
    file = tmp_path_factory.mktemp("migrated") / "sayonce.db"
    file.touch(0o600)
    Database(f"sqlite:///{file}").close()
    return file


@pytest.fixture(scope="session")
def migrated_postgres():
    with new_database() as url:
        Database(url).close()
        yield url


@pytest.fixture
def postgres(migrated_postgres):
    """The URL of an empty database."""
    with new_database(like=migrated_postgres) as url:
        yield url


def team_of(test):
    """Most of a test's time goes to the work that is done for each agent."""
    markers = list(test.iter_markers("small_team"))
    if not markers or test.get_closest_marker("whole_team"):
        return AGENTS
    wanted = set(SMALL_TEAM).union(*(marker.args for marker in markers))
    return tuple(agent for agent in AGENTS if agent in wanted)


@cache
def holds_a_runtime(folder):
    return any(shutil.which(runtime.command, path=folder) for runtime in RUNTIMES.values())


@pytest.fixture
def house(tmp_path, monkeypatch, request, migrated_sqlite):
    """A user's machine with seven agents, or a `small_team`. Nothing of the real machine's settings shows through."""
    for name in list(os.environ):
        if name.startswith(("SAYONCE_", "OPENCLAW_", "LC_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", os.pathsep.join(one for one in os.get_exec_path() if not holds_a_runtime(one)))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    if not needs_real_disk(request.node):
        skip_waits_for_other_writers(monkeypatch)
    if request.config.getoption("postgres"):
        monkeypatch.setenv("SAYONCE_DATABASE_URL", request.getfixturevalue("postgres"))
    with ExitStack() as cleanup:
        # Bound and not listening, so that nothing here can reach a real gateway on OpenClaw's usual port.
        nobody = cleanup.enter_context(socket.socket())
        nobody.bind(("127.0.0.1", 0))
        if "gateway" not in request.fixturenames:
            monkeypatch.setenv("OPENCLAW_GATEWAY_PORT", str(nobody.getsockname()[1]))
        household = Household(tmp_path, cleanup, team_of(request.node))
        shutil.copy(migrated_sqlite, household.home.path)
        yield household


@pytest.fixture
def model(house):
    """A scripted model, which the household is set to use."""
    with ModelStub() as stub:
        house.configure(model={"base_url": stub.url, "name": "m"})
        yield stub
