import pytest


def lines(count):
    return "".join(f"- Looked at part {number}\n" for number in range(count))


def briefed(house, note, **how):
    house.write("pm", "memory/2026-04-06.md", note)
    return {one.heading: one.text for one in house.reply_to("/brief", **how).sections}


DAYS = {
    "the longest subject leads and a minor one is left out": (
        f"# Daily log\n## Price list\n{lines(6)}## Label printer (14:00)\n{lines(12)}## Lunch order\n{lines(1)}",
        "Topics: Label printer; Price list",
    ),
    "a subject goes by its last heading": (
        f"## Label printer jams\n{lines(12)}## Label printer fixed\n{lines(1)}",
        "Topics: Label printer fixed",
    ),
    "labels and heartbeats are no subjects": (
        f"## Done\n### Evening session: Price list\n{lines(2)}## Heartbeat check at the office\n{lines(9)}"
        f"## Next steps\n### Trade fair\n{lines(9)}## Printer status\n{lines(9)}",
        "Topics: Price list",
    ),
    "Chinese labels": (f"## 关键信息\n{lines(9)}## 更新：扫码枪驱动 ✅ 完成\n{lines(3)}", "Topics: 扫码枪驱动"),
    "a step under a subject is not ticked": (
        "## Newsletter schedule\n- 06:00 Draft created\n- 07:00 Posted\n## Done\n- Sent the quote\n- a.csv - totals",
        "Topics: Newsletter schedule\n✓ Sent the quote",
    ),
    "wording alone earns no tick": ("- The form was sent by post\n- Tape", "· The form was sent by post"),
    "a known issue is told and not asked": ("## Known issues\n- The scanner jams", "⚠ The scanner jams"),
}


@pytest.mark.parametrize("day", DAYS)
def test_a_day_is_told_by_its_subjects_and_listed_results(house, day):
    note, expected = DAYS[day]
    assert briefed(house, note)["pm"] == expected


def test_a_daily_heading_is_named_only_when_there_is_nothing_else(house):
    usual = f"## Inbox sweep\n{lines(9)}"
    for day in (3, 5):
        house.write("pm", f"memory/2026-04-0{day}.md", usual)
    assert briefed(house, f"{usual}## Price list\n{lines(3)}")["pm"] == "Topics: Price list"
    shown = briefed(house, usual)
    assert (shown["pm"], shown[""]) == ("Topics: Inbox sweep", "The rest: /brief pm")


def test_a_group_is_not_shown_a_subject_that_repeats_a_private_rule(house):
    house.say("/private never mention that I am job hunting")
    note = f"## Avoid any mention of job hunting\n### Boards\n{lines(3)}## Price list\n{lines(3)}"
    assert "hunting" in briefed(house, note)["pm"]
    assert briefed(house, note, group=True)["pm"] == "Topics: Price list"


@pytest.mark.parametrize(
    "note",
    [
        "## Spring poster\n- Second draft made, awaiting Dana's review",
        "## Hosting\n- Decision needed: stay or move",
        "## Needs you\n- Sign the lease",
        "## 待办\n- 报价单等待用戶確認",
        "## Morning\n- The shop token needs re-auth\n## Evening\n- Shop token still needs re-auth",
    ],
)
def test_what_is_put_to_the_owner_is_raised_once(house, note):
    assert len(briefed(house, note)["Needs you"].split("\n")) == 1


@pytest.mark.parametrize(
    "note",
    [
        "## Known issues\n- The scanner jams",
        "- The export is blocked by a rate limit until noon",
        "- The posters are awaiting print shop approval",
        "- If the total is over 500, it needs your approval",
        "- 报价单等待客户确认",
        "- 这一步不需要你确认",
        "## Lessons\n- A refund needs your approval",
        "## Spring poster draft\n- Awaiting your approval\n## Spring poster printed\n- 200 copies",
    ],
)
def test_an_agents_own_trouble_and_a_settled_question_are_not_raised(house, note):
    assert "Needs you" not in briefed(house, f"{note}\n## Done\n- Sent the quote\n")


def test_two_matters_asked_in_the_same_words_are_both_raised(house):
    note = "- The invoice needs your approval\n- The lease needs your approval\n"
    assert len(briefed(house, note)["Needs you"].split("\n")) == 2
