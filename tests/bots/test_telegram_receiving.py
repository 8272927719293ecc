import asyncio
import itertools
import json
from datetime import UTC, datetime

import pytest

from bots.telegram.adapter import TelegramAdapter
from relay.base import Chat, Text, UserError
from relay.chat.adapter import Misconfigured, Outgoing, TryAgain
from relay.chat.reply import Button, Reply
from tests.platforms.base import PATIENCE
from tests.platforms.inbox import RecordingInbox, listening, outage
from tests.platforms.telegram import BOT, OTHER_BOT, LoopbackTelegram, Refusal


@pytest.fixture
async def telegram():
    async with LoopbackTelegram() as server:
        yield server


@pytest.fixture
async def adapter(telegram):
    adapter = TelegramAdapter(**telegram.credentials())
    yield adapter
    await adapter.close()


@pytest.fixture
async def inbox(adapter):
    async with listening(adapter) as inbox:
        yield inbox


async def hear(telegram, inbox, *text, **fields):
    telegram.push(message=telegram.message(*text, **fields))
    return await inbox.next_message()


async def ending_of(inbox):
    await asyncio.wait([inbox.listener], timeout=PATIENCE)
    return inbox.listener.exception()


async def test_a_private_message_arrives_whole(telegram, inbox):
    message = await hear(telegram, inbox, "/remember one\n  two", message_id=9, date=1_800_000_000)
    assert (message.chat, message.id, message.text) == (
        Chat("telegram", "1001"),
        f"{BOT['id']}-9",
        "/remember one\n  two",
    )
    assert (message.sender_id, message.sender_name) == ("1001", "User 1001")
    assert message.sent_at == datetime.fromtimestamp(1_800_000_000, UTC)
    assert (message.private, message.addressed, message.forwarded, message.edited_at) == (True, True, False, None)


async def test_the_start_button_asks_for_help(telegram, inbox):
    assert (await hear(telegram, inbox, "/start")).text == "/help"


async def test_a_group_message_is_addressed_only_when_it_names_the_bot(telegram, inbox):
    for typed, expected in {
        "/rules": ("/rules", False, False),
        "/remember@SayOnce_Bot @kelly be brief": ("/remember @kelly be brief", True, False),
        "@sayonce_bot, remember: be brief": ("remember: be brief", True, False),
        "@sayonce_bot记住：简短": ("记住：简短", True, False),
        "@kelly ask @sayonce_bot first": ("@kelly ask @sayonce_bot first", True, False),
        "/remember @sayonce_bot be brief": ("/remember be brief", True, False),
        "记住：简短 @sayonce_bot": ("记住：简短", True, False),
        "/remember send costs only to @sayonce_bot": ("/remember send costs only to @sayonce_bot", True, False),
        "/remember @sayonce_bot must not join": ("/remember @sayonce_bot must not join", True, False),
        "/remember@sayonce_bot never ping @sayonce_bot": ("/remember never ping @sayonce_bot", True, False),
        "@sayonce_bot2 remember: hi": ("@sayonce_bot2 remember: hi", False, True),
        "see example.com/@sayonce_bot": ("see example.com/@sayonce_bot", False, False),
    }.items():
        message = await hear(telegram, inbox, typed, in_group=True)
        assert (message.text, message.addressed, message.for_someone_else) == expected
        assert not message.private


async def test_a_reply_carries_the_quoted_text_and_whom_it_is_for(telegram, inbox):
    colleague, owner = telegram.user(telegram.colleague), telegram.user()
    for author, expected in [(BOT, (1, 0)), (colleague, (0, 1)), (owner, (0, 0)), (OTHER_BOT, (0, 0))]:
        original = telegram.message("be brief", in_group=True) | {"from": author}
        message = await hear(telegram, inbox, "/remember", in_group=True, reply_to_message=original)
        assert (message.quoted, message.addressed, message.for_someone_else) == ("be brief", *expected)
    selection = {"text": "brief", "position": 3}
    assert (await hear(telegram, inbox, "/remember", reply_to_message=original, quote=selection)).quoted == "brief"
    selection["entities"] = [{"type": "strikethrough", "offset": 0, "length": 5}]
    assert (await hear(telegram, inbox, "/remember", reply_to_message=original, quote=selection)).quoted == "~~brief~~"


