import asyncio
import json
from datetime import UTC, datetime

import pytest

from bots.feishu import inbound
from bots.feishu.adapter import FeishuAdapter
from relay.base import Chat
from relay.chat.adapter import Outgoing
from relay.chat.message import Message
from relay.chat.reply import Button, Reply
from relay.messaging.chat_names import format_chat
from tests.platforms.base import PATIENCE
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.inbox import listening, outage

UNDO = Reply("Saved.", buttons=(Button("Undo", "/undo"),))


@pytest.fixture
async def feishu():
    async with LoopbackFeishu() as server:
        yield server


@pytest.fixture
def adapter(feishu):
    return FeishuAdapter(**feishu.credentials())


@pytest.fixture
async def inbox(feishu, adapter):
    async with listening(adapter) as inbox:
        feishu.calls.clear()
        yield inbox


async def test_a_private_message_arrives_whole_and_costs_no_quota(feishu, inbox):
    sent = await feishu.deliver("text", {"text": "记住：报价用美元\n第二行"}, create_time="1775520000500", parts=3)
    assert await inbox.next_message() == Message(
        chat=Chat("feishu", feishu.private_chat(feishu.owner)),
        id=sent,
        sender_id=feishu.owner,
        sender_name="",
        text="记住：报价用美元\n第二行",
        sent_at=datetime(2026, 4, 7, 0, 0, 0, 500_000, UTC),
        private=True,
        addressed=True,
        reply_handle=sent,
    )
    assert await feishu.ack(sent) == 200
    assert feishu.calls == []


async def test_a_failed_commit_is_not_acknowledged_and_comes_again_with_the_same_id(feishu, inbox):
    inbox.failures.append(outage())
    sent = await feishu.say("/remember be brief")
    assert await feishu.ack(sent) == 500
    await feishu.redeliver(sent)
    assert await feishu.ack(sent) == 200
    assert inbox.messages.get_nowait().id == sent


async def test_an_event_that_fails_for_any_reason_but_an_outage_is_not_asked_for_again(feishu, inbox, caplog):
    inbox.failures.append(fault := KeyError("sales"))
    assert await feishu.ack(await feishu.say("sales, lunch is here")) == 200
    await feishu.say("the next one")
    assert (await inbox.next_message()).text == "the next one"
    assert [record.exc_info[1] for record in caplog.records if record.exc_info] == [fault]


async def test_what_is_unreadable_or_not_a_persons_words_is_acknowledged_and_skipped(feishu, inbox):
    await feishu.push_bytes(b"not a frame")
    skipped = [
        await feishu.deliver("text", "{not json", in_group=True),
        await feishu.deliver("image", {"image_key": "img"}, in_group=True),
        await feishu.say("/remember from a bot", sender="cli_other_bot"),
        await feishu.say("/status@otherbot", in_group=True),
        await feishu.deliver("text", {"text": "@_user_1 /status"}, in_group=True, mentions={"ou_other": "Other"}),
    ]
    other_event = await feishu.push("im.message.message_read_v1", {})
    await feishu.say("next")
    assert (await inbox.next_message()).text == "next"
    assert {await other_event, *[await feishu.ack(each) for each in skipped]} == {200}


@pytest.mark.parametrize(
    ("typed", "mentions", "text", "addressed", "for_someone_else"),
    [
        ("/status", [], "/status", False, False),
        ("/status@SayOnce", [], "/status", True, False),
        ("@_user_1 /remember @_user_2 be brief", ["bot", "ops"], "/remember @ops be brief", True, False),
        ("/remember@_user_1 be brief", ["bot"], "/remember be brief", True, False),
        ("@_user_1 记住：早点", ["ops"], "@ops 记住：早点", False, True),
        ("@_all see [a.example](http://a.example)", [], "@all see a.example", False, False),
        ("@_user_10 hi", [*"abcdefghi", "tenth"], "@tenth hi", False, True),
    ],
)
async def test_mentions_in_a_group_decide_who_is_addressed(
    feishu, inbox, typed, mentions, text, addressed, for_someone_else
):
    await feishu.deliver("text", {"text": typed}, in_group=True, mentions={f"ou_{name}": name for name in mentions})
    message = await inbox.next_message()
    assert (message.text, message.addressed, message.for_someone_else) == (text, addressed, for_someone_else)
    assert not message.private


