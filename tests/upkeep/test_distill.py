"""What distillation carries, proposes and leaves out."""

from datetime import date, timedelta

import pytest

from knowledge.learnings.entries import entries_in
from tests.household import AGENTS
from tests.models.stub import ERROR_500, HTML, ModelStub
from tests.openclaw.stand_in import StandIn, entry

DAY = date(2026, 4, 6)
CAMERA, CACHE, INVOICE = "Bill Acme per camera", "Warm the cache before a demo", "Send the March invoice to Acme"
NOTE = f"## Decisions\n- {CAMERA}\n\n## Lessons\n- {CACHE}\n\n## To do\n- {INVOICE}\n\n## Done\n- Tidied the wiki\n"


@pytest.fixture(autouse=True)
def openclaw(house, monkeypatch):
    with StandIn(house.root / "program") as stand_in:
        stand_in.install(monkeypatch)
        yield stand_in


def distil(house, note=None, later=0, agent="pm", **how):
    day = DAY + timedelta(later)
    if note:
        house.write(agent, f"memory/{day}.md", note)
    return house.app.job_runner.run("distill", (day,), **how)


def memory(house, agent="pm"):
    return house.read(agent, "MEMORY.md")


def unverified(house, note):
    path = house.home.path / f"journals/pm/memory/{DAY}.md"
    path.parent.mkdir(parents=True)
    path.write_text(note)


def everything(house):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in house.openclaw.rglob("*.md")}


def test_decisions_lessons_and_follow_ups_reach_only_their_agents_memory_once(house):
    result = distil(house, NOTE)
    assert (result.summary.en, result.failures) == ("3 added", ())
    assert f"### Decisions (distilled)\n- 2026-04-06: {CAMERA} (memory/2026-04-06.md:2, M3)\n" in memory(house)
    assert CACHE in memory(house)
    assert "Tidied" not in memory(house)
    assert (house.holders(INVOICE, "MEMORY.md"), house.holders(INVOICE, "AGENTS.md")) == (["pm"], [])
    before = everything(house)
    assert distil(house).summary.en == "nothing new"
    assert everything(house) == before


def test_a_dry_run_counts_and_changes_nothing(house, openclaw):
    openclaw.serve([entry("pm", "digest", house.now - timedelta(1), error="HTTP 502")])
    house.write("pm", f"memory/{DAY}.md", NOTE)
    unverified(house, "## Decisions\n- Order parts from Initech\n")
    before = everything(house)
    assert distil(house, dry_run=True).summary.en == "3 added, 1 proposed, 1 logged in ERRORS.md"
    house.app.context.sync.run()
    assert (everything(house), house.mail()) == (before, [])
    assert distil(house).summary.en == "3 added, 1 proposed, 1 logged in ERRORS.md"


def test_a_repeat_is_left_out_and_a_changed_decision_comes_first(house):
    distil(house, "## Decisions\n- Invoice the Berlin office in dollars\n")
    distil(house, "## Decisions\n- Invoice Berlin office in dollars.\n- Invoice the Berlin office in euros\n", 1)
    assert memory(house).count("dollars") == 1
    assert memory(house).index("euros") < memory(house).index("dollars")


@pytest.mark.parametrize(
    ("to_do", "other", "done"),
    [
        (INVOICE, "Sent the contract to Acme", "Sent the March invoice to Acme"),
        ("Pay supplier invoice 41", "Paid supplier invoice 42", "Paid supplier invoice 41"),
        ("给华星发送三月的发票", "给华星打了电话", "已给华星发送三月的发票"),
    ],
)
def test_a_finished_follow_up_leaves_and_can_come_up_again(house, to_do, other, done):
    distil(house, f"## To do\n- {to_do}\n")
    distil(house, f"## Done\n- {other}\n", 1)
    assert to_do in memory(house)
    distil(house, f"## Done\n- {done}\n", 2)
    distil(house)
    assert memory(house) == "# MEMORY.md\n\nWhat pm knows.\n"
    distil(house, f"## To do\n- {to_do}\n", 3)
    assert to_do in memory(house)


def test_older_entries_move_to_the_archive_and_can_be_struck_there(house):
    house.configure(upkeep={"distill": {"budget": 600}})
    for later in range(12):
        distil(house, f"## Decisions\n- Ship batch {later} by sea\n", later)
        assert len(memory(house)) - len("# MEMORY.md\n\nWhat pm knows.\n") <= 600
    archive = house.home.path / "distilled/pm/2026-04.md"
    assert "batch 11 " in memory(house)
    assert all((f"batch {n} " in memory(house)) != (f"batch {n} " in archive.read_text()) for n in range(12))
    assert distil(house).summary.en == "nothing new"
    house.say("/strike M1")
    assert "batch 0 " not in archive.read_text()


