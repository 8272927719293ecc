"""Fails unless the relay answers on /healthz."""

import os
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

home = Path(os.environ.get("SAYONCE_HOME") or "~/.sayonce").expanduser()
with build_opener(ProxyHandler({})).open(f"{(home / 'api-url').read_text()}/healthz", timeout=5) as answer:
    print(answer.read().decode())
