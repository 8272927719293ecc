import pytest

from relay.base import Chat
from relay.rules import book
from tests.household import AGENTS, COLLEAGUE, IDLE_BOT, OWNER

pytestmark = pytest.mark.small_team


@pytest.mark.whole_team
@pytest.mark.parametrize(
    "said",
    [
        "/remember 别用表情",
        "  /Remember\n别用表情\n",
        "/remember：别用表情",
        "/remember别用表情",
        "／ｒｅｍｅｍｂｅｒ\u3000别用表情",
        "remember: 别用表情",
        "REMEMBER : 别用表情",
        "记住：别用表情",
        "记住:别用表情",
        "請記住：別用表情".replace("別", "别"),
        "/记住别用表情",
    ],
)
@pytest.mark.parametrize("group", [False, True])
def test_the_ways_to_give_a_rule(house, said, group):
    assert house.say(said, group=group) == '✓ R1 is with all 7 agents.\n"别用表情"'
    assert house.texts() == ["别用表情"]


@pytest.mark.parametrize(
    "said",
    [
        "记住了",
        "规则太多了",
        "状态 不错",
        "撤销订单的事怎么样了",
        "帮助他一下",
        "remember when it broke",
        "/rulesets",
        "help me",
    ],
)
def test_a_sentence_that_begins_like_a_command_is_none(house, said):
    assert house.say(said, group=True) is None
    assert "/help" in house.say(said)
    assert house.texts() == []


@pytest.mark.whole_team
def test_chinese_names_need_no_slash_when_said_to_the_bot(house):
    house.configure(language="zh")
    assert house.say("记住，别用表情") == "✓ R1 已同步给全部 7 个 Agent。\n「别用表情」"
    assert house.say("规则", group=True) is None
    assert "R1 别用表情" in house.say("规则 小智")
    assert house.say("忘掉ｒ1。") == "✓ R1「别用表情」已从全部 7 个 Agent 删除。"
    assert house.say("撤销") == "✓ 已撤销：R1「别用表情」已同步给全部 7 个 Agent。"
    assert "忘掉 R12" in house.say("帮助")


def test_a_rule_keeps_who_said_it_where_and_when(house):
    house.say("/remember be brief", group=True)
    (rule,) = house.run_json("rules")
    assert (rule["said_by"], rule["said_in"]) == ("telegram:1", "telegram:-100")
    assert rule["said_at"] == "2026-04-07T02:00:00+00:00"


@pytest.mark.whole_team
@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("/remember", "empty"),
        ("记住：\u200b ", "empty"),
        ("/remember " + "长" * 1001, "limit for a rule is 1,000"),
        ("/remember use the key sk-" + "a1B2" * 8, "credential"),
        ("/remember 数据库密码是 hunter42", "credential"),
        ("/remember @kely be brief", 'No agent is called "kely"'),
        ("/remember kely: be brief", 'No agent is called "kely"'),
        ("/remember kelly, rss: be brief", 'No agent is called "rss"'),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause_and_leaves_no_trace(house, said, cause):
    assert cause in house.say(said)
    assert house.say("/remember " + "好" * 1000) == f'✓ R1 is with all 7 agents.\n"{"好" * 1000}"'
    stored = b"".join(path.read_bytes() for path in house.home.path.glob("sayonce.db*"))
    assert b"a1B2" not in stored
    assert b"hunter42" not in stored


def test_a_rule_past_the_limit_is_refused_and_rolled_back(house, monkeypatch):
    monkeypatch.setattr(book, "MAX_ACTIVE_RULES", 2)
    for said in ("one", "two"):
        house.say(f"/remember {said}")
    assert "the limit is 2 active rules" in house.say("/remember three")
    assert house.texts() == ["one", "two"]


def test_half_a_surrogate_pair_and_control_characters_harm_nothing(house):
    house.say("/remember cut \ud83d\0 off\x1b")
    assert house.texts() == ["cut ? off"]


@pytest.mark.whole_team
@pytest.mark.parametrize(
    ("said", "agents", "text"),
    [
        ("kelly, ross: be brief", ["kelly", "ross"], "be brief"),
        ("Kelly and ROSS：be brief", ["kelly", "ross"], "be brief"),
        ("@kelly @ross be brief", ["kelly", "ross"], "be brief"),
        ("@小智以后少说话", ["algo"], "以后少说话"),
        ("小智和小创：少说话", ["algo", "kelly"], "少说话"),
        ("@kelly, ross: be brief", ["kelly", "ross"], "be brief"),
        ("小创，以后文案写 300 字以上", ["kelly"], "以后文案写 300 字以上"),
        ("Writers: be brief", ["kelly", "ross"], "be brief"),
        ("ops never restarts at noon", list(AGENTS), "ops never restarts at noon"),
        ("Note: be brief", list(AGENTS), "Note: be brief"),
        ("ask kelly first: she knows", list(AGENTS), "ask kelly first: she knows"),
        ("@everyone is never used", list(AGENTS), "@everyone is never used"),
    ],
)
def test_a_rule_can_be_for_some_agents(house, said, agents, text):
    house.configure(agents={"kelly": {"aliases": ["小创"]}}, groups={"writers": ["小创", "ross"]})
    house.say(f"/remember {said}")
    assert house.holders(f"- {text} (R1)", "AGENTS.md") == agents