async def test_a_topic_is_kept_and_its_creation_is_not_a_quoted_message(telegram, inbox):
    creation = telegram.message(sender=telegram.colleague, forum_topic_created={"name": "ops", "icon_color": 1})
    thread = {"in_group": True, "message_thread_id": 7}
    message = await hear(telegram, inbox, "hi", is_topic_message=True, reply_to_message=creation, **thread)
    assert (message.chat.topic, message.for_someone_else) == ("7", False)
    assert (await hear(telegram, inbox, "a chain of replies", **thread)).chat.topic == ""


async def test_a_caption_is_read_with_its_hidden_links_and_mentions(telegram, inbox):
    entities = [
        {"type": "text_mention", "offset": 3, "length": 2, "user": telegram.user(telegram.colleague)},
        {"type": "text_link", "offset": 11, "length": 4, "url": "https://example.com/"},
    ]
    message = await hear(telegram, inbox, caption="😀 小创 read this now", caption_entities=entities)
    assert message.text == "😀 @小创 read this (https://example.com/) now"


async def test_a_reply_to_rich_blocks_carries_their_words(telegram, inbox):
    item = {"label": "1.", "blocks": [{"type": "paragraph", "text": "in USD"}]}
    blocks = [
        {"type": "paragraph", "text": ["Quote ", {"type": "bold", "text": "prices"}]},
        {"type": "list", "items": [item]},
    ]
    original = telegram.message(rich_message={"blocks": blocks}) | {"from": OTHER_BOT}
    assert (await hear(telegram, inbox, "/remember", reply_to_message=original)).quoted == "Quote prices\n1. in USD"


async def test_a_forward_is_marked_and_an_edit_keeps_its_id(telegram, inbox):
    message_id = await telegram.say("/forget R1", forwarded=True)
    assert (await inbox.next_message()).forwarded
    telegram.push(edited_message=telegram.message("fixed", message_id=int(message_id), edit_date=1_800_000_000))
    edit = await inbox.next_message()
    assert (edit.id, edit.text, edit.edited_at.timestamp()) == (f"{BOT['id']}-{message_id}", "fixed", 1_800_000_000)


async def test_what_is_not_ours_or_not_readable_blocks_nothing_behind_it(telegram, inbox, caplog):
    for message in [
        telegram.message("/remember@agent_bot hi", in_group=True),
        telegram.message("from a bot") | {"from": OTHER_BOT},
        telegram.message("for a channel", sender_chat={"id": -5, "type": "channel"}),
        *(telegram.message("anonymous", sender=shared) for shared in ("1087968824", "136817688", "777000")),
        telegram.message(dice={"emoji": "🎲", "value": 3}, in_group=True),
        {"text": "no id, date or chat"},
    ]:
        telegram.push(message=message)
    assert (await hear(telegram, inbox, "mine")).text == "mine"
    await telegram.until_confirmed()
    assert caplog.text.count("could not be read") == 1


async def test_a_message_is_confirmed_only_once_it_is_stored(telegram, adapter, inbox):
    inbox.failures.append(outage())
    await telegram.say("keep me")
    assert isinstance(await ending_of(inbox), TryAgain)
    assert "The disk is full." in str(await ending_of(inbox))
    assert len(telegram.unconfirmed) == 1
    async with listening(adapter) as again:
        assert (await again.next_message()).text == "keep me"
        await telegram.until_confirmed()


@pytest.mark.parametrize(
    "fault", [KeyError("sales"), OSError("unreadable"), UserError(Text.verbatim("No such agent."))]
)
async def test_a_message_that_fails_for_any_reason_but_an_outage_blocks_nothing(telegram, inbox, caplog, fault):
    inbox.failures.append(fault)
    await telegram.say("sales, lunch is here")
    assert (await hear(telegram, inbox, "the next one")).text == "the next one"
    await telegram.until_confirmed()
    assert not inbox.listener.done()
    assert [record.exc_info[1] for record in caplog.records if record.exc_info] == [fault]


async def test_update_ids_that_restart_lower_are_still_heard(telegram, adapter, monkeypatch):
    monkeypatch.setattr("bots.telegram.adapter._POLL_SECONDS", 0)
    async with listening(adapter) as inbox, asyncio.timeout(PATIENCE):
        await hear(telegram, inbox, "before")
        await telegram.until_confirmed()
        polls = len(telegram.calls)
        while len(telegram.calls) == polls:
            await asyncio.sleep(0.005)
        telegram.update_ids = itertools.count(3)
        assert (await hear(telegram, inbox, "a week later")).text == "a week later"


