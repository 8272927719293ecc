import shutil
from datetime import date
from pathlib import Path

import pytest

from relay.base import Chat
from relay.base.privacy import Audience
from relay.nlp.dates import parse_day
from tests.household import AGENTS, GROUP

SAMPLES = Path(__file__).parents[1] / "knowledge" / "notes" / "samples"


def note(house, agent, text, day="2026-04-06"):
    house.write(agent, f"memory/{day}.md", text)


def test_the_briefing_lists_work_names_the_silent_and_adds_that_days_corrections(house):
    house.write("ops", "memory/2026-04-07.md", "## Done\n- Renewed the certificates\n")
    house.wait(hours=-11)
    house.say("/remember from the evening before")
    house.wait(hours=2)
    for said in ("/remember be brief", "/remember taken back", "/undo", "/private a secret"):
        house.say(said)
    house.wait(days=1)
    assert house.say("/brief") == (
        "Yesterday · Tue 7 Apr · 1 of 7 agents reported\n\n"
        "ops\n✓ Renewed the certificates\n\n"
        "Also\nNo notes: main, algo, pm, kelly, ross, patent.\n\n"
        "Corrections\nR2 be brief (new)"
    )


def test_the_json_holds_every_item_with_its_source(house):
    work = ["Renewed the certificates", "Paid the bill", "Moved the logs", "Wrote the runbook", "Cleaned the queue"]
    house.write("ops", "memory/2026-04-07.md", "## Done\n" + "".join(f"- {line}\n" for line in work))
    report = house.run_json("brief", "--date", "2026-04-07")
    (items,) = (agent["items"] for agent in report["agents"] if agent["id"] == "ops")
    assert report["date"] == "2026-04-07"
    assert sorted(items, key=lambda item: item["source"]) == [
        {"kind": "done", "text": text, "source": f"memory/2026-04-07.md:{line}"} for line, text in enumerate(work, 2)
    ]


@pytest.mark.parametrize("written", ["", "Yesterday", "昨天", "2025-12-31", "２０２５/１２/３１", "12-31", "12月31日"])
def test_the_ways_to_write_a_day(written):
    assert parse_day(written, date(2026, 1, 1)) == date(2025, 12, 31)


def test_the_sample_team_reads_as_its_owner_would_want(house):
    team = sorted(folder.name for folder in SAMPLES.iterdir() if folder.is_dir())
    house.set_roster(*team)
    for agent in team:
        shutil.copytree(SAMPLES / agent, house.path(agent), dirs_exist_ok=True)
    reply = house.reply_to("/brief 2026-04-07", group=True)
    sections = {section.heading: section.text for section in reply.sections}
    assert reply.sections[0].heading == "Needs you"
    assert [line.split()[1] for line in sections["Needs you"].split("\n")] == ["ops:"]
    assert sections["Also"] == "Had a conversation, wrote no summary: data.\nNo work: patent.\nNo notes: ideas."
    assert "sk-" not in reply.plain()


def test_a_quiet_day_is_two_lines(house):
    house.set_roster("pm", "ops")
    note(house, "pm", "今日无工作记录")
    assert (
        house.say("/brief")
        == "Yesterday · Mon 6 Apr · 1 of 2 agents reported\nNothing needs you. No work: pm. No notes: ops."
    )


def test_the_rest_of_an_agents_day_is_one_command_away(house):
    work = ["Renewed the certificates", "Paid the bill", "Moved the logs", "Wrote the runbook", "Cleaned the queue"]
    note(house, "algo", "## Done\n" + "".join(f"- {line}\n" for line in work))
    briefing = house.say("/brief")
    assert sum(line in briefing for line in work) == 3
    assert "+2" not in briefing
    assert briefing.endswith("The rest: /brief algo")
    for whole in (
        house.say("简报 小智"),
        house.say("/brief 4月6日 ALGO"),
        house.run("brief", "--date", "2026-04-06").stdout,
    ):
        assert all(line in whole for line in work)
    assert "No agent is called" in house.say("/brief nobody")
    assert "not a date" in house.say("/brief 2026-02-30")


def test_a_group_sees_no_contact_details_and_nothing_that_repeats_a_private_rule(house):
    house.say("/private never mention that I am job hunting")
    done = ["Called Acme on 138 0013 8000 and wrote to buyer@example.com", "Avoided any mention of job hunting"]
    note(
        house,
        "pm",
        "## Done\n" + "".join(f"- {line}\n" for line in done) + "## Blocked\n- Cannot mention job hunting\n",
    )
    assert all(line in house.say("/brief") for line in done)
    for said in ("/brief", "/brief pm"):
        shown = house.say(said, group=True)
        assert "Called Acme on [phone] and wrote to [email]" in shown
        assert "hunting" not in shown