@pytest.mark.whole_team
@pytest.mark.parametrize("opening", ["/private ", "私下记住：", "/remember /private ", "记住：私下："])
def test_a_private_rule_reaches_memory_and_no_group(house, opening):
    assert "private chats only" in house.say(f"{opening}I am job hunting")
    assert house.holders("job hunting", "MEMORY.md") == list(AGENTS)
    assert house.holders("job hunting", "AGENTS.md") == []
    assert "job hunting" in house.say("/rules")
    for said in (
        "/rules",
        "/why R1",
        "/scope R1",
        "/pin R1",
        "/brief today",
        "/remember I am hunting jobs",
        "/same R1 R2",
        "/undo",
        "/forget R1",
        "/why R1",
    ):
        assert "job hunting" not in house.say(said, group=True)
        assert house.holders("job hunting", "AGENTS.md") == []


def test_the_same_rule_again_is_counted_not_added(house):
    house.say("/remember No emoji.")
    assert "Given 2 times" in house.say("/remember no  ＥＭＯＪＩ！")
    assert [rule["count"] for rule in house.run_json("rules")] == [2]


def test_undo_walks_back_one_change_at_a_time(house):
    for said in ("/remember one", "/remember two", "/forget R1, r 2"):
        house.say(said)
    assert house.texts() == []
    for left in (["one", "two"], ["one"], []):
        house.say("/undo")
        assert house.texts() == left
    assert house.say("/undo") == "There is nothing to undo."


def test_undo_spares_a_colleagues_change_and_follows_the_owner_across_platforms(house):
    house.configure(telegram=IDLE_BOT | {"allow": [OWNER, COLLEAGUE]}, discord={"allow": ["77"]})
    house.say("/remember mine", sender="77", chat=Chat("discord", "5"))
    house.say("/remember theirs", sender=COLLEAGUE)
    house.say("/undo")
    assert house.texts() == ["theirs"]


def test_an_old_undo_button_undoes_its_own_change_once(house):
    receipt = house.reply_to("/remember one")
    house.say("/remember two")
    assert 'R1 "one" is removed' in house.press(receipt, "Undo")
    assert house.press(receipt, "Undo") == "That has already been undone."
    assert house.texts() == ["two"]


@pytest.mark.parametrize(("said", "answer"), [("/forget", "such as R12"), ("/forget R1 R9", "no rule R9")])
def test_forget_names_what_is_wrong_and_removes_nothing(house, said, answer):
    house.say("/remember one")
    assert answer in house.say(said)
    assert house.texts() == ["one"]


def test_our_own_secret_is_known_whatever_its_shape(house):
    house.configure(feishu={"app_secret": "justlettersnodigitsatall"})
    assert "credential" in house.say("/remember the app uses justlettersnodigitsatall")


def test_a_receipt_says_when_openclaw_may_have_altered_the_words(house):
    assert "OpenClaw may have changed these words" in house.say("/remember be brief", may_be_altered=True)
    assert "OpenClaw may have changed these words" in house.say("/edit R1 be terse", may_be_altered=True)
    assert "OpenClaw" not in house.say("/remember cite sources")


@pytest.mark.whole_team
@pytest.mark.parametrize(
    "words",
    [
        "main, staging and dev branches are protected",
        "Main, not master, is the default branch",
        "pm, ops and kelly sign off on every release",
        "ops, finance and legal must approve refunds",
        "Kelly, our accountant, must approve every invoice",
        "@kelly and @ross are the only ones who may post",
        "@kelly's drafts go to me first",
        "@main.py is generated; do not edit",
        "@types/node must stay at v20",
        "ops 请求一律先审批",
        "小智请假时由 kelly 顶上",
        "小智别名是 algo",
        "every package.json must have\nprivate: true",
        "/private and /tmp are never to be backed up",
        "::1 is the only address to listen on",
        "一、二线城市的客户优先，二、三线城市其次",
        "1、2月不发货，2、3号仓库除外",
    ],
)
def test_words_that_only_look_like_a_call_a_mark_or_a_list_stay_in_the_rule(house, words):
    house.say(f"/remember {words}")
    assert [(rule.text, rule.scope, rule.private) for rule in house.rules()] == [(words, (), False)]


@pytest.mark.small_team("kelly")
@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("kelly, test and lint before pushing", "test and lint before pushing"),
        ("kelly, the summary goes first", "the summary goes first"),
        ("@kelly must cite sources", "must cite sources"),
        ("@kelly: is it urgent? Ask first", "is it urgent? Ask first"),
        ("kelly请用美元报价", "请用美元报价"),
        ("kelly，报价和合同都用美元", "报价和合同都用美元"),
    ],
)
def test_a_real_call_still_narrows_the_rule(house, said, words):
    house.say(f"/remember {said}")
    assert [(rule.text, rule.scope) for rule in house.rules()] == [(words, ("kelly",))]


def test_a_rule_that_opens_with_a_person_says_how_to_save_it(house):
    assert "put `all:` before it" in house.say("记住：@法务 审批之后才能发合同")
    house.say("记住：所有人：@法务 审批之后才能发合同")
    assert house.texts() == ["@法务 审批之后才能发合同"]


def test_a_private_mark_counts_in_the_message_replied_to(house):
    house.say("/remember", quoted="private: never mention my divorce")
    assert [(rule.text, rule.private) for rule in house.rules()] == [("never mention my divorce", True)]
