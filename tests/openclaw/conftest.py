import os
from pathlib import Path

import pytest

from tests.openclaw.gateway import Gateway


def pytest_configure(config):
    config.addinivalue_line("markers", "openclaw: runs the real OpenClaw that SAYONCE_TEST_OPENCLAW names")


@pytest.fixture(scope="session")
def program():
    path = os.environ.get("SAYONCE_TEST_OPENCLAW")
    if not path:
        give_up = pytest.fail if os.environ.get("CI_REQUIRE_OPENCLAW") == "1" else pytest.skip
        give_up("set SAYONCE_TEST_OPENCLAW to the path of the openclaw program")
    return Path(path).absolute()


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
