import pytest

from relay.base import Chat
from relay.messaging.chat_names import format_chat
from tests.household import COLLEAGUE, GROUP

WINDOW = Chat.parse("openclaw:telegram:4242")


def called(house, address):
    with house.app.context.database.read() as db:
        return format_chat(db, Chat.parse(address))


@pytest.mark.parametrize(
    ("address", "english", "chinese"),
    [
        ("openclaw:telegram:4242", "owner's private chat on Telegram", "Telegram 私聊（owner）"),
        ("telegram:@4242", "owner's private chat on Telegram", "Telegram 私聊（owner）"),
        ("feishu:@ou_1", "a private chat on Feishu", "飞书私聊"),
        ("telegram:-100", 'the Telegram group "Launch"', "Telegram 群「Launch」"),
        ("openclaw:telegram:-100:topic:7", 'the Telegram group "Launch" (topic 7)', "Telegram 群「Launch」（话题 7）"),
        ("openclaw:webchat:agent:main:main", "OpenClaw's web chat", "OpenClaw 网页聊天"),
        ("telegram:-200", "telegram:-200", "telegram:-200"),
    ],
)
def test_a_chat_has_one_name_by_whichever_address_it_is_reached(house, address, english, chinese):
    house.say("/rules", chat=WINDOW, vouched=True)
    house.say("/rules", group=True, chat_name="Launch")
    name = called(house, address)
    assert (name.en, name.zh) == (english, chinese)


def test_a_name_follows_the_owners_messages_and_outlasts_one_without_it(house):
    for name in ("Old", "New", ""):
        house.say("/rules", group=True, chat_name=name)
    house.say("/rules", group=True, chat_name="Theirs", sender=COLLEAGUE)
    assert called(house, str(GROUP)).en == 'the Telegram group "New"'


def test_status_names_the_chat_and_its_json_keeps_the_address(house):
    house.say("/brief here", chat=WINDOW, vouched=True)
    assert "to owner's private chat on Telegram." in house.status()
    assert house.run_json("status")["briefing"]["to"] == [str(WINDOW)]


def test_why_names_a_group_only_to_the_owner(house):
    house.say("/remember be brief", group=True, chat_name="Launch")
    assert 'given by owner in the Telegram group "Launch"\n' in house.say("/why R1")
    assert "given by owner in Telegram\n" in house.say("/why R1", group=True)
