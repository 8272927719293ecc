import gc
import os
import shutil
import socket
from contextlib import ExitStack

import pytest
from hypothesis import settings

from relay.agents.runtimes.connections import RUNTIMES
from relay.store.database import Database
from tests.household import Household
from tests.models.stub import ModelStub
from tests.postgres import new_database

pytest.register_assert_rewrite("tests.reliability.kill_points")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="keep every household's database on PostgreSQL")


def pytest_collection_finish():
    gc.freeze()  # Or each full collection searches lark-oapi's 11,000 modules.


def pytest_runtest_setup(item):
    if item.config.getoption("postgres") and item.get_closest_marker("sqlite"):
        pytest.skip("It is about the SQLite file.")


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


@pytest.fixture
def house(tmp_path, monkeypatch, request, migrated_sqlite):
    """A user's machine with seven agents. Nothing of the real machine's settings shows through."""
    for name in list(os.environ):
        if name.startswith(("SAYONCE_", "OPENCLAW_", "LC_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_")):
            monkeypatch.delenv(name)
    path = [
        one for one in os.get_exec_path() if not any(shutil.which(it.command, path=one) for it in RUNTIMES.values())
    ]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    if request.config.getoption("postgres"):
        monkeypatch.setenv("SAYONCE_DATABASE_URL", request.getfixturevalue("postgres"))
    with ExitStack() as cleanup:
        # Bound and not listening, so that nothing here can reach a real gateway on OpenClaw's usual port.
        nobody = cleanup.enter_context(socket.socket())
        nobody.bind(("127.0.0.1", 0))
        if "gateway" not in request.fixturenames:
            monkeypatch.setenv("OPENCLAW_GATEWAY_PORT", str(nobody.getsockname()[1]))
        household = Household(tmp_path, cleanup)
        shutil.copy(migrated_sqlite, household.home.path)
        yield household


@pytest.fixture
def model(house):
    """A scripted model, which the household is set to use."""
    with ModelStub() as stub:
        house.configure(model={"base_url": stub.url, "name": "m"})
        yield stub
