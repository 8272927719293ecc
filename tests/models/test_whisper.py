"""Synthesised speech, as Ogg/Opus through each platform, to a real whisper.cpp server."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from relay.base.transcription import TIMEOUT_SECONDS
from tests.bots.test_contract import server
from tests.household import AGENTS
from tests.models.conftest import wait_until_loaded
from tests.platforms.telegram import LoopbackTelegram

__all__ = ["server"]

pytestmark = pytest.mark.slow

PROGRAM, WEIGHTS = os.environ.get("SAYONCE_TEST_WHISPER_SERVER"), os.environ.get("SAYONCE_TEST_GGML")


@pytest.fixture(scope="module")
def environ():
    """ffmpeg is beside the server."""
    if not (PROGRAM and WEIGHTS):
        give_up = pytest.fail if os.environ.get("CI_REQUIRE_WHISPER") == "1" else pytest.skip
        give_up("set SAYONCE_TEST_WHISPER_SERVER and SAYONCE_TEST_GGML, as .ci/whisper does")
    return {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr("tests.platforms.base.PATIENCE", TIMEOUT_SECONDS)


@contextmanager
def whisper_server(environ, folder, *more):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --inference-path /v1/audio/transcriptions -t 1 -l en"
    options += " --audio-ctx 256 --no-flash-attn --no-fallback"  # For speed. It then hears five seconds.
    with subprocess.Popen([PROGRAM, "-m", WEIGHTS, *options.split(), *more], env=environ, cwd=folder) as process:
        try:
            wait_until_loaded(f"http://127.0.0.1:{port}")
            yield {"base_url": f"http://127.0.0.1:{port}/v1", "name": "whisper-base"}
        finally:
            process.kill()


@pytest.fixture(scope="module")
def whisper(environ, tmp_path_factory):
    with whisper_server(environ, tmp_path_factory.mktemp("whisper"), "--convert") as settings:
        yield settings


def recording(words, environ):
    speech = subprocess.check_output(["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", words])
    encode = "ffmpeg -v error -i - -ar 48000 -c:a libopus -b:a 32k -f ogg -"
    return subprocess.check_output(encode.split(), input=speech, env=environ)


async def test_a_spoken_rule_is_shown_back_and_then_reaches_every_agent(house, server, whisper, environ):
    house.connect(server, transcription=whisper)
    async with house.serving(server):
        await server.speak(recording("Remember, never send email on the weekend.", environ))
        question = await server.next_sent()
        assert "p1 never send email on the weekend" in question.text.lower()
        assert house.rules() == []
        await server.press(question, "Save")
        await server.next_sent()
    assert house.holders("on the weekend", "AGENTS.md") == list(AGENTS)


async def test_a_spoken_private_stays_private(house, whisper, environ):
    async with LoopbackTelegram() as telegram:
        house.connect(telegram, transcription=whisper)
        async with house.serving(telegram):
            await telegram.speak(recording("Private. I am looking for a new job.", environ))
            await telegram.press(await telegram.next_sent(), "Save")
            await telegram.next_sent()
    assert [("new job" in rule.text, rule.private) for rule in house.rules()] == [(True, True)]


async def test_a_server_that_cannot_read_opus_is_named_with_its_fix(house, environ, tmp_path):
    with whisper_server(environ, tmp_path) as settings:
        async with LoopbackTelegram() as telegram:
            house.connect(telegram, transcription=settings)
            async with house.serving(telegram):
                await telegram.speak(recording("Be brief.", environ))
                assert "--convert" in (await telegram.next_sent()).text
