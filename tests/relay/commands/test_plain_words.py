import pytest

from tests.household import AGENTS, COLLEAGUE, GROUP, IDLE_BOT, OWNER, STRANGER

pytestmark = pytest.mark.small_team


def stored(house):
    return b"".join(path.read_bytes() for path in house.home.path.glob("sayonce.db*"))


@pytest.mark.whole_team
@pytest.mark.parametrize("said", ["以后别用表情", "以後別用表情", "NEVER DEPLOY ON A FRIDAY!"])
@pytest.mark.parametrize("how", [{}, {"group": True, "addressed": True}])
def test_said_to_the_bot_a_correction_is_saved_at_once(house, said, how):
    receipt = house.reply_to(said, **how)
    assert house.holders(said, "AGENTS.md") == list(AGENTS)
    house.press(receipt, "Undo")
    assert house.texts() == []


@pytest.mark.whole_team
def test_overheard_it_is_proposed_in_private_and_saved_only_when_asked(house):
    house.configure(telegram=IDLE_BOT | {"allow": [OWNER, COLLEAGUE]})
    assert house.say("以后周报别用表格", group=True, sender=COLLEAGUE) is None
    assert (house.texts(), house.mail()) == ([], [])
    (proposal,) = house.mail(f"telegram:@{COLLEAGUE}")
    assert "P1 以后周报别用表格" in proposal.text
    house.restart()
    assert "Only my owner" in house.press(proposal, "Save", sender=STRANGER)
    assert "is with all 7 agents" in house.press(proposal, "Save", sender=COLLEAGUE)
    assert "has been answered" in house.press(proposal, "Save", sender=COLLEAGUE)
    assert [(rule.text, rule.count) for rule in house.rules()] == [("以后周报别用表格", 1)]


@pytest.mark.parametrize(
    ("said", "how"),
    [
        ("Should we always use zebras from now on?", {}),
        ("He said never to use zebras in posts", {}),
        ("Can you draft a post about zebras?", {}),
        ("Tom, never use zebras in posts", {}),
        ("@tom never use zebras in posts", {"for_someone_else": True}),
        ("Never use zebras in posts", {"for_someone_else": True}),
        ("Never use zebras in posts", {"sender": STRANGER}),
        ("Never use zebras in posts", {"forwarded": True}),
        ("Always use zebras with the password: hunter42", {}),
    ],
)
def test_other_talk_gets_silence_and_is_not_stored(house, said, how):
    assert house.say(said, group=True, **how) is None
    assert house.mail() == []
    assert b"zebras" not in stored(house)


def test_a_proposal_waits_a_week_in_the_briefing_and_then_lapses(house):
    house.say("Never use emoji in posts", group=True)
    house.say("never use emoji in posts!", group=True)
    assert len(house.mail()) == 1
    house.wait(days=6)
    assert "P1 Never use emoji in posts" in house.say("/brief")
    assert "emoji" not in house.say("/proposals", group=True)
    house.wait(days=1)
    assert "P1" not in house.say("/brief")
    assert "lapsed" in house.say("/yes P1")


def test_an_ignored_proposal_makes_no_rule(house):
    house.say("Never use emoji in posts", group=True)
    assert house.press(house.mail()[0], "Ignore") == "✓ Ignored P1."
    assert (house.texts(), house.say("/proposals")) == ([], "No proposal is waiting.")


@pytest.mark.whole_team
@pytest.mark.parametrize(
    ("said", "agents"),
    [
        ("小创，以后文案写 300 字以上", ["kelly"]),
        ("小创以后文案写 300 字以上", ["kelly"]),
        ("小创，记住：以后文案写 300 字以上", ["kelly"]),
        ("小智和小创，以后文案写 300 字以上", ["algo", "kelly"]),
        ("文案组，以后文案写 300 字以上", ["kelly", "ross"]),
    ],
)
def test_plain_words_can_call_some_agents_and_a_button_widens_the_rule(house, said, agents):
    house.configure(agents={"kelly": {"aliases": ["小创"]}}, groups={"文案组": ["kelly", "ross"]})
    receipt = house.reply_to(said)
    assert house.holders("- 以后文案写 300 字以上 (R1)", "AGENTS.md") == agents
    house.press(receipt, "All agents")
    assert house.holders("(R1)", "AGENTS.md") == list(AGENTS)


@pytest.mark.small_team("kelly")
def test_a_correction_to_an_agents_own_bot_is_proposed_for_that_agent(house):
    house.say("@Kelly_bot stop putting hashtags in the posts", group=True, for_someone_else=True)
    assert "P1 stop putting hashtags in the posts (kelly)" in house.mail()[0].text


@pytest.mark.small_team("kelly")
def test_a_list_gives_several_rules_that_are_undone_together(house):
    receipt = house.say("记住：\n1、别用表情\n2、kelly：标题不超过二十字\n3、别用表情。")
    assert [(rule.text, rule.scope) for rule in house.rules()] == [("别用表情。", ()), ("标题不超过二十字", ("kelly",))]
    assert receipt.count("✓") == 2
    house.say("/undo")
    assert house.texts() == []


