import asyncio
import logging
from dataclasses import replace

import pytest

from bots.discord.adapter import DiscordAdapter
from relay.base import Chat, Text, UserError
from relay.chat.adapter import Outgoing, TryAgain
from relay.chat.reply import Button, Reply
from relay.messaging.deduplication import key_of
from tests.platforms.base import PATIENCE
from tests.platforms.discord import TOKEN, LoopbackDiscord
from tests.platforms.inbox import listening


@pytest.fixture
async def server():
    async with LoopbackDiscord() as server:
        yield server


@pytest.fixture
def adapter(server):
    return DiscordAdapter(**server.credentials())


@pytest.fixture
async def inbox(adapter):
    async with listening(adapter) as inbox:
        yield inbox


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


async def hear(server, inbox, content, channel=LoopbackDiscord.group, **fields):
    await server.emit("MESSAGE_CREATE", server.message(content, server.owner, channel, **fields))
    return await inbox.next_message()


def answer_to(message):
    return Outgoing(message.chat, Reply("done"), "k", message.reply_handle)


async def test_a_direct_message_is_private_and_a_forward_is_marked(server, inbox):
    message_id = await server.say("记住：用美元", forwarded=True)
    message = await inbox.next_message()
    assert (message.id, message.text, message.sender_name) == (message_id, "记住：用美元", "owner")
    assert (message.private, message.addressed, message.forwarded, message.quoted) == (True, True, True, "")


@pytest.mark.parametrize(
    ("content", "text", "addressed", "for_someone_else"),
    [
        ("/rules", "/rules", False, False),
        ("<@2001> ask <@1002> in <#3001> <:ok:7>", "ask @colleague in #team :ok:", True, False),
        ("<@&2003> /rules", "/rules", True, False),
        ("<@1002> remember: lunch", "@colleague remember: lunch", False, True),
    ],
)
async def test_mentions_decide_who_a_message_is_for(server, inbox, content, text, addressed, for_someone_else):
    message = await hear(server, inbox, content)
    assert (message.text, message.addressed, message.for_someone_else) == (text, addressed, for_someone_else)
    assert not message.private


@pytest.mark.parametrize(
    ("author", "addressed", "for_someone_else"),
    [("2001", True, False), ("1002", False, True), ("1001", False, False), ("2002", False, False)],
)
async def test_a_reply_quotes_its_target_and_is_for_its_author(server, inbox, author, addressed, for_someone_else):
    embeds = [{"type": "rich", "title": "card"}, {"type": "link", "title": "preview"}]
    target = server.message("earlier", author, server.group, embeds=embeds)
    message = await hear(server, inbox, "yes", **server.reply_to(target))
    assert message.quoted == "earlier\ncard"
    assert (message.addressed, message.for_someone_else) == (addressed, for_someone_else)


async def test_a_thread_is_a_topic_of_its_channel(server, inbox):
    typed = await hear(server, inbox, "x", server.thread)
    await server.slash("status", channel=server.thread)
    assert typed.chat == (await inbox.next_message()).chat == Chat("discord", server.group, server.thread)


async def test_a_thread_alone_is_in_the_stored_key(server, inbox):
    typed = await hear(server, inbox, "x", server.thread)
    await server.slash("status", channel=server.thread)
    for message in (typed, await inbox.next_message()):
        assert key_of(message) == f"discord:{server.thread}:{message.id}"


async def test_a_server_that_is_not_cached_is_not_mistaken_for_a_private_chat(server, inbox):
    assert not (await hear(server, inbox, "x", "77", guild_id="78")).private


async def test_an_edit_keeps_its_id_and_a_link_preview_is_no_edit(server, inbox):
    original = server.message("before", server.owner, server.group)
    await server.emit("MESSAGE_UPDATE", original)
    await server.emit("MESSAGE_UPDATE", original | {"content": "after", "edited_timestamp": "2026-04-07T08:00:00Z"})
    message = await inbox.next_message()
    assert (message.id, message.text, message.edited_at.hour) == (original["id"], "after", 8)


async def test_bots_notices_and_broken_events_are_skipped(server, inbox, caplog):
    await server.say("ours", sender=server.bot, in_group=True)
    await server.say("theirs", sender=server.other_bot, in_group=True)
    await server.say(f"<@{server.other_bot}> /status", in_group=True)
    await server.emit("MESSAGE_CREATE", server.message("hook", server.owner, server.group, webhook_id="5"))
    await server.emit("MESSAGE_CREATE", server.message("new thread", server.owner, server.group, type=18))
    await server.emit("MESSAGE_CREATE", {"id": "1"})
    await server.emit("INTERACTION_CREATE", {"id": "2"})
    assert (await hear(server, inbox, "good")).text == "good"
    assert caplog.text.count("cannot be parsed") == 2