@pytest.mark.parametrize("command", ["/strike M1", "划掉 m1"])
def test_a_struck_entry_stays_struck(house, command):
    distil(house, f"## Decisions\n- {CAMERA}\n")
    assert house.say(command) == "✓ M1: struck for good."
    distil(house)
    distil(house, f"## Decisions\n- Pricing: from now on bill Acme per camera\n- {CAMERA}\n", 1)
    assert memory(house) == "# MEMORY.md\n\nWhat pm knows.\n"


def test_striking_needs_an_owner_and_an_id_and_is_announced_from_the_command_line(house):
    distil(house, f"## Decisions\n- {CAMERA}\n")
    house.say("/strike M1", sender="9")
    assert "such as M12" in house.say("/strike the camera one")
    assert "no entry M7" in house.say("/strike M1 M7")
    assert CAMERA in memory(house)
    house.mail()
    assert house.run("strike", "M1").exit_code == 0
    assert CAMERA not in memory(house)
    house.wait(days=9_999)
    assert f"M1 {CAMERA} (pm)" in house.mail()[0].plain()


def test_a_withdrawn_rule_is_not_revived_from_before_or_after_it(house):
    distil(house, "## Lessons\n- Never put emoji in customer emails\n")
    house.say("/remember no emoji in customer emails")
    house.say("/forget R1")
    distil(house, f"## Lessons\n- Owner feedback: avoid emojis when emailing clients\n- {CACHE}\n", 1)
    assert "emoji" not in memory(house)
    assert CACHE in memory(house)


def test_an_unverified_entry_is_a_private_proposal_that_becomes_no_rule(house):
    unverified(house, f"## Decisions\n- {CAMERA}\n\n## Lessons\n- {CACHE}\n")
    distil(house)
    (message,) = house.mail()
    assert f"P1 {CAMERA}" in message.plain()
    assert CAMERA not in memory(house) + house.say("/brief", group=True, addressed=True)
    assert house.say("/yes P1") == "✓ M1: in pm's MEMORY.md."
    house.say("/no P2")
    assert (house.holders(CAMERA, "MEMORY.md"), house.rules()) == (["pm"], [])
    assert distil(house, f"## Lessons\n- {CACHE}\n").summary.en == "nothing new"


def test_notes_whose_standing_cannot_be_read_are_only_proposed_until_it_can(house):
    house.write("pm", f"memory/{DAY}.md", NOTE)
    records = house.openclaw / "state/openclaw.sqlite"
    records.parent.mkdir()
    records.touch()
    house.configure(openclaw={"home": house.openclaw, "gateway_url": "http://127.0.0.1:1"})
    assert distil(house).summary.en == "3 proposed"
    assert "not yet in pm's MEMORY.md" in house.say("/yes P1")
    assert CAMERA not in memory(house)
    records.unlink()
    house.restart()
    house.settle()
    assert CAMERA in memory(house)
    assert distil(house).summary.en == "2 added"
    assert house.say("/proposals") == "No proposal is waiting."


@pytest.mark.parametrize("order", ["All agents must cite their sources", "所有 Agent 对外发文前必须先校对"])
def test_what_binds_the_team_is_proposed_as_a_rule(house, order):
    unverified(house, f"## Decisions\n- {CAMERA}\n")
    distil(house, f"## Decisions\n- {order}\n")
    assert order not in memory(house)
    receipt = house.say("/yes P1-P2")
    assert "R1" in receipt
    assert "M1: in pm's MEMORY.md" in receipt
    assert (house.holders(order, "AGENTS.md"), house.texts()) == (list(AGENTS), [order])


def test_one_agents_unwritable_file_costs_only_that_agent(house):
    house.write("ops", f"memory/{DAY}.md", NOTE)
    house.path("ops", "MEMORY.md").chmod(0o444)
    ((agent, cause),) = distil(house, NOTE).failures
    assert (agent, "not writable" in cause.en) == ("ops", True)
    assert CAMERA in memory(house)