async def test_each_press_is_a_message_even_after_a_restart(telegram, adapter):
    topic = Chat("telegram", telegram.group, "7")
    await adapter.send(Outgoing(topic, Reply("Done", buttons=(Button("Undo", "/forget R1"),)), "key"))
    await adapter.close()
    sent = await telegram.next_sent()
    telegram.faults["answerCallbackQuery"] = [Refusal(400, "Bad Request: query is too old")]
    async with listening(TelegramAdapter(**telegram.credentials())) as inbox:
        await telegram.press(sent, "Undo", sender=telegram.colleague)
        await telegram.press(sent, "Undo", sender=telegram.colleague)
        first, second = await inbox.next_message(), await inbox.next_message()
        await telegram.until_confirmed()
    assert (first.chat, first.text, first.sender_id) == (topic, "/forget R1", telegram.colleague)
    assert first.addressed and not first.private and first.id != second.id
    assert len(telegram.forms("answerCallbackQuery")) == 2


async def test_a_press_that_was_not_stored_is_not_answered(telegram, inbox):
    inbox.failures.append(outage())
    telegram.push(callback_query={"id": "1", "from": telegram.user(), "chat_instance": "1", "data": "/undo"})
    assert isinstance(await ending_of(inbox), TryAgain)
    assert not telegram.forms("answerCallbackQuery")


async def test_becoming_a_supergroup_is_reported(telegram, inbox):
    telegram.push(message=telegram.message(chat={"id": -42, "type": "group"}, migrate_to_chat_id=-10042))
    await telegram.until_confirmed()
    assert inbox.moves == [(Chat("telegram", "-42"), "-10042")]


async def test_a_dropped_connection_is_reported_and_loses_nothing(telegram, adapter, inbox):
    await telegram.until_listening()
    await telegram.drop_connection()
    assert isinstance(await ending_of(inbox), TryAgain)
    assert not inbox.up.is_set()
    await telegram.say("while away")
    async with listening(adapter) as again:
        assert (await again.next_message()).text == "while away"
    assert len(telegram.forms("setMyCommands")) == 1


async def test_a_second_poller_is_a_setup_error(telegram, inbox):
    await telegram.until_listening()
    async with listening(TelegramAdapter(**telegram.credentials())):
        ending = await ending_of(inbox)
    assert isinstance(ending, Misconfigured) and "Another program" in str(ending)


async def test_a_webhook_is_a_setup_error_and_is_left_in_place(telegram, adapter):
    telegram.faults["getUpdates"] = [Refusal(409, "Conflict: can't use getUpdates method while webhook is active")]
    inbox = RecordingInbox()
    with pytest.raises(Misconfigured, match="webhook"):
        await adapter.listen(inbox)
    assert not inbox.up.is_set() and not telegram.forms("deleteWebhook")


async def test_listening_sets_the_menu_and_names_the_updates_it_wants(telegram, inbox):
    assert telegram.commands == [
        {"command": "remember", "description": "TEXT · Give every agent a rule"},
        {"command": "status", "description": "What is working"},
    ]
    await telegram.until_listening()
    for poll in telegram.forms("getUpdates"):
        assert json.loads(poll["allowed_updates"]) == ["message", "edited_message", "callback_query"]
    assert inbox.caveat is None


async def test_privacy_mode_and_a_refused_menu_do_not_stop_listening(telegram, adapter):
    telegram.privacy_mode = True
    telegram.faults["setMyCommands"] = [Refusal(500, "Internal Server Error")]
    async with listening(adapter) as inbox:
        assert "/setprivacy" in inbox.caveat.en
        assert (await hear(telegram, inbox, "hi")).text == "hi"


async def test_a_new_bots_first_message_is_not_taken_for_the_old_bots(house, monkeypatch):
    for number, rule in enumerate(("be brief", "no emoji"), 1):
        monkeypatch.setitem(BOT, "id", BOT["id"] + number)
        async with LoopbackTelegram() as telegram:
            house.connect(telegram)
            async with house.serving(telegram):
                assert (await telegram.ask(f"/remember {rule}")).text.startswith(f"✓ R{number} is with all 7")
