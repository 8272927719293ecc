import os
import socket
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.household import Household

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def house(tmp_path, monkeypatch, request):
    """A user's machine with seven agents. Nothing of the real machine's settings shows through."""
    for name in list(os.environ):
        if name.startswith(("SAYONCE_", "OPENCLAW_", "LC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    with ExitStack() as cleanup:
        # Bound and not listening, so that nothing here can reach a real gateway on OpenClaw's usual port.
        nobody = cleanup.enter_context(socket.socket())
        nobody.bind(("127.0.0.1", 0))
        if "gateway" not in request.fixturenames:
            monkeypatch.setenv("OPENCLAW_GATEWAY_PORT", str(nobody.getsockname()[1]))
        yield Household(tmp_path, cleanup)