def test_several_lines_are_one_rule(house):
    house.say("/remember Quotes go out as PDF.\r\nWord files get lost.")
    assert "- Quotes go out as PDF. Word files get lost. (R1)" in house.read("pm", "AGENTS.md")


def test_that_again_is_never_saved_bare(house):
    assert "Not saved" in house.say("Don't do that again")
    assert house.say("Don't do that again", group=True, quoted="Posted with 9 hashtags") is None
    assert 'Don\'t do that again ("Posted with 9 hashtags")' in house.mail()[0].text
    assert house.texts() == []


def edit(house, message_id, text, **how):
    house.wait(seconds=5)
    return house.say(text, id=message_id, edited_at=house.now, **how)


@pytest.mark.whole_team
def test_editing_the_message_rewords_its_rule(house):
    house.say("/remember quote in EUR", id="7")
    assert 'R1 is with all 7 agents.\n"quote in USD"' in edit(house, "7", "/remember quote in USD")
    assert edit(house, "7", "/remember quote in USD") is None
    assert "changed nothing" in edit(house, "7", "thanks")
    assert [(rule.id, rule.text, rule.count) for rule in house.rules()] == [("R1", "quote in USD", 1)]


def test_editing_a_list_adds_and_removes_its_rules(house):
    house.say("/remember\n- be brief\n- cite sources\n- sign posts", id="7")
    edit(house, "7", "/remember\n- sign posts\n- be brief")
    assert house.texts() == ["be brief", "sign posts"]


@pytest.mark.small_team("kelly")
def test_an_edit_mends_a_refused_message_but_revives_and_repeats_nothing(house):
    house.say("/remember @kely be brief", id="7")
    assert "R1 is with kelly" in edit(house, "7", "/remember @kelly be brief")
    house.say("/remember cite sources")
    house.say("/forget R1")
    assert edit(house, "7", "/remember @kelly be very brief") is None
    house.say("/undo", id="8")
    assert "the edit changed nothing" in edit(house, "8", "/undo ")
    assert house.texts() == ["be brief", "cite sources"]


def test_editing_a_repeat_does_not_reword_the_older_rule(house):
    house.say("/remember be brief")
    house.say("/remember be brief", id="7")
    edit(house, "7", "/remember cite sources")
    assert house.texts() == ["be brief", "cite sources"]


def test_editing_an_overheard_correction_replaces_its_proposal(house):
    house.say("Never use emoji in posts", group=True, id="7")
    edit(house, "7", "Never use hashtags in posts", group=True)
    (proposal,) = (reply for reply in house.mail() if reply.text)
    assert "P2 Never use hashtags" in proposal.text
    assert house.mail(GROUP) == []


@pytest.mark.small_team("kelly")
@pytest.mark.parametrize(
    "said",
    [
        "私下记住以后别提我的 divorce",
        "private never mention my divorce",
        "/privte never mention my divorce",
        "/remember kelly: /private never mention my divorce",
        "/remember @kelly private: never mention my divorce",
        "/remember no hashtags\n/private never mention my divorce",
    ],
)
def test_a_try_at_privacy_never_ends_in_a_shared_file(house, said):
    house.say(said)
    assert house.holders("divorce", "AGENTS.md") == []


@pytest.mark.parametrize(
    "said",
    [
        "Private keys must never be committed to git",
        "私下联系客户以后一律不允许",
        "Privately held companies should never be listed with a ticker",
        "Between us and the client, always use English",
    ],
)
def test_a_rule_about_something_private_is_shared(house, said):
    reply = house.reply_to(said)
    if not house.rules():
        house.say("/yes P1")
    assert [(rule.text, rule.private) for rule in house.rules()] == [(said, False)], reply


def test_repeating_a_private_rule_in_plain_words_keeps_it_private(house):
    house.say("/private never tell Bob about the layoffs")
    house.say("Never tell Bob about the layoffs")
    assert [(rule.private, rule.count) for rule in house.rules()] == [(True, 2)]


def test_remember_said_in_reply_to_a_colleague_is_only_proposed(house):
    assert house.say("Remember: bring your laptop", group=True, for_someone_else=True) is None
    assert (house.texts(), len(house.mail())) == ([], 1)


@pytest.mark.whole_team
def test_an_edit_can_widen_a_rule_but_does_not_take_back_a_later_rewording(house):
    house.say("/remember kelly: use tables", id="7")
    edit(house, "7", "/remember use tables")
    house.say("/edit R1 use charts")
    edit(house, "7", "/remember use tables.")
    assert house.holders("use charts", "AGENTS.md") == list(AGENTS)


def test_editing_an_overheard_correction_away_withdraws_its_proposal(house):
    house.say("Never use emoji in posts", group=True, id="7")
    edit(house, "7", "lol ignore that", group=True)
    assert house.say("/proposals") == "No proposal is waiting."
