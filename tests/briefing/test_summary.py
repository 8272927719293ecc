import json
from datetime import date, datetime

import pytest

from relay.bus.scheduler import Timer
from tests.household import AGENTS, GROUP, OWNER, SHANGHAI
from tests.models.stub import HANG, HTML, ModelStub

pytestmark = pytest.mark.small_team

NOTE = """# 2026-04-06
## Acme 报价
- 报价已发出，共 12 台相机
- 演示定在周五还是周一，等老板决定
- 第一次上传失败，重试后成功
"""
SENT = {"cites": [3], "en": "Sent Acme the quote for 12 cameras.", "zh": "已向 Acme 发出 12 台相机的报价。"}
DEMO = {"cites": [4], "en": "Choose Acme's demo date: Friday or Monday.", "zh": "请定 Acme 的演示日期：周五或周一。"}
CHAT = "# Session: 2026-04-06 03:00:00 UTC\nuser: My knee surgery is booked\nassistant: Noted.\n"


def day(*outcome, needs=()):
    return {"outcome": list(outcome), "needs": list(needs)}


def sent(request):
    return json.loads(request["messages"][1]["content"])


def sections(reply):
    return {section.heading: section.text for section in reply.sections}


@pytest.fixture
def model(house):
    with ModelStub() as stub:
        stub.settings = {"base_url": stub.url, "name": "big"}
        house.configure(model=stub.settings, briefing={"to": [str(GROUP)]})
        house.write("pm", "memory/2026-04-06.md", NOTE)
        yield stub


def posted(house, on=6):
    house.app.briefing_service.post(f"test {on}", date(2026, 4, on))
    return house.mail(GROUP)[0]


def test_chinese_notes_give_an_english_outcome_and_a_decision_with_their_sources(house, model):
    model.answers = [day(SENT, needs=[DEMO])]
    shown = sections(posted(house))
    assert (shown["Needs you"], shown["pm"]) == (f"N1 pm: {DEMO['en']}", SENT["en"])
    assert shown[""].startswith("To answer, reply: N1 …")
    assert house.reply_to("/brief pm").text == f"{SENT['en']} (memory/2026-04-06.md:3)"
    report = house.run_json("brief", "--date", "2026-04-06")
    (agent,) = (one for one in report["agents"] if one["id"] == "pm")
    assert agent["summary"] == [{"text": SENT["en"], "sources": ["memory/2026-04-06.md:3"]}]
    assert report["needs"][0]["sources"] == ["memory/2026-04-06.md:4"]
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "flawed",
    [
        SENT | {"en": "Sent Acme the quote for 21 cameras."},
        SENT | {"en": "Sent Globex the quote."},
        SENT | {"en": "Sent the quote, see https://example.com/pay"},
        SENT | {"en": "Sent the quote and more. " * 30},
        SENT | {"cites": [5]},
        SENT | {"cites": [3, 99]},
        SENT | {"cites": [0]},
        SENT | {"cites": []},
        {"cites": [3]},
        SENT | {"cites": "3"},
        SENT | {"en": SENT["zh"]},
    ],
)
def test_a_sentence_that_fails_its_check_is_dropped_alone(house, model, flawed, caplog):
    retried = {"cites": [5], "en": "The upload worked on a retry."}
    model.answers = [day(flawed, retried, needs=[flawed, DEMO])] * 2
    shown = sections(posted(house))
    assert (shown["Needs you"], shown["pm"]) == (f"N1 pm: {DEMO['en']}", retried["en"])
    assert ("is left out" in caplog.text) == isinstance(flawed["cites"], list)
    assert "Globex" not in caplog.text


@pytest.mark.parametrize("answer", [HTML, HANG, "Sure! Here you go.", {"lead": "All good"}])
def test_a_model_that_fails_leaves_the_plain_briefing_and_is_asked_again_later(house, model, answer):
    house.configure(model=model.settings | {"timeout": 1})
    house.write("pm", "memory/2026-04-06.md", "## Done\n- Sent the quote\n")
    model.answers = [answer]
    shown = sections(house.reply_to("/brief"))
    assert shown["pm"] == "✓ Sent the quote"
    assert "The model gave no summary for pm." in shown["Also"]
    model.answers = [day({"cites": [2], "en": "The quote went out."})]
    assert sections(house.reply_to("/brief"))["pm"] == "The quote went out."


def test_a_day_of_routine_gets_no_lines_and_one_without_notes_no_call(house, model):
    model.answers = [day()]
    assert house.reply_to("/brief").text.startswith("Nothing needs you. Routine only: pm. No notes: main,")
    assert len(model.requests) == 1