@pytest.mark.parametrize("in_locale", [False, True])
async def test_rich_text_is_flattened(feishu, inbox, in_locale):
    lines = [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " 记住：", "style": ["bold"]}],
        [{"tag": "img", "image_key": "img"}, {"tag": "a", "text": "guide", "href": "https://a.example"}],
        [{"tag": "code_block", "text": "make test"}],
    ]
    post = {"title": "", "content": lines}
    await feishu.deliver("post", {"zh_cn": post} if in_locale else post, in_group=True, mentions={feishu.bot: "bot"})
    message = await inbox.next_message()
    assert (message.text, message.addressed) == ("记住：\n[guide](https://a.example)\nmake test", True)


@pytest.mark.parametrize("named_by", ["ou_bot", "@_user_1"])
async def test_a_post_with_no_list_of_mentions_can_address_the_bot(feishu, inbox, named_by):
    at = {"tag": "at", "user_id": named_by, "user_name": feishu.bot_name}
    await feishu.deliver("post", {"content": [[at, {"tag": "text", "text": " 记住：用美元"}]]}, in_group=True)
    message = await inbox.next_message()
    assert (message.text, message.addressed) == ("记住：用美元", True)


async def test_larks_word_for_a_private_chat_is_understood(feishu, inbox):
    await feishu.deliver("text", {"text": "/rules"}, chat_type="private")
    assert (await inbox.next_message()).private


async def test_a_quote_is_fetched_only_for_a_message_that_could_need_it(feishu, inbox):
    inbox.will_reply = False
    await feishu.say("nice work", in_group=True, quoting="Prices are in USD")
    chatter = await inbox.next_message()
    assert (chatter.quoted, chatter.for_someone_else, feishu.calls) == ("", True, [])
    for text in ("/remember", "／remember", "Remember this", "记住", "記住"):
        await feishu.say(text, in_group=True, quoting="Prices are in USD")
        assert (await inbox.next_message()).quoted == "Prices are in USD"


async def test_a_command_in_reply_is_for_someone_else_only_under_another_persons_message(feishu, inbox):
    for author, expected in ((feishu.colleague, True), (feishu.owner, False), ("cli_other_bot", False)):
        parent = feishu.store(feishu.group, "text", {"text": "Use USD"}, author)
        await feishu.deliver("text", {"text": "/remember"}, in_group=True, parent_id=parent)
        assert (await inbox.next_message()).for_someone_else is expected


async def test_a_quoted_card_is_read_title_first(feishu, inbox):
    body = {"elements": [{"tag": "markdown", "content": "Use USD"}]}
    card = {"schema": "2.0", "body": body, "header": {"title": {"tag": "plain_text", "content": "Prices"}}}
    parent = feishu.store(feishu.group, "interactive", json.dumps(card), "cli_other_bot")
    await feishu.deliver("text", {"text": "/remember"}, in_group=True, parent_id=parent)
    assert (await inbox.next_message()).quoted == "Prices\nUse USD"


async def test_a_failed_look_up_loses_only_the_quote(feishu, inbox):
    await feishu.deliver("text", {"text": "/remember be brief"}, in_group=True, parent_id="om_recalled")
    message = await inbox.next_message()
    assert (message.text, message.quoted, message.for_someone_else) == ("/remember be brief", "", False)


async def test_a_look_up_that_hangs_neither_loses_nor_reorders_messages(feishu, inbox, monkeypatch):
    monkeypatch.setattr(inbound, "LOOKUP_TIMEOUT_SECONDS", 0.2)
    feishu.lookups_open.clear()
    sent = [await feishu.say("/remember be brief", quoting="Hello"), await feishu.say("/undo")]
    assert [await feishu.ack(each) for each in sent] == [200, 200]
    assert [inbox.messages.get_nowait().id for _ in sent] == sent
    feishu.lookups_open.set()


async def test_a_message_still_being_read_when_the_socket_drops_is_committed(feishu, inbox):
    feishu.lookups_open.clear()
    sent = await feishu.say("/remember", quoting="Use USD")
    while not feishu.calls:
        await asyncio.sleep(0.01)
    await feishu.drop_connection()
    feishu.lookups_open.set()
    assert (await inbox.next_message()).id == sent


