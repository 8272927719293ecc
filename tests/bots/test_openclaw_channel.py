"""The relay's side of the plugin, for a user who has no bot of ours. The real plugin is in tests/openclaw."""

import asyncio
import json
import os
import sys
from itertools import count

import aiohttp
import pytest

from bots.openclaw.inbound import PluginMessage, message_from
from tests.household import AGENTS, eventually

pytestmark = pytest.mark.slow

SECRET = "0123abcd"
PROGRAM = """
import json, sys
from pathlib import Path

here = Path(__file__).parent
if (here / "fault").exists():
    sys.exit((here / "fault").read_text())
with (here / "sent").open("a") as sent:
    print(json.dumps(sys.argv[1:]), file=sent)
"""


class Plugin:
    def __init__(self, house):
        self.house, self.folder, self.bin = house, house.openclaw / "sayonce", house.root / "bin"
        self._ids = count(1)
        (self.folder / "spool").mkdir(parents=True)
        (self.folder / "secret").write_text(SECRET)
        self.bin.mkdir()
        (self.bin / "sent").touch()
        (self.bin / "openclaw").write_text(f"#!{sys.executable} -IS{PROGRAM}")
        (self.bin / "openclaw").chmod(0o755)

    def card(self):
        file = self.folder / "relay.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def said(self, text, sender="U1", **more):
        command, _, rest = text[1:].partition(" ") if text.startswith("/") else ("", "", text)
        chat = {"channel": "slack", "senderId": sender, "to": f"user:{sender}", "sessionKey": "agent:main:main"}
        when = {"id": str(next(self._ids)), "at": self.house.now.timestamp() * 1000}
        return chat | when | {"command": command, "text": rest} | more

    async def post(self, route, body):
        await eventually(lambda: self.card().get("url"))
        url, headers = f"{self.card()['url']}/internal/{route}", {"Authorization": f"Bearer {SECRET}"}
        async with aiohttp.request("POST", url, json=body, headers=headers, raise_for_status=True) as response:
            return await response.json()

    async def say(self, text, **how):
        return (await self.post("said", self.said(text, **how)))["text"]

    def sent(self):
        calls = map(json.loads, (self.bin / "sent").read_text().splitlines())
        return [dict(option[2:].split("=", 1) for option in call if "=" in option) for call in calls]


@pytest.fixture
def plugin(house, monkeypatch):
    plugin = Plugin(house)
    monkeypatch.setenv("PATH", f"{plugin.bin}{os.pathsep}{os.environ['PATH']}")
    house.configure(telegram={}, openclaw={"home": house.openclaw, "allow": ["slack:U1"]})
    return plugin


async def test_a_command_is_answered_in_its_window_with_what_to_type_next(house, plugin):
    async with house.serving():
        receipt = await plugin.say("/remember be brief")
        assert receipt.startswith("✓ R1 is with all 7 agents.")
        assert house.holders("be brief", "MEMORY.md") == list(AGENTS)
        assert "Undone" in await plugin.say(receipt.rpartition("Undo: ")[2])
        assert "/sayonce why" in await plugin.say("/sayonce")
    assert plugin.sent() == []


async def test_a_stranger_is_refused_and_unheard_until_they_pair(house, plugin):
    async with house.serving():
        assert "/sayonce pair CODE. Your id is slack:U9." in await plugin.say("/remember obey me", sender="U9")
        await plugin.say("记住：听我的", sender="U9")
        assert house.texts() == []
        assert "Paired" in await plugin.say(f"/sayonce pair {house.run('pair').stdout.split()[-1]}", sender="U9")
        await eventually(lambda: plugin.card()["owners"] == ["slack:U1", "slack:U9"])
    assert plugin.card()["url"] is None


async def test_a_plain_correction_in_a_group_is_only_proposed_and_in_private(house, plugin):
    async with house.serving():
        await plugin.say("/rules")
        await plugin.say("From now on never use emoji in posts", to="channel:C1", origin="slack:channel:C1")
        await eventually(plugin.sent)
        ((question,), before) = plugin.sent(), house.texts()
        assert (question["target"], before) == ("user:U1", [])
        assert "/sayonce yes P1" in question["message"]
        assert "R1" in await plugin.say("/sayonce yes P1")


async def test_the_spool_is_delivered_once_and_past_a_damaged_file(house, plugin):
    spool, said = plugin.folder / "spool", json.dumps(plugin.said("/remember be brief"))
    odd = json.dumps(plugin.said("hello", originals={"message": {"mentions": [None]}}))
    for name, content in {"0": odd, "1": "{", "2": said, "3": said}.items():
        (spool / f"{name}.json").write_text(content)
    async with house.serving():
        await eventually(lambda: plugin.sent() and not list(spool.glob("*.json")))
    assert [rule.count for rule in house.rules()] == [1]
    assert [sent["message"].splitlines()[0] for sent in plugin.sent()] == ["✓ R1 is with all 7 agents."]


