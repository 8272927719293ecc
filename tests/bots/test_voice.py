"""Voice notes on every platform, with its real SDK. The transcripts are scripted."""

import logging

import pytest
from aiohttp import web

from relay.base import transcription
from tests.bots.test_contract import server
from tests.household import AGENTS, eventually
from tests.platforms.base import PATIENCE, Sent
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import TOKEN, LoopbackTelegram
from tests.platforms.transcription import KEY, LoopbackTranscription

pytestmark = pytest.mark.small_team

__all__ = ["server"]

AUDIO = b"OggS\x00\x02 a recording \xff\xfe"


@pytest.fixture
async def whisper():
    async with LoopbackTranscription() as whisper:
        yield whisper


@pytest.fixture
async def chat(house, server, whisper, monkeypatch):
    monkeypatch.setattr("bots.feishu.inbound.LOOKUP_TIMEOUT_SECONDS", PATIENCE)
    house.connect(server, transcription=whisper.settings)
    async with house.serving(server):
        yield server


@pytest.fixture
async def telegram():
    async with LoopbackTelegram() as telegram:
        yield telegram


def kept_by(house):
    return b"".join(file.read_bytes() for file in house.home.path.rglob("*.db*"))


@pytest.mark.whole_team
async def test_a_voice_note_is_shown_back_and_counts_after_a_tap(house, chat, whisper):
    whisper.answers = [" Remember, quote prices in dollars.\n"]
    await chat.speak(AUDIO)
    question = await chat.next_sent()
    assert "P1 quote prices in dollars." in question.text
    assert (house.texts(), whisper.heard) == ([], [("whisper", AUDIO)])
    await chat.press(question, "Save")
    await chat.next_sent()
    assert house.holders("quote prices in dollars.", "AGENTS.md") == list(AGENTS)
    assert b"a recording" not in kept_by(house)


async def test_a_note_outlives_a_restart_and_is_proposed_once(house, server, whisper, monkeypatch):
    house.connect(server, transcription=whisper.settings)
    whisper.answers = ["be brief"] * 2  # The request that was cut off may take one.
    whisper.open.clear()
    async with house.serving(server):
        await server.speak(AUDIO)
        await eventually(lambda: whisper.heard)
        await server.say("/remember typed meanwhile")
        await eventually(house.texts)
        monkeypatch.setattr("relay.server.dispatcher._STOP_GRACE_SECONDS", 0.05)  # No transcript will come in it.
    house.restart()
    whisper.open.set()
    async with house.serving(server):
        assert "P1 be brief" in (await server.next_sent()).text
        assert "typed meanwhile" in (await server.next_sent()).text
        assert "1 proposal waiting" in (await server.ask("/proposals")).text


async def test_only_an_owners_short_note_to_us_is_downloaded(chat, whisper):
    await chat.speak(AUDIO, in_group=True)
    await chat.speak(AUDIO, sender=chat.stranger)
    assert "Only my owner" in (await chat.next_sent()).text
    await chat.speak(AUDIO, seconds=121)
    assert "up to 2 minutes" in (await chat.next_sent()).text
    await chat.speak(AUDIO, forwarded=True)
    assert "forwarded" in (await chat.next_sent()).text
    assert (chat.downloads, whisper.heard) == (0, [])


async def test_too_large_a_note_is_not_transcribed(chat, whisper):
    await chat.speak(bytes(5_000_001))
    assert "5 MB" in (await chat.next_sent()).text
    assert (chat.downloads, whisper.heard) == (chat.name == "feishu", [])


async def test_a_spoken_reply_in_a_group_is_shown_back_in_private(chat, whisper):
    whisper.answers = ["Private. My salary is not to be mentioned."]
    receipt = await chat.ask("/remember be brief", in_group=True)
    await chat.speak(AUDIO, in_group=True, replying_to=receipt)
    heard = {sent.chat: sent.text for sent in (await chat.next_sent(), await chat.next_sent())}
    assert heard[chat.group] == "I have asked you about that in private."
    assert "My salary is not to be mentioned. (private)" in heard[chat.private_chat(chat.owner)]


@pytest.mark.parametrize("server", [LoopbackFeishu], indirect=True)
async def test_feishu_looks_up_whom_a_spoken_reply_is_for(chat, whisper):
    """The bot does not know its own message after a restart, nor before its send has been answered."""
    whisper.answers = ["be brief"]
    for author in (chat.colleague, chat.app_id):
        earlier = chat.store(chat.group, "text", {"text": "Saved"}, author)
        await chat.speak(author.encode(), in_group=True, replying_to=Sent(chat.group, "", raw={"message_id": earlier}))
    await chat.next_sent()
    assert whisper.heard == [("whisper", chat.app_id.encode())]


async def test_a_recording_that_is_gone_is_reported_without_a_token(house, chat, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "aiohttp.access")  # The loopback server's own.
    with chat.losing_recordings():
        await chat.speak(AUDIO)
        answer = (await chat.next_sent()).text
    assert "Send it again" in answer
    assert TOKEN.partition(":")[2] not in answer + caplog.text + kept_by(house).decode("latin-1")


async def test_with_no_endpoint_the_answer_names_the_setting(house, telegram):
    house.connect(telegram)
    async with house.serving(telegram):
        await telegram.speak(AUDIO)
        assert "[transcription]" in (await telegram.next_sent()).text
    assert telegram.downloads == 0


async def test_a_failing_endpoint_is_named_with_its_fix(house, telegram, whisper, monkeypatch):
    house.connect(telegram, transcription=whisper.settings)
    faults = [
        (web.Response(status=401, text=f"bad key {KEY}"), "HTTP 401). Check transcription.api_key"),
        (web.Response(status=404), "transcription.base_url"),
        (web.Response(status=429), "quota"),
        (web.json_response({"error": "failed to read audio data"}), "--convert"),
        (web.Response(text="<html>Sign in</html>"), "no transcript"),
        (web.json_response({"text": "long " * 100_000}), "no transcript"),
        (" [BLANK_AUDIO]\n", "heard no rule"),
        ("Remember, the password is hunter2x9", "credential"),
    ]
    async with house.serving(telegram):
        monkeypatch.setattr("bots.telegram.adapter.TelegramAdapter.rates", lambda *_: ())
        for answer, expected in faults:
            whisper.answers = [answer]
            await telegram.speak(AUDIO)
            said = (await telegram.next_sent()).text
            assert expected in said
            assert KEY not in said and "hunter2x9" not in said
        monkeypatch.setattr(transcription, "TIMEOUT_SECONDS", 0.1)
        whisper.open.clear()
        await telegram.speak(AUDIO)
        assert "no answer within" in (await telegram.next_sent()).text
        assert "No proposal" in (await telegram.ask("/proposals")).text
    assert b"hunter2x9" not in kept_by(house)
