import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.discord.adapter import DiscordAdapter
from bots.discord.outbound import plain_body
from relay.base import Chat
from relay.chat.adapter import Misconfigured, Outgoing, TryAgain, Undeliverable
from relay.chat.reply import Button, Reply, Section
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.discord_wire import SUPPRESS_EMBEDS, rendered

GROUP = Chat("discord", LoopbackDiscord.group)
MARKUP = "# *a* __b__ `c` ||d|| \\ <@1001> <t:1> @everyone\n> [e *f*](https://x.test/a_b_c)\n - g\n7. h"


@pytest.fixture
async def server():
    async with LoopbackDiscord() as server:
        yield server


@pytest.fixture
async def adapter(server):
    adapter = DiscordAdapter(**server.credentials())
    yield adapter
    await adapter.close()


@pytest.mark.parametrize("reply", [Reply(MARKUP), Reply(title="*t*", sections=(Section("_h_", MARKUP),))])
async def test_markup_is_shown_as_typed_and_pings_nobody(server, adapter, reply):
    await adapter.send(Outgoing(GROUP, reply, "k", "message:5"))
    sent = await server.next_sent()
    assert sent.text.split() == reply.plain().split()
    assert not sent.pings
    assert sent.raw["message_reference"]["message_id"] == "5"
    assert ("embeds" in sent.raw) == reply.is_card
    assert (sent.raw.get("flags") == SUPPRESS_EMBEDS) != reply.is_card


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"\\*_~|`<>[]()#-. \n1a中", "https://", "<@1>"])).map("".join))
def test_any_text_survives_escaping_and_never_shrinks_as_it_grows(text):
    content = plain_body(Reply(text))["content"]
    assert rendered(content) == text
    assert len(plain_body(Reply(text[:-1]))["content"]) <= len(content)


@pytest.mark.parametrize(
    ("build", "most"),
    [
        (lambda n: Reply("中" * n), 2000),
        (lambda n: Reply("*" * n), 1000),
        (lambda n: Reply("😀" * n), 1000),
        (lambda n: Reply(title="t" * n), 256),
        (lambda n: Reply(sections=(Section("h", "x" * n),)), 4090),
        (lambda n: Reply(sections=(Section("h", ""),) * n), 585),
        (lambda n: Reply("x", buttons=tuple(Button("😀" * 90, f"/why R{i}") for i in range(n))), 25),
    ],
)
async def test_the_largest_reply_that_fits_is_accepted_in_its_own_form(server, adapter, build, most):
    assert adapter.fits(build(most))
    assert not adapter.fits(build(most + 1))
    await adapter.send(Outgoing(GROUP, build(most), "k"))
    assert ("embeds" in (await server.next_sent()).raw) == build(most).is_card


@pytest.mark.parametrize("fault", ["rate_limit", "server_error"])
async def test_a_retry_goes_on_from_the_plain_part_that_failed(server, adapter, fault):
    outgoing = Outgoing(GROUP, Reply(sections=(Section("a", "x" * 1500), Section("b", "y" * 1500))), "k")
    server.send_faults += ["bad_card", None, fault]
    with pytest.raises(TryAgain):
        await adapter.send(outgoing)
    await adapter.send(outgoing)
    assert [server.sent.get_nowait().text[0] for _ in range(server.sent.qsize())] == ["a", "b"]


async def test_a_stray_byte_from_a_note_does_not_stop_a_message(server, adapter):
    await adapter.send(Outgoing(GROUP, Reply("caf\udce9", "Notes"), "k"))
    assert (await server.next_sent()).text == "Notes\ncaf?"


async def test_two_buttons_with_one_command_do_not_cost_the_message(server, adapter):
    await adapter.send(Outgoing(GROUP, Reply("x", buttons=(Button("No", "/undo"), Button("Undo", "/undo"))), "k"))
    assert (await server.next_sent()).buttons == {"Undo": "/undo"}


async def test_threads_and_users_can_be_sent_to(server, adapter):
    await adapter.send(Outgoing(Chat("discord", server.group, server.thread), Reply("x"), "a"))
    await adapter.send(Outgoing(Chat.with_user("discord", server.owner), Reply("x"), "b"))
    assert (await server.next_sent()).topic == server.thread
    assert (await server.next_sent()).chat == server.private_chat(server.owner)


async def test_a_repeated_key_posts_once(server, adapter):
    for key in "aab":
        await adapter.send(Outgoing(GROUP, Reply("x"), key))
    assert server.sent.qsize() == 2


async def test_a_refused_card_and_reply_target_fall_back_to_a_plain_message(server, adapter):
    server.may_embed = server.may_read_history = False
    card = Reply("body", "Title", buttons=(Button("Undo", "/undo"),))
    await adapter.send(Outgoing(GROUP, card, "k", "message:5"))
    sent = await server.next_sent()
    assert (sent.raw["content"], sent.buttons) == ("Title\nbody", {"Undo": "/undo"})
    assert "message_reference" not in sent.raw


@pytest.mark.parametrize(
    ("fault", "raised", "says"),
    [
        ("server_error", TryAgain, "503"),
        ((502, 0), TryAgain, "502"),
        ((403, 0), TryAgain, "proxy"),
        ((401, 0), Misconfigured, "discord.token"),
        ("kicked", Undeliverable, "View Channel"),
        ((404, 10003), Undeliverable, "no such channel"),
        ((403, 50013), Undeliverable, "Send Messages"),
        ((403, 50007), Undeliverable, "direct messages"),
        ((400, 200000), Undeliverable, "AutoMod"),
        ((400, 50035), Undeliverable, "50035"),
    ],
)
async def test_a_failed_send_is_tried_once_and_says_why(server, adapter, fault, raised, says):
    server.send_faults.append(fault)
    with pytest.raises(raised, match=says):
        await adapter.send(Outgoing(GROUP, Reply("x"), "k"))
    assert server.sent.empty()


async def test_a_rate_limit_hands_its_wait_to_the_relay(server, adapter):
    server.send_faults.append("rate_limit")
    with pytest.raises(TryAgain) as caught:
        await adapter.send(Outgoing(GROUP, Reply("x"), "k"))
    assert caught.value.after == 0.2
    await adapter.send(Outgoing(GROUP, Reply("x"), "k"))
    assert server.sent.qsize() == 1


async def test_a_channel_name_in_place_of_an_id_is_undeliverable(adapter):
    with pytest.raises(Undeliverable, match="Check its id"):
        await adapter.send(Outgoing(Chat("discord", "#general"), Reply("x"), "k"))
