from dataclasses import replace

import pytest

from relay.chat.message import Turn

pytestmark = pytest.mark.small_team("kelly")

PROMISE = "Understood. From now on I'll send one digest a day."


def proposed(chat, **later):
    lines = (line for question in chat.questions(**later) for line in question.text.splitlines())
    return [line.partition(" ")[2] for line in lines if line[:2] in ("P1", "P2", "P3")]


@pytest.mark.parametrize(
    ("said", "rules"),
    [
        ("Thanks. From now on, quote in euros. Now send the deck to Acme.", ["From now on, quote in euros. (kelly)"]),
        ("好，发吧，以后周报别用表格，你怎么老是记不住", ["以后周报别用表格 (kelly)"]),
        ("可以，记住：周报部分，下次摘要写短一点，接着做吧", ["周报部分，下次摘要写短一点 (kelly)"]),
        ("When a build fails, always tell me first", ["When a build fails, always tell me first (kelly)"]),
        ("From now on never use tables", ["From now on never use tables (kelly)"]),
        ("以后每天汇报进展如何，风险在哪里", ["以后每天汇报进展如何，风险在哪里 (kelly)"]),
        ("你们以后报价都用美元", ["你们以后报价都用美元"]),
        ("以后这个群里别发广告", ["以后这个群里别发广告 (telegram -100) (kelly)"]),
        ("以后注意：\n1、别用表情\n2、先说结论", ["别用表情 (kelly)", "先说结论 (kelly)"]),
    ],
)
def test_an_explicit_marker_gives_the_clause_and_not_the_message(chat, said, rules):
    chat.say(said, answered=False)
    assert proposed(chat, seconds=0) == rules


@pytest.mark.parametrize(
    ("turn", "rules"),
    [
        ({"reply": "Removed."}, []),
        ({"answered": False}, []),
        ({"reply": "Noted, I'll remember that."}, ["Don't put hashtags in posts (kelly)"]),
        ({"reply": "<think>Should I remember that from now on?</think>Done."}, []),
        ({"reply": f"<think>{'Hmm. ' * 90}</think>\nNoted."}, ["Don't put hashtags in posts (kelly)"]),
        ({"reply": "Should I remember that from now on?</think>Done."}, []),
        ({"noted": "- No hashtags"}, ["Don't put hashtags in posts (kelly)"]),
    ],
)
def test_a_plain_order_is_proposed_only_if_the_agent_takes_it_for_a_lasting_one(house, chat, turn, rules):
    chat.say("Don't put hashtags in posts", **turn)
    assert proposed(chat, minutes=11) == rules
    assert not any(b"Removed" in path.read_bytes() for path in house.home.path.glob("sayonce.db*"))


@pytest.mark.parametrize(
    "said",
    [
        "Write the launch post, use short sentences and don't mention prices",
        "帮我改一下脚本，不要动配置文件",
        "Should we always use euros from now on?",
        "以后别这样",
        "以后这些都要先备份",
        "From now on, always run those before a release",
        "以后再说吧，先发周报",
        "Next time I will bring the figures",
        "The deploy broke last night, never do that again",
        "周报昨天漏发了，以后别再犯这种错误",
        "日志有点乱，以后不要再这样了",
        "客户昨天投诉了，以后不要这么做",
        "今天的日志有点乱，让别的同事看一下，然后记住这次经验",
        "Always check the queue " + "Step two fetch the open items and sort them by date " * 4,
        "Here is the spec.\n" + "The service must always retry. " * 20,
    ],
)
def test_tasks_questions_and_pasted_text_get_silence(chat, said):
    chat.say(said)
    assert proposed(chat, minutes=11) == []


def test_a_declined_rule_is_not_offered_again(house, chat):
    chat.say("Never use emoji in posts")
    house.press(chat.questions()[0], "Ignore")
    chat.say("never use emoji in posts!")
    assert chat.questions() == []


