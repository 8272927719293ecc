"""A real server with a tiny model: good for the protocol and for wrong answers, and no measure of quality."""

import os
import re
import socket
import subprocess
from typing import Literal

import pytest
import requests
from pydantic import BaseModel
from tenacity import retry, stop_after_delay, wait_fixed

from briefing.polish import Line, polish
from relay.model import Endpoint, Model
from tests.models.stub import ERROR_500, ModelStub

KEY = "key-of-the-test-server"


class Capital(BaseModel):
    city: Literal["Berlin", "Paris", "Tokyo"]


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


def test_the_server_answers_in_the_shape_asked_for_when_the_first_model_is_down(llama):
    with ModelStub(ERROR_500) as down:
        model = Model((Endpoint(down.url, "down"), llama), timeout=200)
        assert model.ask("Name the capital of the country.", {"country": "France"}, Capital) == Capital(city="Paris")


def test_a_wrong_key_is_reported_and_not_logged(llama, caplog):
    assert Model((Endpoint(llama.base_url, "smol", "not-the-right-key"),)).ask("Name a city.", "", Capital) is None
    assert "HTTP 401" in caplog.text
    assert "not-the-right-key" not in caplog.text


def test_the_servers_lead_parses_and_is_either_grounded_or_dropped(llama, caplog):
    lines = [Line("ops", "problem", "The backup failed 2 times"), Line("algo", "done", "Downloaded the model")]
    result = polish(Model((llama,), timeout=200), "en", lines)
    assert "no usable answer" not in caplog.text
    if result is None:
        assert "The briefing goes out plain" in caplog.text
    else:
        assert set(re.findall(r"\d+", " ".join([result.lead, *result.tightened.values()]))) <= {"2"}
        assert all(len(text) < len(lines[index].text) for index, text in result.tightened.items())
