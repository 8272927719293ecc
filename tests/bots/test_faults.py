"""Faults of the platforms and of the link to them, met by the whole running relay."""

import pytest

from tests.household import AGENTS, eventually
from tests.platforms.base import LOST_ANSWERS
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import FAULTS, LoopbackTelegram, Refusal

pytestmark = pytest.mark.slow


def only(kind):
    return pytest.mark.parametrize("server", [kind], indirect=True, ids=[kind.name])


@pytest.fixture(params=[LoopbackFeishu, LoopbackTelegram, LoopbackDiscord], ids=lambda server: server.name)
async def server(request, house, monkeypatch):
    monkeypatch.setattr("relay.server.connections._FIRST_WAIT_SECONDS", 0.05)
    monkeypatch.setattr("relay.server.connections._MISCONFIGURED_WAIT_SECONDS", 0.05)
    async with request.param() as platform:
        house.connect(platform)
        yield platform


@pytest.fixture
async def chat(house, server):
    async with house.serving(server):
        yield server


@pytest.fixture
def short_time_outs(monkeypatch):
    for name, seconds in {
        "bots.telegram.adapter._POLL_SECONDS": 1,
        "bots.telegram.adapter._TIMEOUT_SECONDS": 0.5,
        "bots.feishu.sdk.HTTP_TIMEOUT_SECONDS": 0.5,
        "bots.feishu.sdk.IDLE_SECONDS": 0.6,
        "bots.discord.rest.TIMEOUT_SECONDS": 0.5,
    }.items():
        monkeypatch.setattr(name, seconds)


def counts(house):
    return {rule.text: rule.count for rule in house.rules()}


async def until_sent(house, chat):
    """The texts of all that the relay had to say."""
    await eventually(lambda: not house.run_json("status")["outbox"]["waiting"])
    return [chat.sent.get_nowait().text for _ in range(chat.sent.qsize())]


async def test_a_rate_limit_is_sat_out_for_as_long_as_the_platform_asks(chat, caplog):
    faults = ["rate_limit", (429, "cloudflare") if chat.name == "discord" else "rate_limit"]
    chat.send_faults += faults
    assert "R1 is with" in (await chat.ask("/remember be brief")).text
    assert caplog.text.count("again in 0.2 s") == len(faults)


@pytest.mark.parametrize("fault", LOST_ANSWERS)
async def test_a_lost_answer_doubles_the_receipt_only_on_telegram_and_never_the_rule(
    short_time_outs, house, chat, fault
):
    chat.send_faults.append(fault)
    receipt = await chat.ask("/remember be brief")
    assert await until_sent(house, chat) == ([receipt.text] if chat.name == "telegram" else [])
    assert counts(house) == {"be brief": 1}


async def test_what_is_said_into_a_silent_socket_is_taken_once_and_in_order(
    short_time_outs, house, server, monkeypatch
):
    monkeypatch.setattr("bots.discord.gateway.IDLE_SECONDS", 1)
    async with house.serving(server):
        await server.ask("/remember first")
        await server.fall_silent()
        await (server.say_unheard if server.name == "feishu" else server.say)("/remember second")
        await server.until_listening()
        await server.say("/remember third")
        await eventually(lambda: len(house.rules()) == 3)
    assert list(counts(house).items()) == [("first", 1), ("second", 1), ("third", 1)]


@pytest.mark.parametrize(("fault", "words"), [("down", "Cannot reach"), ("revoked", "token|app_secret")])
async def test_an_outage_or_a_withdrawn_token_is_named_and_loses_nothing(house, chat, fault, words):
    await chat.ask("/remember first")
    setattr(chat, fault, True)
    await (chat.gateway.close(4004) if chat.name == "discord" else chat.drop_connection())
    await chat.say_unheard("/remember second")
    await eventually(lambda: any(word in house.status() for word in words.split("|")))
    setattr(chat, fault, False)
    while "R2 is with" not in (await chat.next_sent()).text:
        pass
    assert counts(house) == {"first": 1, "second": 1}


async def test_a_redelivery_after_a_restart_or_a_month_does_not_revive_a_forgotten_rule(house, server):
    house.connect(server, briefing={"to": []})
    async with house.serving(server):
        late = await server.say("/remember be brief")
        await server.say("/forget R1")
        await server.say("/remember be kind")
        await eventually(lambda: house.texts() == ["be kind"])
    for days in (0, 31):
        house.wait(days=days)
        house.restart()
        house.app.bus.run_periodic_tasks()
        async with house.serving(server):
            await server.redeliver(late)
            await server.say(words := f"/remember day {days}")
            await eventually(lambda: words.removeprefix("/remember ") in house.texts())
    assert counts(house) == {"be kind": 1, "day 0": 1, "day 31": 1}