def test_a_mention_that_we_do_not_know_counts_once_the_agent_has_answered_it(chat):
    chat.say("@Molly from now on, quote in euros", for_someone_else=True, answered=False)
    assert proposed(chat, minutes=11) == []
    chat.say("@Molly from now on, quote in pounds", for_someone_else=True)
    assert proposed(chat) == ["from now on, quote in pounds (kelly)"]


@pytest.mark.small_team("ops")
@pytest.mark.parametrize(("answer", "scope"), [("all", ()), ("全部", ()), ("pm, ops", ("ops", "pm")), ("", ("kelly",))])
def test_yes_can_name_the_agents(house, chat, answer, scope):
    chat.say("Never use emoji in posts")
    assert "No agent is called" in house.say("/yes P1 nobody")
    house.say(f"/yes P1 {answer}")
    assert [rule.scope for rule in house.rules()] == [scope]


def test_a_short_order_that_the_agent_merely_agrees_to_waits_for_the_briefing(house, chat):
    chat.say("周报别用表格", reply="明白，已改。")
    assert chat.questions() == []
    assert "P1 周报别用表格" in house.say("/brief")


@pytest.mark.parametrize(("said", "is_proposed"), [("请用中文回复", True), ("请用浏览器打开", False)])
def test_a_short_order_of_a_kind_that_checks_know_needs_no_agreement(house, chat, said, is_proposed):
    chat.say(said, reply="已经打开。")
    assert chat.questions() == []
    assert ("P1 " in house.say("/proposals")) == is_proposed


def test_an_agent_that_was_given_an_order_need_not_agree_before_it_promises(house, chat):
    chat.say("以后别再出这种错", reply="检查脚本加上了。以后发卡片之前先跑格式检查。")
    assert chat.questions() == []
    assert "P1 以后发卡片之前先跑格式检查。" in house.say("/proposals")


def test_a_long_sentence_with_no_marker_is_not_proposed_whatever_the_agent_says(chat):
    said = "Don't put hashtags in posts, and " + "keep the tone of the launch notes light and friendly, " * 2 + "ok"
    chat.say(said, reply="Noted.")
    assert proposed(chat, minutes=11) == []


def test_words_that_cannot_stand_alone_take_the_wording_that_the_agent_wrote_down(chat):
    chat.say("Don't do that again", noted="## Lessons\n- Never post before the owner has approved the draft")
    assert proposed(chat) == ["Never post before the owner has approved the draft (kelly)"]


@pytest.mark.parametrize(
    ("declined", "reworded", "different"),
    [
        ("From now on, quote in euros", "Always quote in euros", "Never quote in euros"),
        ("From now on, quote in euros", "Going forward quote in euros please", "Always quote in pounds"),
        ("Always send the report at 9", "From now on send the report at 9", "Always send the report at 8"),
        ("以后周报别用表格", "记住，周报不要用表格", "以后周报都用表格"),
    ],
)
def test_a_declined_rule_is_known_under_another_marker(house, chat, declined, reworded, different):
    chat.say(declined)
    house.press(chat.questions()[0], "Ignore")
    chat.say(reworded)
    assert house.say("/proposals") == "No proposal is waiting."
    chat.say(different)
    assert len(chat.questions()) == 1


def test_a_private_rule_that_the_agent_wrote_down_is_not_proposed_for_all_to_see(house, chat):
    house.say("/private Never mention the planned layoffs to Bob")
    chat.say("Don't do that again", noted="- Never mention the planned layoffs to Bob or Ann")
    house.press(chat.questions()[0], "Only kelly")
    assert [rule.private for rule in house.rules()] == [True, True]