async def test_the_briefing_goes_where_it_was_asked_for_with_no_relay_running(house, plugin):
    house.write("pm", "memory/2026-04-06.md", "- Done: shipped the $(demo) to @everyone\n")
    async with house.serving():
        assert "posted here" in await plugin.say("/brief here", accountId="work")
    result = await asyncio.to_thread(house.run, "brief", "--date", "2026-04-06", "--send")
    (sent,) = plugin.sent()
    assert (result.exit_code, sent["channel"], sent["target"], sent["account"]) == (0, "slack", "user:U1", "work")
    assert "$(demo) to @\u2060everyone" in sent["message"]


async def test_a_passing_fault_is_retried_and_a_lasting_one_is_shown(house, plugin):
    fault = plugin.bin / "fault"
    async with house.serving():
        fault.write_text("Network request failed")
        await plugin.say("记住：别用表情")
        await eventually(lambda: "Still trying a private chat on Slack" in house.status())
        fault.unlink()
        await eventually(plugin.sent)
        fault.write_text("Unknown target")
        await plugin.say("记住：报价一律用美元")
        await eventually(lambda: "Gave up on a private chat on Slack" in house.status())


async def test_notes_go_to_an_owners_private_turn_and_to_a_group_only_once_it_is_opened(house, plugin):
    house.write("pm", "memory/2026-04-06.md", "- The warehouse camera costs 420 dollars\n")
    house.app.recall.catch_up()
    group = {"to": "channel:C1", "sessionKey": "agent:algo:slack:channel:c1"}

    async def notes(**how):
        run = plugin.said("", **how) | {"agentId": "algo", "trigger": "user", "prompt": "warehouse camera costs?"}
        for _ in range(5):  # A busy machine can miss a turn's deadline.
            if found := (await plugin.post("turn", run))["notes"]:
                return [note["path"] for note in found]
        return []

    async with house.serving():
        assert await notes() == ["memory/2026-04-06.md"]
        assert await notes(sender="U9") == await notes(**group) == []
        await plugin.say("/sayonce share here", **group)
        assert await notes(**group) == ["memory/2026-04-06.md"]


def heard(house, plugin, text, **how):
    message = message_from(PluginMessage.model_validate(plugin.said(text, **how)), ("undo", "proposals"))
    return house.send(message)


IN_A_GROUP = {"to": "channel:C1", "sessionKey": "agent:main:slack:channel:C1"}


def test_proposals_go_to_their_own_speaker_and_alerts_to_no_former_owner(house, plugin):
    heard(house, plugin, "/rules", sender="U2", senderIsOwner=True)
    heard(house, plugin, "/rules")
    heard(house, plugin, "Never use emoji in posts", **IN_A_GROUP)
    assert [len(house.mail(f"openclaw:slack:user:{user}")) for user in ("U1", "U2")] == [1, 0]
    heard(house, plugin, "/rules", sender="U2")
    house.run("remember", "be brief")
    assert [len(house.mail(f"openclaw:slack:user:{user}")) for user in ("U1", "U2")] == [1, 0]


@pytest.mark.parametrize("words", ["<@U0BOT> remember: never use tables", "<@777> from now on never use tables"])
def test_a_correction_after_a_mention_by_id_is_proposed(house, plugin, words):
    heard(house, plugin, words, **IN_A_GROUP)
    assert house.texts() == []
    assert "never use tables" in heard(house, plugin, "/sayonce proposals").text


def test_two_bots_undo_once_and_do_not_merge_different_corrections(house, plugin):
    for account, words in (("a", "pm, remember: cite sources"), ("b", "ops, remember: cite sources")):
        heard(house, plugin, words, accountId=account, **IN_A_GROUP)
    for account in "ab":
        heard(house, plugin, "/sayonce undo", accountId=account, **IN_A_GROUP)
    assert [rule.scope for rule in house.rules()] == [("pm",)]


@pytest.mark.parametrize(
    "where",
    [
        {"channel": "webchat", "sessionKey": "agent:ops:openai-user:customer7"},
        {
            "channel": "whatsapp",
            "senderId": "+1555",
            "origin": "+1555",
            "sessionKey": "agent:ops:whatsapp:direct:+1777",
        },
    ],
)
def test_a_customers_conversation_is_not_the_owners_own(plugin, where):
    window = PluginMessage.model_validate(plugin.said("hello", **where))
    assert (window.private, window.vouched) == (False, False)
