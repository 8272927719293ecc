import os
from pathlib import Path

import pytest

from tests.runtimes.installed import install_all
from tests.runtimes.model import RecordingModel
from tests.runtimes.programs import PROGRAMS, RefusingProxy


def _variable(name):
    return f"SAYONCE_TEST_{name.upper().replace('-', '_')}"


# Read now, since the `house` fixture clears these variables.
PATHS = {name: Path(path).absolute() for name in PROGRAMS if (path := os.environ.get(_variable(name)))}


@pytest.fixture
def recorder():
    with RecordingModel() as model:
        yield model


@pytest.fixture
def proxy():
    with RefusingProxy() as proxy:
        yield proxy


@pytest.fixture
def set_up_program(tmp_path, recorder, proxy):
    """A function that sets the named program up, in the same home as `house` unless given another."""

    def set_up(name, home=tmp_path):
        if name not in PATHS:
            give_up = pytest.fail if name in os.environ.get("CI_REQUIRE_RUNTIMES", "").split() else pytest.skip
            give_up(f"set {_variable(name)} to the path of the {PROGRAMS[name].command} program")
        return PROGRAMS[name](PATHS[name], home, recorder, proxy)

    return set_up


@pytest.fixture(params=list(PROGRAMS))
def program(request, set_up_program):
    """Each of the five in turn. For fewer, parametrize it by name with `indirect=True`."""
    return set_up_program(request.param)


@pytest.fixture
def installed(house, monkeypatch):
    install_all(house, monkeypatch)