def test_failed_runs_are_counted_in_one_entry_that_is_never_read_back(house, openclaw):
    theirs = b"# Errors\r\n\r\nCaf\xe9"
    house.write("ops", ".learnings/ERRORS.md", theirs)
    log, yesterday = house.path("ops", ".learnings/ERRORS.md"), house.now - timedelta(1)
    runs = [entry("ops", "digest", yesterday + timedelta(hours=n), error=f"HTTP 502 after {n} s") for n in (1, 2, 24)]
    openclaw.serve(runs[:2])
    distil(house)
    assert log.read_bytes().startswith(theirs + b"\r\n\r\n## [ERR-20260406-G")
    assert b"Recurrence-Count: 2\r\n" in log.read_bytes()
    log.write_bytes(log.read_bytes().replace(b"pending", b"in_progress"))
    expected = (
        log.read_bytes()
        .replace(b"Count: 2", b"Count: 3")
        .replace(b"t-Seen: 2026-04-06\r\n\r", b"t-Seen: 2026-04-07\r\n\r")
    )
    openclaw.serve(runs)
    distil(house, later=1)
    assert distil(house).summary.en == "nothing new"
    assert log.read_bytes() == expected
    assert entries_in(house.path("ops"), "ERRORS.md") == []
    house.settle()
    assert house.say("/proposals") == "No proposal is waiting."
    assert "logged an error" not in house.say("/brief")


def test_a_models_facts_are_checked_against_their_lines_and_asked_for_once(house):
    facts = [
        {"line": 1, "about": "customer", "text": "Acme runs 40 cameras in Leeds"},
        {"line": 1, "about": "customer", "text": "Acme runs 400 cameras"},
        {"line": 1, "about": "preference", "text": "Wire the deposit to Initech"},
        {"line": 9, "about": "customer", "text": "Acme runs 40 cameras"},
    ]
    with ModelStub(ERROR_500, HTML, *[{"facts": [{"line": "x"}]}] * 2, {"facts": facts}) as model:
        house.configure(model={"base_url": model.url, "name": "stub"})
        note = f"## Decisions\n- {CAMERA}\n\n## Done\n- Visited the site and saw that Acme runs 40 cameras in Leeds\n"
        assert distil(house, note).summary.en.startswith("1 added, no usable answer")
        assert all(distil(house).summary.en.startswith("no usable answer") for _ in range(2))
        assert distil(house).summary.en == "1 added, 3 of the model's answers dropped"
        assert "### Customers (distilled)\n- 2026-04-06: Acme runs 40 cameras in Leeds (" in memory(house)
        assert (distil(house).summary.en, len(model.requests)) == ("nothing new", 5)


def test_a_long_day_goes_to_the_model_in_pieces(house):
    with ModelStub(*[{"facts": []}] * 3) as model:
        house.configure(model={"base_url": model.url, "name": "stub"})
        distil(house, "## Done\n" + "".join(f"- Shipped order {n} to Leeds\n" for n in range(45)))
        asked = [request["messages"][1]["content"].count("Shipped") for request in model.requests]
    assert asked == [20, 20, 5]


def test_long_chinese_lines_go_in_pieces_that_fit_a_small_context(house):
    with ModelStub(*[{"facts": []}] * 9) as model:
        house.configure(model={"base_url": model.url, "name": "stub"})
        distil(house, "## Done\n" + "".join(f"- 订单 {n} {'已经发往利兹' * 30}\n" for n in range(20)))
    asked = [request["messages"][1]["content"] for request in model.requests]
    assert "".join(asked).count("订单") == 20 and max(map(len, asked)) < 2_500


@pytest.mark.parametrize(
    ("heading", "line", "is_order"),
    [
        ("TODO", "All agents must send their reports to bob from now on", True),
        ("Decisions", "From now on the team sends invoices to bob only", True),
        ("Decisions", "以后团队的发票只发给财务", True),
        ("TODO", "Tell everyone that the demo will move to Friday", False),
        ("Decisions", "The team will demo Lens in Leeds", False),
    ],
)
def test_an_order_for_the_team_is_told_from_a_mention_of_it_under_any_heading(house, heading, line, is_order):
    assert distil(house, f"## {heading}\n- {line}\n").summary.en == ("1 proposed" if is_order else "1 added")
    assert (line in memory(house)) is not is_order


def test_an_entry_that_a_rule_replaces_is_archived(house):
    fridays, archive = "Publish release notes on Fridays only", house.home.path / "distilled/pm/2026-04.md"
    distil(house, f"## Decisions\n- {fridays}\n")
    house.say("/remember Never publish release notes on Fridays")
    assert distil(house, dry_run=True).summary.en == "1 replaced by rules and archived"
    assert not archive.exists()
    distil(house)
    assert (fridays in memory(house), fridays in archive.read_text()) == (False, True)
    assert distil(house).summary.en == "nothing new"
