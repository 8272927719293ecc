"""The real program, in a process of its own."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

# CI also names a copy that was installed from the wheel.
SAYONCE = [installed] if (installed := os.environ.get("SAYONCE_TEST_PROGRAM")) else [sys.executable, "-m", "sayonce"]


def log_of(house):
    return (house.root / "serve.log").read_text()


@contextmanager
def environment(house):
    """Nothing of the caller's but its database: no other setting, no proxy, and no ban on caching bytecode."""
    # Bound and not listening, so that the program cannot reach a real gateway on OpenClaw's usual port.
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        own = {"HOME": str(house.root), "SAYONCE_HOME": str(house.home.path), "PATH": os.defpath}
        database = {name: value for name, value in os.environ.items() if name == "SAYONCE_DATABASE_URL"}
        yield own | database | {"OPENCLAW_GATEWAY_PORT": str(nobody.getsockname()[1])}


@contextmanager
def serve_process(house):
    """Killed at the end, if it still runs."""
    with environment(house) as variables, (house.root / "serve.log").open("ab") as log:
        command = [*SAYONCE, "serve"]
        serve = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            yield serve
        finally:
            serve.kill()
            serve.wait()