async def test_the_menu_becomes_native_commands(server, inbox):
    remember, status, remember_this = server.commands
    assert [(option["name"], option["type"], option["required"]) for option in remember["options"]] == [
        ("text", 3, False)
    ]
    assert (status["name"], status["options"]) == ("status", [])
    assert (remember_this["name"], remember_this["type"]) == ("Remember this", 3)


async def test_a_slash_command_is_deferred_then_committed_then_followed_up(server, adapter, inbox):
    interaction = await server.slash("remember", "no emoji")
    message = await inbox.next_message()
    assert interaction.thinking
    assert (message.text, message.private, message.addressed) == ("/remember no emoji", True, True)
    await adapter.send(answer_to(message))
    assert (await server.next_sent()).text == "done"
    assert not interaction.thinking


async def test_a_message_does_not_overtake_the_command_before_it(server, inbox):
    await server.slash("remember", "x")
    await server.say("/undo")
    assert [(await inbox.next_message()).text for _ in range(2)] == ["/remember x", "/undo"]


async def test_remember_this_arrives_as_remember_with_a_quotation(server, inbox):
    await server.remember_this(server.message("ask <@1002> first", server.other_bot, server.group))
    message = await inbox.next_message()
    assert (message.text, message.quoted, message.sender_id) == ("/remember", "ask @colleague first", server.owner)
    assert not message.private


@pytest.mark.parametrize("deferred", [True, False])
async def test_an_expired_interaction_is_answered_in_the_channel(server, adapter, inbox, deferred):
    interaction = await server.slash("status", channel=server.group)
    interaction.expired = not deferred
    message = await inbox.next_message()
    interaction.expired = True
    await adapter.send(answer_to(message))
    sent = await server.next_sent()
    assert (sent.chat, sent.raw["nonce"], interaction.acknowledged) == (server.group, "k", deferred)


async def test_only_an_unanswered_command_has_its_placeholder_removed(server, adapter, inbox):
    answered = await server.slash("status")
    reply = Reply("done", buttons=(Button("Undo", "/undo"),))
    await adapter.send(replace(answer_to(await inbox.next_message()), reply=reply))
    inbox.will_reply = False
    await server.redeliver(answered.payload["id"])
    pressed = await server.press(await server.next_sent(), "Undo")
    ignored = await server.slash("status")
    await until(lambda: ignored.deletions)
    assert (answered.deletions, pressed.deletions) == (0, 0)
    assert pressed.acknowledged and not pressed.thinking


async def test_each_press_on_a_button_from_before_a_restart_is_a_message(server, inbox):
    earlier = DiscordAdapter(**server.credentials())
    await earlier.send(Outgoing(Chat("discord", server.group), Reply("x", buttons=(Button("Undo", "/undo"),)), "k"))
    await earlier.close()
    sent = await server.next_sent()
    for _ in range(2):
        await server.press(sent, "Undo", sender=server.colleague)
    first, second = await inbox.next_message(), await inbox.next_message()
    assert (first.text, first.sender_id, first.addressed) == ("/undo", server.colleague, True)
    assert first.id != second.id


async def test_a_commit_is_retried_in_order_until_an_outage_ends(server, inbox):
    inbox.failures += [UserError(Text.verbatim("disk full"))] * 2
    await server.slash("undo")
    await server.say("second")
    assert [(await inbox.next_message()).text for _ in range(2)] == ["/undo", "second"]


async def test_the_sender_is_told_when_a_message_cannot_be_stored(server, inbox):
    inbox.failures.append(ValueError())
    interaction = await server.slash("remember", "x")
    assert "could not store" in (await server.next_sent()).text
    assert not interaction.thinking


async def test_no_token_reaches_the_log_or_an_error(server, adapter, caplog):
    caplog.set_level(logging.DEBUG)
    async with listening(adapter) as inbox:
        await server.slash("status")
        server.send_faults.append("rate_limit")
        with pytest.raises(TryAgain) as caught:
            await adapter.send(answer_to(await inbox.next_message()))
    ours = [record.getMessage() for record in caplog.records if record.name != "aiohttp.access"]
    assert ours
    assert not [line for line in (*ours, str(caught.value)) if TOKEN in line or "interaction-secret" in line]