def test_only_an_owners_own_chat_is_posted_the_private_items(house):
    house.configure(briefing={"to": [str(GROUP), "telegram:1", "telegram:9"]})
    note(house, "pm", "## Done\n- Wrote to buyer@example.com\n")
    house.app.briefing_service.post("test", date(2026, 4, 6))
    assert ["buyer@" in house.mail(chat)[0].plain() for chat in (GROUP, "telegram:1", "telegram:9")] == [
        False,
        True,
        False,
    ]


def test_a_bad_note_costs_only_itself_and_an_oversized_one_is_mentioned(house):
    note(house, "pm", b"## Done\n- Sent the \xff quote\n")
    house.write("pm", "memory/2026-04-06-empty.md", "")
    house.write("pm", "memory/2026-04-06-log.md", "x" * (2 * 1024 * 1024 + 1))
    briefing = house.say("/brief")
    assert "quote" in briefing
    assert "pm: Skipped memory/2026-04-06-log.md: it is over 2 MB" in briefing


def test_each_target_has_its_own_title_language_and_agents(house):
    sales = {"to": "telegram:-5", "language": "zh", "agents": ["sales"], "title": "销售日报"}
    house.configure(
        groups={"sales": ["pm"]}, briefing={"title": "Crew", "to": [str(GROUP)], "targets": {"sales": sales}}
    )
    for agent in AGENTS:
        note(house, agent, f"## Blocked\n- {agent} cannot log in\n")
    house.app.briefing_service.post("test", date(2026, 4, 6))
    assert house.mail(GROUP)[0].title == "Crew · Mon 6 Apr · 7 of 7 agents reported"
    for reply in (house.mail("telegram:-5")[0], house.reply_to("/brief", group=True, chat=Chat("telegram", "-5"))):
        assert reply.title == "销售日报 · 4月6日 周一 · 1/1 个 Agent 有记录"
        assert [agent for agent in AGENTS if f"{agent} cannot" in reply.plain()] == ["pm"]


def test_a_posted_briefing_is_archived_and_outlives_its_notes(house):
    house.configure(briefing={"to": [str(GROUP)]})
    house.say("/private never mention that I am job hunting")
    note(house, "pm", "## Done\n- Wrote to buyer@example.com\n- Avoided any mention of job hunting\n")
    house.app.briefing_service.post("test", date(2026, 4, 6))
    house.mail(GROUP)
    kept = (house.home.path / "briefings" / "2026-04-06.md").read_text()
    assert "## pm\n- ✓ Wrote to buyer@example.com\n" in kept
    assert "hunting" not in kept
    shutil.rmtree(house.path("pm", "memory"))
    assert "pm\n✓ Wrote to [email]" in house.say("/brief 2026-04-06", group=True)
    assert house.run("brief", "--date", "2026-04-06").stdout == kept


def test_with_no_model_an_agent_gets_its_subjects_and_no_fragments(house):
    table = "## Done\n| Step | State | Id |\n|---|---|---|\n| Build | passed | a7 |\n"
    steps = "## Invoice run\n- Sent the March invoices\n- Checked the totals\n"
    note(house, "pm", f"{table}\n{steps}## Done\n- Copied /srv/app/logs/old\n- {'Sorted the mail and ' * 12}\n")
    note(house, "ops", table)
    sections = {one.heading: one.text for one in house.reply_to("/brief").sections}
    assert sections["pm"] == "Topics: Invoice run"
    assert sections["Also"].startswith("Notes with no plain result: ops.")


def test_a_matter_made_private_later_or_since_forgotten_stays_out_of_a_group(house):
    note(house, "pm", "## Done\n- Sent the quote\n- Avoided any mention of job hunting\n")
    house.app.briefing_service.renderer.report_for_posting("test", date(2026, 4, 6))
    house.wait(days=3)
    for said in ("/private never mention that I am job hunting", "/forget R1"):
        house.say(said)
        for asked in ("/brief 2026-04-06", "/brief 2026-04-06 pm"):
            shown = house.say(asked, group=True)
            assert "quote" in shown
            assert "hunting" not in shown


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("call 1380013…", "call [phone]…"),
        ("call +1 415 555…", "call [phone]…"),
        ("write to buyer@exam…", "write to [email]…"),
        ("pay DE89 3704 0044 0532 0130 00 today", "pay [number] today"),
        ("身份证11010519491231002X，卡 4111 1111 1111 1111", "身份证[number]，卡 [number]"),
        ("order 5495378 on 2026-04-06, 1500…", "order 5495378 on 2026-04-06, 1500…"),
    ],
)
def test_a_group_sees_no_account_number_and_no_part_of_a_contact_that_was_cut_short(written, shown):
    assert Audience.SHARED.redacted(written) == shown