async def test_a_rule_outlives_the_bots_removal_from_the_group(house, chat):
    chat.send_faults.append("kicked")
    await chat.say("/remember be brief", in_group=True, mention=True)
    group = 'the Discord group "team"' if chat.name == "discord" else f"{chat.name}:{chat.group}"
    await eventually(lambda: f"Gave up on {group}" in house.status())
    assert house.holders("be brief", "AGENTS.md") == list(AGENTS)
    assert "R1 be brief" in (await chat.ask("/rules")).text


@only(LoopbackTelegram)
@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (Refusal(409, "Conflict: terminated by other getUpdates request"), "Another program is receiving"),
        (Refusal(409, "Conflict: can't use getUpdates method while webhook is active"), "another program's webhook"),
        (FAULTS["rate_limit"], "slow down"),
    ],
    ids=["second poller", "webhook", "429"],
)
async def test_a_refused_poll_is_named_and_the_unconfirmed_message_counts_once(house, chat, refusal, words):
    chat.faults["getUpdates"] = [refusal] * 1000  # From the poll that would confirm the message.
    assert "R1 is with" in (await chat.ask("/remember first")).text
    await eventually(lambda: words in house.status())
    chat.faults.clear()
    assert "R2 is with" in (await chat.ask("/remember second")).text
    assert counts(house) == {"first": 1, "second": 1}


@only(LoopbackTelegram)
async def test_a_receipt_and_the_briefing_follow_a_group_to_its_new_id(house, chat):
    await chat.ask("/brief here", in_group=True)
    chat.migrated[chat.group] = "-1009"
    assert (await chat.ask("/remember be brief", in_group=True)).chat == "-1009"
    assert house.run_json("status")["briefing"]["to"] == ["telegram:-1009"]


@only(LoopbackFeishu)
async def test_feishus_expired_token_is_renewed_for_a_quote_and_for_a_send(house, chat):
    await chat.ask("/rules")
    for how in ({"text": "/remember", "quoting": "first"}, {"text": "/remember second"}):
        chat.tokens.clear()
        assert "is with all 7" in (await chat.ask(**how)).text
    assert house.texts() == ["first", "second"]


@only(LoopbackFeishu)
async def test_with_feishus_quota_spent_a_rule_is_written_and_its_receipt_waits(house, chat):
    chat.quota_spent = True
    assert await chat.ack(await chat.say("/remember be brief")) == 200
    await eventually(lambda: "quota" in house.status())
    assert house.holders("be brief", "AGENTS.md") == list(AGENTS)
    chat.quota_spent = False
    assert "R1 is with" in (await chat.next_sent()).text


@only(LoopbackFeishu)
async def test_a_reconnect_that_would_leave_feishus_own_client_deaf_is_tried_again(house, chat):
    await chat.ask("/remember first")
    chat.discovery_code = 1000040345
    await chat.drop_connection()
    await chat.say_unheard("/remember second")
    await eventually(lambda: "1000040345" in house.status())
    chat.discovery_code = 0
    assert "R2 is with" in (await chat.next_sent()).text


@only(LoopbackDiscord)
async def test_each_slash_command_in_a_burst_has_its_placeholder_answered(house, chat):
    chat.send_faults.append("rate_limit")
    commands = [await chat.slash("remember", words) for words in ("one", "two", "three", "four", "five")]
    await eventually(lambda: len(house.rules()) == len(commands))
    await until_sent(house, chat)
    assert [command.thinking for command in commands] == [False] * len(commands)


@only(LoopbackDiscord)
async def test_a_message_heard_before_its_thread_was_known_is_not_obeyed_again(house, server):
    def in_thread(text):
        return server.emit("MESSAGE_CREATE", server.message(text, server.owner, server.thread))

    server.thread_archived = True
    async with house.serving(server):
        await in_thread("/remember be brief")
        early = await in_thread("/forget R1")
        await eventually(lambda: server.sent.qsize() == 2)
        await in_thread("/undo")
        await eventually(lambda: house.texts() == ["be brief"])
    server.thread_archived = False
    async with house.serving(server):
        await server.redeliver(early)
        await in_thread("/remember be kind")
        await eventually(lambda: "be kind" in house.texts())
    assert house.texts() == ["be brief", "be kind"]