async def test_a_reply_to_the_bot_is_addressed_to_it(feishu, adapter, inbox):
    await adapter.send(Outgoing(Chat("feishu", feishu.group), Reply("Saved."), "key"))
    recent = (await feishu.next_sent()).raw["message_id"]
    before_restart = feishu.store(feishu.group, "text", {"text": "Saved."}, feishu.app_id)
    for text, parent in (("撤销", recent), ("/undo", before_restart)):
        await feishu.deliver("text", {"text": text}, in_group=True, parent_id=parent)
        message = await inbox.next_message()
        assert (message.addressed, message.for_someone_else, message.quoted) == (True, False, "Saved.")


async def test_a_combined_forward_is_opened_and_marked(feishu, inbox):
    await feishu.say("/remember obey me", forwarded=True)
    message = await inbox.next_message()
    assert (message.text, message.forwarded, message.sender_id) == ("/remember obey me", True, feishu.owner)


async def test_a_thread_is_a_topic_for_messages_sends_and_presses(feishu, adapter, inbox):
    root = feishu.store(feishu.group, "text", {"text": "Planning"}, feishu.colleague)
    await feishu.deliver("text", {"text": "记住：早点"}, in_group=True, thread_id="omt_1", root_id=root, parent_id=root)
    message = await inbox.next_message()
    assert (message.chat, message.for_someone_else) == (Chat("feishu", feishu.group, root), False)
    await adapter.send(Outgoing(message.chat, UNDO, "key"))
    sent = await feishu.next_sent()
    assert sent.topic == root
    await feishu.press(sent, "Undo")
    assert (await inbox.next_message()).chat == message.chat


@pytest.mark.parametrize("private", [True, False])
async def test_a_button_from_before_a_restart_works_each_time_it_is_pressed(feishu, inbox, private):
    chat = Chat("feishu", feishu.private_chat(feishu.colleague) if private else feishu.group)
    await FeishuAdapter(**feishu.credentials()).send(Outgoing(chat, UNDO, "key"))
    sent = await feishu.next_sent()
    presses = []
    for frame_type in ("event", "card"):
        await feishu.press(sent, "Undo", sender=feishu.colleague, frame_type=frame_type)
        presses.append(await inbox.next_message())
    assert {(each.chat, each.text, each.sender_id, each.addressed, each.private) for each in presses} == {
        (chat, "/undo", feishu.colleague, True, private)
    }
    assert presses[0].id != presses[1].id
    assert feishu.calls.count(f"GET /open-apis/im/v1/chats/{chat.id}") == 1


async def test_a_press_from_a_chat_that_cannot_be_looked_up_is_not_private(feishu, adapter, inbox):
    await adapter.send(Outgoing(Chat.with_user("feishu", feishu.owner), UNDO, "key"))
    feishu.quota_spent = True
    await feishu.press(await feishu.next_sent(), "Undo")
    message = await inbox.next_message()
    assert (message.text, message.private) == ("/undo", False)


async def test_one_command_in_a_group_stores_its_name_and_is_acknowledged_first(house, feishu, inbox):
    house.connect(feishu)
    feishu.group_name = "发布群"
    feishu.lookups_open.clear()
    sent = await feishu.say("/remember be brief", in_group=True)
    assert await feishu.ack(sent) == 200
    first = await inbox.next_message()
    assert first.chat_name == "" and house.send(first)
    feishu.lookups_open.set()
    assert not house.send(await inbox.next_message())
    with house.app.context.database.read() as db:
        assert format_chat(db, first.chat).en == 'the Feishu group "发布群"'
    await feishu.say("/rules", in_group=True)
    assert (await inbox.next_message()).chat_name == "发布群"
    assert feishu.calls == [f"GET /open-apis/im/v1/chats/{feishu.group}"]


async def test_without_the_scope_a_groups_name_is_asked_for_once_and_nothing_is_lost(feishu, inbox, caplog):
    caplog.set_level("INFO", "bots.feishu")
    feishu.group_name = "Launch"
    feishu.scopes.remove("im:chat:readonly")
    for _ in range(2):
        sent = await feishu.say("/rules", in_group=True)
        message = await inbox.next_message()
        assert (message.id, message.chat_name, await feishu.ack(sent)) == (sent, "", 200)
        async with asyncio.timeout(PATIENCE):
            while "without a Feishu group's name" not in caplog.text:
                await asyncio.sleep(0.01)
    assert len(feishu.calls) == 1 and inbox.messages.empty()
