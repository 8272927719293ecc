"""A voice note and a colleague's suggestion in OpenClaw's own Telegram window. The transcripts are scripted."""

import asyncio

import pytest

from tests.openclaw.gateway import AGENTS, Gateway
from tests.openclaw.telegram import COLLEAGUE, GROUP, OWNER, AgentsTelegram
from tests.platforms.transcription import KEY, LoopbackTranscription

pytestmark = pytest.mark.openclaw


def talk(house, telegram):
    def until_sent(words):
        while words not in telegram.next_sent()[1]:
            pass

    # Some channels give the transcript as the message's text, where this caption goes.
    telegram.speak(b"OggS" + bytes(24) + b"OpusHead" + bytes(4000), caption="记住：报价用美元")
    answers = "\n".join(telegram.next_sent()[1] for _ in range(2))
    assert "P1 报价用欧元" in answers and "Done." in answers
    assert house.texts() == []
    telegram.say("/sayonce yes P1")
    until_sent("R1 is with all 7")

    telegram.say("/sayonce suggestions on", in_group=True)
    until_sent("Anyone here can suggest")
    telegram.say("/remember no meetings on Friday", sender=COLLEAGUE, in_group=True)
    sent = dict(telegram.next_sent()[:2] for _ in range(2))
    assert "Noted as a suggestion" in sent[GROUP]
    assert "P2 no meetings on Friday" in sent[OWNER]


async def test_a_spoken_order_and_a_colleagues_are_proposed(house, program, tmp_path_factory, monkeypatch):
    async with LoopbackTranscription() as whisper:
        whisper.answers = ["记住，报价用欧元"]
        model = {"provider": "openai", "model": "whisper", "baseUrl": f"{whisper.url}/v1", "capabilities": ["audio"]}
        with AgentsTelegram() as telegram:
            settings = {
                "channels": {"telegram": telegram.channel},
                "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
                "bindings": [{"agentId": "main", "match": {"channel": "telegram"}}],
                "tools": {"media": {"models": [model], "audio": {"enabled": True}}},
            }
            provider = {"baseUrl": f"{whisper.url}/v1", "apiKey": KEY, "request": {"allowPrivateNetwork": True}}
            gateway = Gateway(program, tmp_path_factory.mktemp("openclaw"), **settings)
            gateway.providers["openai"] = provider | {"models": []}
            with gateway:
                await asyncio.to_thread(gateway.install_plugin)
                await asyncio.to_thread(gateway.wait_until, telegram.polled.is_set)
                monkeypatch.delenv("OPENCLAW_GATEWAY_PORT")
                for name, value in gateway.environ.items():
                    monkeypatch.setenv(name, value)
                for folder in map(gateway.workspace, AGENTS):
                    folder.mkdir(parents=True, exist_ok=True)
                house.configure(telegram={}, openclaw={"home": gateway.home})
                await gateway.while_serving(house, lambda: talk(house, telegram))
    assert house.texts() == ["报价用欧元"]
