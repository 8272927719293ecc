"""Seven agents live through a fortnight, with every job run by the relay's own timers."""

import os
import subprocess
from datetime import date, datetime, time, timedelta

import pytest

from relay.bus.scheduler import Timer
from tests.household import SHANGHAI
from tests.openclaw.stand_in import StandIn, agent_says, entry, owner_says

pytestmark = pytest.mark.slow

FIRST = date(2026, 4, 7)
DAYS = [FIRST + timedelta(number) for number in range(14)]
BUDGET = 900
TOPICS = ("lenses", "brackets", "cables", "licences", "servers", "monitors", "spares", "manuals", "freight")
TOPICS += ("warranty", "training", "audits", "labels", "tripods")
WRITERS = ("main", "algo", "pm", "kelly", "ross")
PROSE = "They run three plants in the south, buy through a distributor, and renew their contracts each spring.\n"


def at(day, hour):
    return datetime.combine(day, time(hour), SHANGHAI)


def note_of(agent, day):
    topic = TOPICS[DAYS.index(day)]
    text = f"## Decisions\n- The {agent} desk buys {topic} quarterly\n## Done\n- Listed the {topic} for {agent}\n"
    if (agent, day) == ("pm", DAYS[0]):
        text += "- [[customers/Acme]] owns part of [[customers/Globex]]\n- Globex opened a second plant\n"
        text += "- Acme has 12 cameras\n## To do\n- Send the March invoice to the distributor\n"
    if (agent, day) == ("pm", DAYS[1]):
        text += "- Sent the March invoice to the distributor\n"
    if (agent, day) == ("algo", DAYS[10]):
        text += "- Acme has 14 cameras\n"
    return text


def plant_faults(wiki):
    pages = {"Orphan": PROSE, "Thin": "See [[Acme]].\n", "Broken": f"{PROSE}See [[Acme]] and [[Nowhere]].\n"}
    pages["Stale"] = f"{PROSE}See [[Acme]].\n- 2025-11-03 Last visited\n"
    for name, text in pages.items():
        (wiki / "customers" / f"{name}.md").write_text(text)
    os.utime(wiki / "customers" / "Stale.md", (at(date(2025, 11, 3), 9).timestamp(),) * 2)


@pytest.fixture
def openclaw(house, monkeypatch):
    with StandIn(house.root / "stand-in") as stand_in:
        stand_in.install(monkeypatch)
        yield stand_in


def test_all_three_layers_stay_right_and_the_patrol_finds_what_was_planted(house, openclaw):
    on = {"enabled": True}
    jobs = {"journal": on, "distill": on | {"budget": BUDGET}, "wiki": on, "patrol": on, "backup": on}
    house.configure(upkeep=jobs, briefing={"run_history": True, "to": ["telegram:1"]})
    house.say("/remember be brief")
    timers = [Timer(house.app.context, job) for job in house.app.bus.jobs]
    wiki, runs, briefings = house.home.path / "wiki", [], {}
    for timer in timers:
        timer.tick()
    for day in DAYS:
        for agent in WRITERS:
            house.write(agent, f"memory/{day}.md", note_of(agent, day))
        runs.append(entry("ops", "digest", at(day, 17), error="portal said 503" if day.day % 5 == 0 else None))
        openclaw.serve(runs)
        openclaw.converse("ops", owner_says("my secret plan", at(day, 15)), agent_says("noted", at(day, 15)))
        if day == DAYS[10]:
            plant_faults(wiki)
            house.write("patent", "MEMORY.md", house.read("patent", "MEMORY.md") + "- a long story\n" * 1_200)
        for hour in (1, 3, 5, 6, 8):
            house.now = at(day + timedelta(1), hour)
            for timer in timers:
                timer.tick()
            for reply in house.mail("telegram:1"):
                briefings[day] = reply.plain()
        house.settle()
        assert "✗ journal" not in (status := house.status()) and "✗ distill" not in status, status
        for agent in WRITERS:
            memory = house.read(agent, "MEMORY.md")
            assert (
                0
                < memory.index("<!-- sayonce:distilled:end -->") - memory.index("<!-- sayonce:distilled:start")
                <= BUDGET
            )

    # Daily notes: the agents' own are untouched, and ours fill the gaps without quoting a chat.
    assert all(house.read(agent, f"memory/{day}.md") == note_of(agent, day) for agent in WRITERS for day in DAYS)
    for day in DAYS:
        journal = house.read("ops", f"memory/{day}.md")
        assert ("digest" in journal, "secret" in journal) == (True, False)
        assert "No work" in house.read("patent", f"memory/{day}.md")

    # MEMORY.md: the newest decisions, the rule and the agent's own text; older decisions are in the archive.
    memory = house.read("pm", "MEMORY.md")
    archive = "".join(file.read_text() for file in (house.home.path / "distilled" / "pm").iterdir())
    assert all(words in memory for words in ("buys tripods", "be brief (R1)", "What pm knows."))
    assert "buys lenses" in archive
    assert all((memory + archive).count(f"buys {topic}") == 1 for topic in TOPICS)
    assert "March invoice" not in memory + archive
    assert "Recurrence-Count: 3" in house.read("ops", ".learnings/ERRORS.md")

    # The wiki: two agents' facts meet on one page, with links both ways.
    acme, globex = ((wiki / "customers" / f"{name}.md").read_text() for name in ("Acme", "Globex"))
    assert all(words in acme for words in ("12 cameras (pm,", "14 cameras (algo,", "[[Globex]]"))
    assert "[[Acme]]" in globex

    # The second Monday's patrol ran before its briefing.
    assert "patent: MEMORY.md has" in briefings[DAYS[12]] and "Orphan" not in briefings[DAYS[12]]
    assert "patent: MEMORY.md has" not in briefings[DAYS[13]]
    findings = house.run("run", "patrol", "--dry-run").output
    planted = (
        "Orphan.md: orphaned",
        "Thin.md: thin",
        "Broken.md: broken link",
        "Stale.md: stale",
        "patent",
    )
    assert [fault for fault in planted if fault not in findings] == []

    log = subprocess.run(
        ["git", "--git-dir", house.home.path / "backup" / "sayonce.git", "log", "--all", "--oneline"],
        capture_output=True,
        text=True,
    )
    assert log.stdout.count("\n") >= len(DAYS)
