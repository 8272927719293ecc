import os
from pathlib import Path

import pytest

from tests.openclaw.feishu import AgentsFeishu
from tests.openclaw.gateway import Gateway
from tests.openclaw.telegram import AgentsTelegram


def pytest_configure(config):
    config.addinivalue_line("markers", "openclaw: runs the real OpenClaw that SAYONCE_TEST_OPENCLAW names")


def _program_in(variable):
    path = os.environ.get(variable)
    if not path:
        give_up = pytest.fail if os.environ.get("CI_REQUIRE_OPENCLAW") == "1" else pytest.skip
        give_up(f"set {variable} to the path of the openclaw program")
    return Path(path).absolute()


@pytest.fixture(scope="session")
def program():
    return _program_in("SAYONCE_TEST_OPENCLAW")


@pytest.fixture(scope="session")
def older_program():
    """A release from 2026.7.35 to 2026.8."""
    return _program_in("SAYONCE_TEST_OLDER_OPENCLAW")


@pytest.fixture(scope="module")
def telegram():
    with AgentsTelegram() as telegram:
        yield telegram


@pytest.fixture(scope="module")
def feishu(tmp_path_factory):
    with AgentsFeishu(tmp_path_factory.mktemp("feishu")) as feishu:
        yield feishu


@pytest.fixture(scope="session")
def running_gateway(program, tmp_path_factory):
    with Gateway(program, tmp_path_factory.mktemp("openclaw")) as gateway:
        gateway.install_plugin()
        yield gateway


@pytest.fixture
def gateway(running_gateway):
    """The shared gateway, with the plugin loaded and a new, empty workspace for each agent."""
    running_gateway.reset()
    return running_gateway