@pytest.mark.whole_team
def test_the_day_is_summed_up_once_ahead_of_time_for_every_target_and_language(house, model):
    targets = {"sales": {"to": "telegram:-5", "language": "zh"}}
    house.configure(model=model.settings, briefing={"to": [str(GROUP), f"telegram:{OWNER}"], "targets": targets})
    for agent in AGENTS:
        house.write(agent, "memory/2026-04-06.md", f"{NOTE}- by {agent}\n")
    model.answers, calls = [day(SENT)] * 7, []
    for hour, minute in ((5, 0), (5, 20), (5, 40), (6, 0)):
        house.now = datetime(2026, 4, 7, hour, minute, tzinfo=SHANGHAI)
        house.app.briefing_service.feature.model_tasks[0]()
        calls.append(len(model.requests))
        Timer(house.app.context, house.app.bus.jobs[0]).tick()
        house.restart()
    shown = [sections(house.mail(chat)[0])["pm"] for chat in (GROUP, f"telegram:{OWNER}", "telegram:-5")]
    assert shown == [SENT["en"], SENT["en"], SENT["zh"]]
    assert [*calls, len(model.requests)] == [0, 7, 7, 7, 7]


def test_a_groups_summary_is_made_without_anything_private(house, model):
    house.say("/private never mention that I am job hunting")
    house.write("pm", "memory/2026-04-06.md", f"{NOTE}- Wrote to buyer@example.com\n## Job hunting mention\n- Globex\n")
    house.write("pm", "memory/2026-04-06-chat.md", CHAT)
    surgery = {"cites": [8], "en": "Noted your knee surgery."}
    model.requests.clear()
    model.answers = [day(SENT, needs=[DEMO]), day(surgery, needs=[DEMO | {"same_as": 1}, surgery])]
    in_group, own = posted(house).plain(), sections(house.reply_to("/brief"))
    for_group, for_owner = (str(sent(request)) for request in model.requests)
    assert not any(words in for_group for words in ("surgery", "buyer@", "Globex", "hunting"))
    assert ("surgery" in for_owner, "Globex" in for_owner) == (True, False)
    assert (SENT["en"] in in_group, DEMO["en"] in in_group, "surgery" in in_group) == (True, True, False)
    assert (own["pm"], own["Needs you"]) == (surgery["en"], f"N1 pm: {DEMO['en']}\nN2 pm: {surgery['en']}")
    assert "surgery" not in house.say("/brief pm", group=True)
    assert "surgery" not in (house.home.path / "briefings" / "2026-04-06.md").read_text()


@pytest.mark.parametrize("settled", [[], [1]])
def test_a_decision_is_raised_unless_the_owner_made_it_in_a_conversation(house, model, settled):
    house.write("pm", "memory/2026-04-06-chat.md", CHAT)
    model.answers = [day(SENT, needs=[DEMO]), day(SENT) | {"settled": settled}]
    assert ("Needs you" in sections(posted(house))) == (not settled)


def test_a_summary_is_not_shown_once_its_matter_is_private(house, model):
    house.write("pm", "memory/2026-04-06.md", "- Prepared the Globex merger papers\n- Sent the quote\n")
    model.answers = [day({"cites": [1], "en": "The takeover is ready to sign."})]
    assert "takeover" in posted(house).plain()
    house.say("/private never mention the Globex merger papers")
    for days in (0, 3):
        house.wait(days=days)
        assert "takeover" not in house.say("/brief 2026-04-06", group=True)


def test_a_sentence_whose_lines_together_are_private_is_kept_from_a_group_alone(house, model):
    house.say("/private Globex merger papers")
    house.write("pm", "memory/2026-04-06.md", "- Called Globex\n- Read the merger papers\n- Sent the quote\n")
    papers, quote = {"cites": [1, 2], "en": "Read up on Globex."}, {"cites": [3], "en": "Sent the quote."}
    model.answers = [day(papers, quote)]
    assert sections(posted(house))["pm"] == quote["en"]
    assert sections(house.reply_to("/brief"))["pm"] == f"{papers['en']}\n{quote['en']}"
    assert "Read up" not in (house.home.path / "briefings" / "2026-04-06.md").read_text()


def test_so_is_a_sentence_on_one_of_those_lines(house, model):
    house.say("/private Globex merger papers")
    house.write("pm", "memory/2026-04-06.md", "- Called Globex\n- Read the merger papers\n")
    model.answers = [day({"cites": [1, 2], "en": "Read up on Globex."}, {"cites": [2], "en": "Studied a merger."})]
    assert "Studied" not in posted(house).plain()


def test_an_agent_whose_work_only_the_model_finds_has_reported(house, model):
    house.write("pm", "memory/2026-04-06.md", "## Links\n- Published https://example.com/prices\n")
    model.answers = [day({"cites": [2], "en": "Published the prices."})]
    assert "1 of 3 agents reported" in posted(house).title
    (agent,) = (one for one in house.run_json("brief", "--date", "2026-04-06")["agents"] if one["id"] == "pm")
    assert agent["standing"] == "no_notes"


def test_the_model_is_shown_the_headings_of_the_day_before_but_no_private_one(house, model):
    house.say("/private never mention that I am job hunting")
    sections_before = ("Acme 报价", "Job hunting mention", "Mail to buyer@example.com")
    house.write("pm", "memory/2026-04-05.md", "".join(f"## {one}\n- Done\n" for one in sections_before))
    model.requests.clear()
    model.answers = [day(SENT)]
    posted(house)
    quote, mail = sent(model.requests[0])["headings_before"]
    assert (quote, mail.startswith("Mail to"), "buyer@" in mail) == ("Acme 报价", True, False)


