import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.household import Household

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def house(tmp_path, monkeypatch):
    """A user's machine with seven agents. Nothing of the real machine's settings shows through."""
    for name in list(os.environ):
        if name.startswith(("SAYONCE_", "OPENCLAW_", "LC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    with ExitStack() as cleanup:
        yield Household(tmp_path, cleanup)
