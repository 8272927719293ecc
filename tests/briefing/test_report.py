from datetime import date

import pytest

from relay.dates import day_meant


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
        "No notes\nmain, algo, pm, kelly, ross, patent\n\n"
        "Corrections\nR2 be brief"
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
    assert day_meant(written, date(2026, 1, 1)) == date(2025, 12, 31)