@pytest.mark.parametrize(
    ("said", "reply", "rule"),
    [
        ("云端的才是主力", "收到！记下来了～以后识图先走云端，失败了再切本地。", "以后识图先走云端，失败了再切本地。"),
        ("你又插嘴", "明白 👌 以后**没被点名**就不回复", "以后没被点名就不回复"),
        ("太啰嗦", "收到，以后通过标 ✅，失败标 ❌", "以后通过标 ✅，失败标 ❌"),
        ("链接呢", "好的，以后引用新闻我会附上链接。还要别的吗？", "以后引用新闻要附上链接。"),
        ("too many pings", "Understood. From now on I'll send one digest a day.", "send one digest a day."),
        ("wrong inbox", "Got it. I'll always copy Dr. Wu on lab mail.", "always copy Dr. Wu on lab mail."),
        ("so slow", "Noted, from now on I'll skip **/dist/** in searches", "skip **/dist/** in searches"),
        ("so noisy", "<final>Got it. I will only ping you when a build fails.", "only ping me when a build fails."),
        ("wrong hour", "Noted. I'll always use your time zone.", "always use my time zone."),
        ("你又插嘴", "明白，以后只有你@我的时候我才回复", "以后只有我@你的时候你才回复"),
        ("太大了", "好的，以后我会给您发迷你周报", "以后要给我发迷你周报"),
    ],
)
def test_the_rule_that_an_agent_takes_from_a_remark_waits_for_the_briefing(house, chat, said, reply, rule):
    chat.say(said, reply=reply)
    assert chat.questions() == []
    assert f"P1 {rule} (kelly)" in house.say("/proposals")
    house.say("/yes P1")
    assert [(one.text, one.scope) for one in house.rules()] == [(rule, ("kelly",))]


@pytest.mark.parametrize(
    "reply",
    [
        "All jobs are fixed. From now on I'll watch the disk.",
        "Got it. The jobs should run cleanly going forward.",
        "Understood. From now on I'll ask when you are away.",
        "Understood. From now on I'll skip those.",
        "Understood. From now on I'll tell you're late.",
        "好的，以后开头不写“我觉得”",
        "好的，以后我们先对数字再发",
        "Got it. From now on I'll delete old logs, but never those from production.",
        "Got it. For staging only, from now on I'll deploy without asking.",
        "Got it. That doesn't mean next time I'll skip the tests.",
        "好的，22:00 以后不发消息。",
        "好的，重启 gateway 以后配置才生效。",
        "收到，以后旧日志直接删；生产环境的除外。",
        "好的，以后有问题随时说。",
        "收到，以后不会了。",
        "明白了，以后这样做：\n1. 先备份",
        "好的，装好了，以后就能直接用。",
        "好的。" + "已经查过日志。" * 55 + "以后发周报之前先核对所有数字再发出去。",
    ],
)
def test_a_forecast_an_apology_or_a_promise_that_cannot_stand_alone_is_no_rule(house, chat, reply):
    chat.say("hm", reply=reply)
    assert (chat.questions(minutes=11), house.say("/proposals")) == ([], "No proposal is waiting.")


def test_what_an_agent_promises_a_stranger_is_not_proposed(house, chat):
    chat.say("too many pings", reply=PROMISE, sender="99")
    assert (chat.questions(minutes=11), house.say("/proposals")) == ([], "No proposal is waiting.")


def test_a_promise_is_proposed_once_however_often_the_turn_is_reported(house, chat):
    message = chat.say("too many pings", reply=PROMISE)
    chat.questions()
    house.say("/yes P1")
    house.app.bus.accept(replace(message, turn=Turn("", PROMISE, "", ended=True)))
    assert (chat.questions(), house.say("/proposals")) == ([], "No proposal is waiting.")


def test_scrap_that_asks_if_a_proposal_that_the_owner_never_saw_came_after_their_rule(house, chat):
    house.say("/remember Quote in USD")
    chat.say("too many pings", reply=PROMISE, group=False)
    chat.questions()
    assert "Undo the last change" in house.say("scrap that")
    assert "P1 send one digest a day." in house.say("/proposals")


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("以后这个群里别发广告", "以后这个群里别发广告 (私聊) (kelly)"),
        ("From now on, no ads in this chat", "From now on, no ads in this chat (private chat) (kelly)"),
    ],
)
def test_a_private_chat_is_named_in_the_language_of_the_rule(chat, said, rule):
    chat.say(said, answered=False, group=False)
    assert proposed(chat, seconds=0) == [rule]
