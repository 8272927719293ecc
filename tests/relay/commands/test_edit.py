from datetime import datetime

import pytest

from relay.nlp.dates import parse_deadline
from tests.household import AGENTS, SHANGHAI, eventually

pytestmark = pytest.mark.small_team


@pytest.mark.whole_team
def test_edit_rewords_and_points_at_the_agents_own_copies(house):
    house.say("/remember Quotes go out as PDF files")
    house.write("pm", "TOOLS.md", "# Tools\n\n- **quotes go out as pdf files**, said the owner\n- PDF tool: qpdf\n")
    assert house.say("修改 R1 改为：Quotes go out as Word files").endswith("never edit: pm/TOOLS.md:3.")
    assert house.holders("as Word files (R1)", "MEMORY.md") == list(AGENTS)
    assert "copied" not in house.say("/remember be brief") + house.say("/forget R2")
    house.say("/undo")
    house.write("ops", "MEMORY.md", house.read("ops", "MEMORY.md") + "Always be brief.\n")
    assert "ops/MEMORY.md:9" in house.say("/forget R2")


@pytest.mark.whole_team
def test_why_tells_a_rules_story(house):
    house.say("/remember quote in EUR", group=True)
    house.wait(days=1)
    house.say("/edit R1 quote in USD")
    assert house.say("/why r1").startswith(
        "R1 quote in USD\n"
        "2026-04-07 10:00 given by owner in telegram:-100: quote in EUR\n"
        "2026-04-08 10:00 reworded by owner in a private chat on Telegram\n"
        "It is with 7 of 7 agents."
    )


@pytest.mark.small_team("ops")
def test_a_third_time_pins_a_rule_first_and_into_soul_md_where_that_exists(house):
    house.write("pm", "SOUL.md", "# Soul\n")
    house.say("/remember be brief")
    house.say("/remember no emoji")
    assert "Every agent already had it in AGENTS.md, and missed it." in house.say("/remember No emoji!")
    assert house.read("pm", "SOUL.md") == "# Soul\n"
    assert "Given 3 times now. Pinned" in house.say("/remember no emoji")
    assert "- no emoji (R2)\n- be brief (R1)" in house.read("ops", "AGENTS.md")
    assert house.holders("no emoji", "SOUL.md") == ["pm"]
    assert "be brief" not in house.read("pm", "SOUL.md")
    assert not house.path("ops", "SOUL.md").exists()
    house.say("/pin R2 off")
    assert house.read("pm", "SOUL.md") == "# Soul\n"


@pytest.mark.whole_team
def test_a_repeat_says_which_agent_never_had_the_rule(house):
    house.path("pm", "AGENTS.md").chmod(0o444)
    house.say("/remember no emoji")
    house.path("pm", "AGENTS.md").chmod(0o644)
    receipt = house.say("/remember no emoji")
    assert "main, algo, kelly, ross, ops, patent already had it" in receipt
    assert "These did not have it:\npm: AGENTS.md is not writable" in receipt


def test_another_scope_or_visibility_is_another_rule(house):
    for said in ("/remember no emoji", "/remember @pm no emoji"):
        house.say(said)
    assert "which is shared" in house.say("/private no emoji")
    assert [rule.count for rule in house.rules()] == [1, 1, 1]


@pytest.mark.parametrize(
    ("label", "left"),
    [
        ("Replace R1", [("报价一律用美元", 1)]),
        ("Same rule", [("报价一律用人民币", 2)]),
        ("Keep both", [("报价一律用人民币", 1), ("报价一律用美元", 1)]),
    ],
)
def test_a_similar_rule_is_saved_and_the_owner_decides(house, label, left):
    house.say("记住：报价一律用人民币")
    receipt = house.reply_to("记住：报价一律用美元")
    assert 'may repeat or contradict R1 "报价一律用人民币"' in receipt.text
    assert len(house.rules()) == 2
    assert house.press(receipt, label).startswith("✓")
    assert [(rule.text, rule.count) for rule in house.rules()] == left


@pytest.mark.whole_team
def test_replacing_for_one_agent_leaves_the_others_their_rule(house):
    house.say("/remember quote prices in euros")
    house.press(house.reply_to("/remember @pm quote prices in dollars"), "Replace R1")
    assert house.holders("in dollars", "AGENTS.md") == ["pm"]
    assert house.holders("in euros", "AGENTS.md") == [agent for agent in AGENTS if agent != "pm"]


@pytest.mark.small_team("ross")
def test_a_rule_is_narrowed_by_two_buttons_or_by_typing(house):
    (narrow,) = (one for one in house.reply_to("/remember be brief").buttons if one.label == "Only some…")
    house.press(house.reply_to(narrow.command), "ross")
    assert house.holders("be brief", "MEMORY.md") == ["ross"]
    house.say("范围 R1 小智、PM")
    assert house.holders("be brief", "MEMORY.md") == ["algo", "pm"]


async def test_a_rule_ends_by_itself(house):
    house.configure(telegram={"allow": ["1"]})
    house.say("/remember the office is closed")
    assert "It ends on 2026-04-14 at 10:00." in house.say("/until R1 7d")
    async with house.serving():
        house.wait(days=7)
        await eventually(lambda: not house.holders("closed", "AGENTS.md"))
    assert "ended" in house.say("/why R1")


@pytest.mark.parametrize("written", ["2d", "48 Hours", "两天", "２天后"])
def test_the_ways_to_write_a_span(written):
    assert parse_deadline(written, datetime(2026, 12, 30, 9, tzinfo=SHANGHAI)) == datetime(
        2027, 1, 1, 9, tzinfo=SHANGHAI
    )


@pytest.mark.parametrize("written", ["2027-01-01", "1月1日", "后天"])
def test_a_date_means_the_end_of_that_day(written):
    assert f"{parse_deadline(written, datetime(2026, 12, 30, 9, tzinfo=SHANGHAI)):%F %R}" == "2027-01-01 23:59"


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("/until R1 soon", "such as 7d"),
        ("/until R1 2020-01-01", "has not passed"),
        ("/edit R1", "new wording"),
        ("/edit R1 the password is hunter42", "credential"),
        ("/pin R1 maybe", "/pin R1 off"),
        ("/scope R1 nobody", "No agent is called"),
        ("/same R1 R1", "two rules"),
        ("/yes please", "such as P3"),
        ("/starters 9", "1 to 4"),
    ],
)
def test_a_slip_is_explained_and_changes_nothing(house, said, answer):
    house.say("/remember be brief")
    before = house.rules()
    assert answer in house.say(said)
    assert house.rules() == before


def test_a_long_list_pages(house):
    house.say("/remember\n" + "".join(f"- rule number {number}\n" for number in range(1, 46)))
    first = house.reply_to("/rules pm")
    assert ("R20 " in first.text, "R21 " in first.text) == (True, False)
    assert "R21 " in house.press(first, "Next page")
    assert "R45 rule number 45\nPage 3 of 3" in house.say("规则 3")
    assert house.run("rules").stdout.count("\n") == 46


def test_starter_rules_apply_only_when_chosen_and_only_once(house):
    menu = house.reply_to("/starters")
    assert house.texts() == []
    for _ in range(2):
        house.press(menu, "Take 3")
    assert [(rule.text, rule.count) for rule in house.rules()] == [("Run it before calling it done.", 1)]
