import asyncio

import pytest

from sayonce.doctor import platforms
from tests.household import eventually
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import LoopbackTelegram, Refusal
from tests.platforms.webhooks import LoopbackWeCom

pytestmark = pytest.mark.slow

each_platform = pytest.mark.parametrize("server", [LoopbackTelegram, LoopbackDiscord, LoopbackFeishu], indirect=True)


def on(kind):
    return pytest.mark.parametrize("server", [kind], indirect=True)


@pytest.fixture
async def server(request, house, clinic):
    async with request.param() as server:
        house.connect(server, briefing={"to": [f"{server.name}:{server.group}"]})
        yield server


@pytest.fixture
def examine(clinic):
    return lambda: asyncio.to_thread(clinic.examine)


@each_platform
async def test_a_sound_bot_passes_without_a_post_or_a_connection(house, server, examine):
    chats = (server.group, server.private_chat(server.owner), f"@{server.owner}")
    house.connect(server, briefing={"to": [f"{server.name}:{chat}" for chat in chats]})
    assert (await examine()).found == []
    assert server.sent.empty()
    match server.name:
        case "telegram":
            assert {method for method, _ in server.calls} == {"getMe", "getWebhookInfo", "getChat", "getChatMember"}
        case "discord":
            assert (server.gateway.identifies, server.commands) == (0, [])
        case "feishu":
            assert not server.pinged.is_set()


@each_platform
async def test_a_running_relay_goes_on_hearing(house, server, examine):
    async with house.serving(server):
        assert "R1" in (await server.ask("/remember be brief")).text
        assert (await examine()).found == []
        assert "✓ private chat, group" in (await server.ask("/why R1")).text


@each_platform
async def test_rejected_credentials_are_broken_and_not_printed(house, server, examine):
    wrong = server.credentials(valid=False)
    house.configure(**{"telegram": {}, server.name: wrong})
    report = await examine()
    assert (report.ok, report.found) == (False, [("platform", server.name)])
    assert wrong.get("token", wrong.get("app_secret")) not in report.text


@each_platform
async def test_a_briefing_target_that_does_not_exist_is_broken(house, server, examine):
    house.connect(server, briefing={"to": [f"{server.name}:{server.group}", f"{server.name}:404"]})
    report = await examine()
    assert (report.ok, report.found) == (False, [("target", f"{server.name}:404")])


@each_platform
@pytest.mark.parametrize("written", ["plainly", "in an account", "as a variable", "as a reference", "switched off"])
async def test_a_bot_shared_with_openclaw_is_broken_and_not_printed(house, clinic, server, examine, written):
    key = {"telegram": "botToken", "discord": "token", "feishu": "appId"}[server.name]
    credential = server.credentials()["app_id" if key == "appId" else "token"]
    (house.openclaw / ".env").write_text(f"THEIRS={credential}\n")
    channel = {
        "plainly": {key: credential},
        "in an account": {key: "9:another", "accounts": {"work": {key: credential}}},
        "as a variable": {key: "${THEIRS}"},
        "as a reference": {key: {"source": "env", "id": "THEIRS"}},
        "switched off": {key: "9:another", "accounts": {"work": {key: credential, "enabled": False}}},
    }
    clinic.set(f"channels.{server.name}", channel[written])
    report = await examine()
    assert report.found == ([] if written == "switched off" else [("shared_bot", server.name)])
    assert credential not in report.text


@on(LoopbackTelegram)
async def test_openclaws_token_file_and_fallback_variable_count_too(house, clinic, server, examine):
    token = server.credentials()["token"]
    (house.root / "token").write_text(f"{token}\n")
    (house.openclaw / ".env").write_text(f"TELEGRAM_BOT_TOKEN={token}\n")
    assert (await examine()).ok
    for channel in ({"tokenFile": "~/token"}, {}):
        clinic.set("channels.telegram", channel)
        assert (await examine()).found == [("shared_bot", "telegram")]


@on(LoopbackTelegram)
async def test_privacy_mode_is_advice_and_a_webhook_is_broken(server, examine):
    server.privacy_mode = True
    report = await examine()
    assert (report.ok, report.found) == (True, [("privacy_mode", "telegram")])
    server.webhook_url = "http://127.0.0.1/theirs"
    assert (await examine()).found[0] == ("webhook", "telegram")


@on(LoopbackTelegram)
@pytest.mark.parametrize("place", [{"status": "left"}, {"status": "restricted", "is_member": True}])
async def test_a_telegram_group_where_the_bot_may_not_post_is_broken(server, examine, place):
    server.memberships[server.group] = place
    assert (await examine()).found == [("target", f"telegram:{server.group}")]


@on(LoopbackTelegram)
async def test_what_only_the_running_relay_sees_is_passed_on(house, server, examine):
    server.faults["getUpdates"] = [Refusal(409, "Conflict: terminated by other getUpdates request")]
    async with house.serving():
        await eventually(lambda: "Another program" in house.status())
        assert (await examine()).found == [("disconnected", "telegram")]


@on(LoopbackDiscord)
async def test_a_missing_intent_is_advice_and_diverted_interactions_are_broken(server, examine):
    server.gateway.allows_message_content = False
    report = await examine()
    assert (report.ok, report.found) == (True, [("intent", "discord")])
    server.interactions_endpoint_url = "http://127.0.0.1/theirs"
    assert (await examine()).found[0] == ("interactions", "discord")


@on(LoopbackFeishu)
@pytest.mark.parametrize(("scope", "ok"), [("im:message.group_msg", True), ("im:message:send_as_bot", False)])
async def test_a_missing_scope_is_named(server, examine, scope, ok):
    server.scopes.remove(scope)
    report = await examine()
    assert (report.ok, report.found) == (ok, [("scope", "feishu")])
    assert scope in report.text


@on(LoopbackFeishu)
async def test_a_wider_scope_does_as_well_but_a_group_without_the_bot_does_not(server, examine):
    server.scopes = server.scopes - {"im:message:send_as_bot", "im:message:readonly"} | {"im:message"}
    server.in_group = False
    assert (await examine()).found == [("target", f"feishu:{server.group}")]


@on(LoopbackFeishu)
async def test_a_platform_that_hangs_is_given_up_on(server, examine, monkeypatch):
    monkeypatch.setattr(platforms, "CHECK_TIMEOUT_SECONDS", 0.3)
    server.in_group = False
    server.lookups_open.clear()
    assert "no answer in time" in (await examine()).text
    server.lookups_open.set()


async def test_a_target_on_a_platform_without_a_bot_is_broken(house, examine):
    house.configure(telegram={}, briefing={"to": ["discord:42"]})
    report = await examine()
    assert (report.ok, report.found) == (False, [("platform", "discord", "discord:42")])


async def test_a_target_among_openclaws_channels_needs_no_bot(house, examine):
    house.configure(telegram={}, briefing={"to": ["openclaw:slack:C1"]})
    assert (await examine()).found == []


async def test_a_webhook_is_judged_by_its_last_post(house, examine):
    async with LoopbackWeCom() as wecom:
        house.configure(telegram={}, briefing={"targets": {"team": {"webhook": wecom.hook_url}}})
        wecom.send_faults.append("kicked")
        assert (await examine()).ok
        await asyncio.to_thread(house.run, "brief", "--send")
        assert (await examine()).found == [("target", "wecom:team")]
        await asyncio.to_thread(house.run, "brief", "--send")
        assert (await examine()).ok
