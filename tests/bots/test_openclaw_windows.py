"""What the relay makes of the plugin's reports, and what it writes back."""

import json

import pytest

from bots.openclaw.auto_recall import TurnRequest
from bots.openclaw.inbound import PluginMessage, message_from
from bots.openclaw.outbound import ReplyFormatter
from bots.openclaw.window import Window
from relay.base import Chat
from relay.chat.reply import Button, Reply
from tests.household import GROUP, OWNER

MAIN = "agent:main:main"
IN_A_WINDOW = {"chat": Chat("openclaw", "telegram", OWNER), "vouched": True}


def window(channel, sender, to, origin="", session=MAIN, **more):
    fields = {"channel": channel, "senderId": sender, "to": to, "origin": origin, "sessionKey": session}
    return fields | {"roomsJoinMain": False} | more


@pytest.mark.parametrize(
    ("fields", "chat", "private"),
    [
        (window("telegram", "1", "telegram:1"), "telegram:1", True),
        (window("telegram", "1", "telegram:1", accountId="work"), "telegram:1:account:work", True),
        (window("telegram", "1", "telegram:-100", threadId=7), "telegram:-100:topic:7", False),
        (window("discord", "1", "slash:1", "discord:1"), "discord:user:1", True),
        (window("discord", "1", "slash:1", "discord:channel:42"), "discord:channel:42", False),
        (window("feishu", "ou_1", "chat:oc_2", session="agent:pm:feishu:group:oc_2"), "feishu:chat:oc_2", False),
        (window("feishu", "ou_1", "chat:oc_2", roomsJoinMain=True), "feishu:chat:oc_2", False),
        (window("slack", "U1", "channel:D2", session="agent:pm:slack:direct:u1"), "slack:channel:D2", True),
        (window("whatsapp", "+1555", "+1999", "+1555"), "whatsapp:+1555", True),
        (window("irc", "me", "#team", session="agent:pm:irc:new-shape:team"), "irc:#team", False),
        (window("webchat", "", "", session="agent:group:main"), "webchat:agent:group:main", True),
        (window("webchat", "", "", session="agent:pm:telegram:group:-1"), "webchat:agent:pm:telegram:group:-1", False),
    ],
)
def test_a_window_has_an_address_to_send_to_and_is_private_only_beyond_doubt(fields, chat, private):
    seen = Window(**fields)
    assert (str(seen.chat), seen.private) == (f"openclaw:{chat}", private)


@pytest.mark.parametrize(
    "fields",
    [
        {"trigger": "cron"},
        {"trigger": "heartbeat"},
        {"trigger": ""},
        {"provenance": "inter_session"},
        {"sessionKey": "agent:main:subagent:x"},
        {"sessionKey": "agent:main:cron:x"},
        {"sessionKey": "agent:main:telegram:direct:9"},
    ],
)
def test_a_run_that_no_person_began_in_private_is_no_private_conversation(fields):
    usual = {"agentId": "main", "prompt": "", "sessionKey": MAIN, "trigger": "user"}
    assert TurnRequest(**usual).is_private_conversation
    assert not TurnRequest(**usual | fields).is_private_conversation


def in_group(house, text, id="1", **more):
    fields = window("telegram", OWNER, f"telegram:{GROUP.id}", **more)
    return message_from(PluginMessage(**fields, text=text, id=id, at=house.now.timestamp() * 1000), ())


def test_openclaws_own_commands_and_words_for_a_person_are_left_alone(house):
    assert in_group(house, "/status") is None
    house.app.bus.accept(in_group(house, "@colleague remember: bring the cake"))
    house.app.bus.accept(in_group(house, "@agent_bot remember: be brief", id="2"))
    assert house.texts() == ["be brief"]


def test_three_bots_in_a_group_count_a_message_once_and_its_repetition_twice(house):
    for time in (1, 2):
        for account in ("default", "work"):
            house.app.bus.accept(in_group(house, "记住：别用表情", id=str(time), accountId=account))
        house.say("记住：别用表情", group=True)
        assert [rule.count for rule in house.rules()] == [time]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Answer /yes P3 or /no P3.", "Answer /sayonce yes P3 or /sayonce no P3."),
        ("/rules lists them, and /help the rest", "/rules lists them, and /sayonce help the rest"),
        ("回复「同意 P3」或「忽略 P3」。", "回复「/sayonce 同意 P3」或「/sayonce 忽略 P3」。"),
        ("请发「记住：内容」。如要删除：忘掉 R1", "请发「记住：内容」。如要删除：/sayonce 忘掉 R1"),
        ("R1「状态 要写清」: docs/help, /status.md, yes/no", "R1「状态 要写清」: docs/help, /status.md, yes/no"),
    ],
)
def test_a_reply_names_commands_as_they_are_typed_there(house, ours, theirs):
    assert ReplyFormatter(house.app.bus.commands).format(Reply(ours)) == theirs