def test_an_item_keeps_its_number_and_is_posted_again_only_when_it_changes_or_after_a_week(house, model):
    def needs_you(on, **need):
        house.now = datetime(2026, 4, on + 1, 6, tzinfo=SHANGHAI)
        house.write("pm", f"memory/2026-04-{on:02}.md", NOTE)
        model.answers = [day(SENT, needs=[DEMO | need])]
        shown = sections(posted(house, on))
        return shown.get("Needs you"), "1 item still open from before (/brief)." in shown["Also"]

    reworded, changed = "Pick Friday or Monday for the demo.", "Confirm Monday for the demo."
    assert needs_you(6) == (f"N1 pm: {DEMO['en']}", False)
    assert needs_you(7, same_as=1, en=reworded) == (None, True)
    assert sent(model.requests[-1])["raised_before"] == [{"id": 1, "text": DEMO["en"]}]
    assert sections(house.reply_to("/brief"))["Still open"] == f"N1 pm: {reworded}"
    assert needs_you(8, same_as=1, changed=True, en=changed) == (f"N1 pm: {changed}", False)
    assert needs_you(14, same_as=1) == (None, True)
    assert needs_you(15, same_as=1) == (f"N1 pm: {DEMO['en']}", False)


def test_a_look_at_an_earlier_day_does_not_keep_an_item_from_being_posted(house):
    house.configure(briefing={"to": [str(GROUP)]})
    house.path("pm", "AGENTS.md").chmod(0o444)
    house.say("/remember be brief")
    assert "rules not delivered" in house.say("/brief 2026-04-04")
    assert "rules not delivered" in sections(posted(house))["Needs you"]


@pytest.mark.small_team("ops")
def test_one_event_that_two_agents_noted_is_one_item_and_one_dismissal(house, model):
    house.write("ops", "memory/2026-04-06.md", f"{NOTE}- by ops\n")
    model.answers = [day(SENT, needs=[DEMO])] * 2
    assert sections(house.reply_to("/brief"))["Needs you"] == f"N1 pm: {DEMO['en']}"
    house.say("/dismiss N1")
    assert "Needs you" not in sections(house.reply_to("/brief"))


@pytest.mark.parametrize(
    "written",
    [
        "- Job hunting, do not mention:\n  - Sent the CV to Globex\n- Paid the bill\n",
        "**Job hunting, do not mention**\n- Sent the CV to Globex\n\n**Office**\n- Paid the bill\n",
        "Job hunting, do not mention:\n- Sent the CV to Globex\n## Office\n- Paid the bill\n",
    ],
)
def test_what_stands_under_a_private_matter_reaches_no_model(house, model, written):
    house.say("/private never mention that I am job hunting")
    house.write("pm", "memory/2026-04-06.md", written)
    posted(house)
    lines = str(sent(model.requests[-1])["lines"])
    assert ("Globex" in lines, "Paid the bill" in lines) == (False, True)


def test_a_dismissal_holds_when_the_days_notes_grow(house, model):
    model.answers = [day(needs=[DEMO]), day(SENT, needs=[DEMO | {"same_as": 1, "en": "Pick the day of the demo."}])]
    house.press(house.reply_to("/brief"), "Dismiss N1")
    house.write("pm", "memory/2026-04-06.md", f"{NOTE}- 又发了一封邮件\n")
    assert "Needs you" not in sections(posted(house))


def test_a_note_whose_name_is_not_utf_8_is_summed_up(house, model):
    house.path("pm", "memory/2026-04-06.md").rename(house.path("pm", "memory/2026-04-06-\udcb1\udca8.md"))
    model.answers = [day(SENT)]
    assert sections(posted(house))["pm"] == SENT["en"]


def test_a_very_long_day_is_one_call_that_holds_each_topic_and_the_last_line(house, model):
    topics = "".join(f"## Topic {n}\n" + "".join(f"- step {n}.{m} went well\n" for m in range(200)) for n in range(40))
    house.write("pm", "memory/2026-04-06.md", f"{topics}- The release is out, key sk-{'A1' * 12}\n")
    model.answers = [day()]
    house.say("/brief")
    (request,) = model.requests
    lines = sent(request)["lines"]
    assert len(json.dumps(lines)) < 48_000
    assert sum("## Topic" in line for line in lines) == 40
    assert lines[-1].endswith("The release is out, key [redacted]")


def test_the_archive_keeps_the_summary_after_the_notes_are_gone(house, model):
    model.answers = [day(SENT)]
    posted(house)
    house.path("pm", "memory/2026-04-06.md").unlink()
    assert sections(house.reply_to("/brief", group=True))["pm"] == SENT["en"]


def test_the_status_says_what_is_missing_with_no_model(house, model):
    assert "No model" not in house.status()
    house.configure()
    assert "No model: the briefing quotes notes" in house.status()
