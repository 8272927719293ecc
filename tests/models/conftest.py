"""Starts a llama.cpp server with a tiny model."""

import os
import socket
import subprocess

import pytest
import requests
from tenacity import retry, stop_after_delay, wait_fixed

from relay.base.model import Endpoint

KEY = "key-of-the-test-server"


@retry(stop=stop_after_delay(60), wait=wait_fixed(0.2), reraise=True)
def wait_until_loaded(address):
    with requests.Session() as http:
        http.trust_env = False
        http.get(f"{address}/health", timeout=5).raise_for_status()


@pytest.fixture(scope="module")
def llama():
    program, weights = os.environ.get("SAYONCE_TEST_LLAMA_SERVER"), os.environ.get("SAYONCE_TEST_GGUF")
    if not (program and weights):
        give_up = pytest.fail if os.environ.get("CI_REQUIRE_LLAMA") == "1" else pytest.skip
        give_up("set SAYONCE_TEST_LLAMA_SERVER and SAYONCE_TEST_GGUF, as .ci/llama does")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} -c 4096 -np 1 -t 1 --seed 1"
    with subprocess.Popen([program, "-m", weights, *options.split()]) as server:
        try:
            wait_until_loaded(f"http://127.0.0.1:{port}")
            yield Endpoint(f"http://127.0.0.1:{port}/v1", "smol", KEY)
        finally:
            server.kill()