def test_a_button_becomes_a_line_unless_the_text_has_its_command(house):
    reply = Reply("Answer /yes P3.", buttons=(Button("Save", "/yes P3"), Button("Undo", "/undo C1")))
    assert ReplyFormatter(house.app.bus.commands).format(reply) == "Answer /sayonce yes P3.\nUndo: /sayonce undo C1"


def test_a_button_is_left_out_if_the_text_has_its_command_in_chinese(house):
    reply = Reply("回复「忽略 P3」。", buttons=(Button("忽略", "/no P3"), Button("保存", "/yes P3")))
    written = ReplyFormatter(house.app.bus.commands).format(reply)
    assert written == "回复「/sayonce 忽略 P3」。\n保存: /sayonce yes P3"


@pytest.mark.parametrize(("language", "hint"), [("en", "/sayonce snooze N1 7d"), ("zh", "「/sayonce 暂缓 N1 7天」")])
def test_a_briefing_there_numbers_its_items_and_says_how_to_answer(house, language, hint):
    house.configure(language=language)
    house.write("pm", "memory/2026-04-06.md", "## Blocked\n- Waiting for you to choose the demo date\n")
    briefing = house.reply_to("/brief", **IN_A_WINDOW)
    written = ReplyFormatter(house.app.bus.commands).format(briefing)
    assert ("\nN1 pm" in written, hint in written, briefing.buttons) == (True, True, ())


def test_help_there_says_that_commands_need_our_name(house):
    house.configure(language="zh")
    assert "/sayonce 规则" in house.say("/help", **IN_A_WINDOW)
    assert "/sayonce" not in house.say("/help")


@pytest.mark.parametrize("active", ["@everyone", "<@42>", "<!channel>", "<at user_id", "MEDIA:", "[[reply", "![", "]("])
def test_words_that_would_ping_or_attach_are_broken_invisibly(house, active):
    written = ReplyFormatter(house.app.bus.commands).format(Reply(f"{active} to me@example.com"))
    assert active not in written
    assert written.replace("\u2060", "").startswith(active)
    assert written.endswith("me@example.com")


def heard(text, channel="discord", **more):
    said = PluginMessage(
        **window(channel, "1", "channel:2", session="agent:pm:x:group:2"), text=text, id="1", at=0, **more
    )
    message = message_from(said, ())
    return message.text, message.may_be_altered


@pytest.mark.parametrize(
    ("channel", "args", "typed", "text", "in_doubt"),
    [
        ("discord", "only may", "<@7> /remember only Scout may", "only Scout may", False),
        ("discord", "a b", "/remember a\nb", "a\nb", False),
        ("discord", "ask", "/remember ask <@7>", "ask", True),
        ("discord", "ask <@8> first", "/remember ask <@8> first", "ask <@8> first", True),
        ("discord", "only may", "", "only may", True),
        ("slack", "a &lt; b", "/remember a &lt; b", "a &lt; b", True),
        ("feishu", "", r'/remember ask <at user_id="ou_1">法务</at> for a\_b', "ask @法务 for a_b", True),
    ],
)
def test_a_command_has_the_typed_words_or_else_is_in_doubt(channel, args, typed, text, in_doubt):
    assert heard(args, channel, command="remember", typed=typed) == (f"/remember {text}", in_doubt)


@pytest.mark.parametrize(
    ("typed", "text", "in_doubt"),
    [
        ("@_user_1 记住：先问 @_user_2", "记住：先问 @法务", False),
        ("@_user_1 记住：@_user_1 别动生产", "记住：@pm 别动生产", False),
        ("记住：只有 @_user_1 能发票", "记住：只有 @Scout 能发票", False),
        ("记住：别用表情。@_user_1", "记住：别用表情。", False),
        ("记住：发票交给 @_user_1", "记住：发票交给", True),
    ],
)
def test_feishus_own_copy_loses_only_the_mention_that_calls_the_bot(typed, text, in_doubt):
    mentions = [{"key": "@_user_1", "id": "ou_bot", "name": "Scout"}, {"key": "@_user_2", "id": "ou_2", "name": "法务"}]
    message = {"msg_type": "text", "body": {"content": json.dumps({"text": typed})}, "mentions": mentions}
    assert heard("记住：…", "feishu", originals={"message": message, "botIds": ["ou_bot"]}) == (text, in_doubt)


def test_a_feishu_post_may_name_people_with_no_list_of_mentions():
    bot, other = ({"tag": "at", "user_id": one, "user_name": "法务"} for one in ("ou_bot", "ou_2"))
    content = json.dumps({"content": [[bot, {"tag": "text", "text": " 记住：a_b 先问 "}, other]]})
    originals = {"message": {"msg_type": "post", "body": {"content": content}}, "botIds": ["ou_bot"]}
    assert heard("记住：…", "feishu", originals=originals) == ("记住：a_b 先问 @法务", False)
