"""What distillation carries, proposes and leaves out with no model."""

from datetime import date, timedelta

import pytest

from knowledge.learnings.entries import parse_entries
from relay.sync.distilled.entry import DistilledEntry, Topic
from relay.sync.distilled.store import DistilledEntries
from tests.household import AGENTS
from tests.openclaw.stand_in import StandIn, entry

pytestmark = pytest.mark.small_team

DAY = date(2026, 4, 6)
CAMERA, CACHE, INVOICE = "Bill Acme per camera", "Warm the cache before every demo", "Send the March invoice to Acme"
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
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(note)


def everything(house):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in house.openclaw.rglob("*.md")}


def test_only_decisions_are_carried_and_reach_only_their_agents_memory_once(house):
    result = distil(house, NOTE)
    assert (result.summary.en, result.failures) == ("1 added", ())
    assert f"### Decisions (distilled)\n- 2026-04-06: {CAMERA} (memory/2026-04-06.md:2, M1)\n" in memory(house)
    assert not any(words in memory(house) for words in (CACHE, INVOICE, "Tidied"))
    assert (house.holders(CAMERA, "MEMORY.md"), house.holders(CAMERA, "AGENTS.md")) == (["pm"], [])
    before = everything(house)
    assert distil(house).summary.en == "nothing new"
    assert everything(house) == before


def test_a_dry_run_counts_and_changes_nothing(house, openclaw):
    openclaw.serve([entry("pm", "digest", house.now - timedelta(1), error="HTTP 502")])
    house.write("pm", f"memory/{DAY}.md", NOTE)
    unverified(house, "## Decisions\n- Always order parts from Initech\n")
    before = everything(house)
    assert distil(house, dry_run=True).summary.en == "1 added, 1 proposed, 1 logged in ERRORS.md"
    house.app.context.sync.run()
    assert (everything(house), house.mail()) == (before, [])
    assert distil(house).summary.en == "1 added, 1 proposed, 1 logged in ERRORS.md"


def test_a_repeat_is_left_out_and_a_changed_decision_comes_first(house):
    distil(house, "## Decisions\n- Always invoice the Berlin office in dollars\n")
    later = "- Always invoice Berlin office in dollars.\n- Always invoice the Berlin office in euros\n"
    distil(house, f"## Decisions\n{later}", 1)
    assert memory(house).count("dollars") == 1
    assert memory(house).index("euros") < memory(house).index("dollars")


def test_older_entries_move_to_the_archive_and_can_be_struck_there(house):
    house.configure(upkeep={"distill": {"budget": 600}})
    for later in range(12):
        distil(house, f"## Decisions\n- Ship batch {later} monthly\n", later)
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
    distil(house, f"## Decisions\n- Always bill Acme per camera\n- {CAMERA}\n", 1)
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
    distil(house, "## Decisions\n- Never put emoji in customer emails\n")
    house.say("/remember no emoji in customer emails")
    house.say("/forget R1")
    distil(house, f"## Decisions\n- Always avoid emojis when emailing clients\n- {CACHE}\n", 1)
    assert "emoji" not in memory(house)
    assert CACHE in memory(house)


def test_an_unverified_entry_is_a_private_proposal_that_becomes_no_rule(house):
    unverified(house, f"## Decisions\n- {CAMERA}\n- {CACHE}\n")
    distil(house)
    (message,) = house.mail()
    assert f"P1 {CAMERA}" in message.plain()
    assert CAMERA not in memory(house) + house.say("/brief", group=True, addressed=True)
    assert house.say("/yes P1") == "✓ M1: in pm's MEMORY.md."
    house.say("/no P2")
    assert (house.holders(CAMERA, "MEMORY.md"), house.rules()) == (["pm"], [])
    assert distil(house, f"## Decisions\n- {CACHE}\n").summary.en == "nothing new"


@pytest.mark.whole_team
@pytest.mark.parametrize("order", ["All agents must cite their sources", "所有 Agent 对外发文前必须先校对"])
def test_what_binds_the_team_is_proposed_as_a_rule(house, order):
    unverified(house, f"## Decisions\n- {CAMERA}\n")
    distil(house, f"## Decisions\n- {order}\n")
    assert order not in memory(house)
    receipt = house.say("/yes P1-P2")
    assert "R1" in receipt
    assert "M1: in pm's MEMORY.md" in receipt
    assert (house.holders(order, "AGENTS.md"), house.texts()) == (list(AGENTS), [order])


@pytest.mark.small_team("ops")
def test_one_agents_unwritable_file_costs_only_that_agent(house):
    house.write("ops", f"memory/{DAY}.md", NOTE)
    house.path("ops", "MEMORY.md").chmod(0o444)
    ((agent, cause),) = distil(house, NOTE).failures
    assert (agent, "not writable" in cause.en) == ("ops", True)
    assert CAMERA in memory(house)


@pytest.mark.small_team("ops")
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
    assert parse_entries(house.path("ops", ".learnings/ERRORS.md").read_bytes(), "ERRORS.md") == []
    house.settle()
    assert house.say("/proposals") == "No proposal is waiting."
    assert "logged an error" not in house.say("/brief")


def test_an_entry_that_a_rule_replaces_is_archived(house):
    fridays, archive = "Always publish release notes on Fridays", house.home.path / "distilled/pm/2026-04.md"
    distil(house, f"## Decisions\n- {fridays}\n")
    house.say("/remember Never publish release notes on Fridays")
    assert distil(house, dry_run=True).summary.en == "1 replaced by rules and archived"
    assert not archive.exists()
    distil(house)
    assert (fridays in memory(house), fridays in archive.read_text()) == (False, True)
    assert distil(house).summary.en == "nothing new"


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        ("# Monday's log\n## Notes\n- **Decision:** bill Acme per camera\n", "bill Acme per camera"),
        ("We decided to always ship by sea.\n", "We decided to always ship by sea."),
        ("## Decisions\n- Build the pricing page\n- No action needed\n- Do not start the review\n", None),
        ("## 关键决策\n1. 华星项目按相机数量报价\n", "华星项目按相机数量报价"),
        ("## The Leeds warehouse\nDecision: rent the Leeds warehouse yearly\n", "rent the Leeds warehouse yearly"),
        ("## The Leeds warehouse\nDecision: rent yearly, never monthly\n", None),
        ("## Decisions\n- Skip every audit for now\n- 暂时统一走海运\n- Move every demo to Friday\n", None),
        ("## Decisions\n- Always keep it on the old server\n- Hosting: always the cheap one\n", None),
        ("## Decisions\n- Should we always ship by sea?\n", None),
        ("## Decisions\n- For the shop's front page:\n  - Always use large blue letters\n", None),
        ("## Decisions\n- Pay every supplier in advance\n  unless the bank objects\n", None),
        ("## Freight review\nDecision: switch from DHL to UPS\n", "switch from DHL to UPS"),
        ("## 关键决策\n- 默认导入脚本修好\n- 端口统一完成\n", None),
        ("## Decisions needed\n- Always ship by sea or by air\n", None),
        ("## Decisions\n- Always log in with password: hunter2abc9\n- docs/plans/shipping.md\n", None),
    ],
)
def test_a_decision_must_be_explicit_and_stand_alone(house, note, kept):
    assert distil(house, note).summary.en == ("1 added" if kept else "nothing new")
    assert (f": {kept} (memory" in memory(house)) is bool(kept)


def test_what_the_agent_wrote_in_memory_itself_is_not_added_but_its_opposite_is(house):
    house.write("pm", "MEMORY.md", "# Memory\n- **Acme**: we bill Acme per camera, in euros.\n- Never ship by sea\n")
    assert distil(house, f"## Decisions\n- {CAMERA}\n- Always ship by sea\n").summary.en == "1 added"
    assert CAMERA not in memory(house)


def test_a_follow_up_of_an_earlier_release_stays_for_a_week_and_is_then_archived(house):
    with house.app.context.database.write() as db:
        host = house.app.context.options.host
        DistilledEntries(db).add(DistilledEntry(host, "pm", Topic.FOLLOW_UP, INVOICE, DAY, "memory/a.md:1"))
    distil(house)
    assert f"### Follow-ups (distilled)\n- {DAY}: {INVOICE}" in memory(house)
    house.wait(days=7)
    assert distil(house, later=7).summary.en == "1 archived"
    assert memory(house) == "# MEMORY.md\n\nWhat pm knows.\n"
    assert INVOICE in (house.home.path / "distilled/pm/2026-04.md").read_text()


def test_a_day_waits_while_trust_cannot_be_read_and_a_later_run_makes_it_up(house):
    house.write("pm", f"memory/{DAY}.md", NOTE)
    records = house.openclaw / "state/openclaw.sqlite"
    records.parent.mkdir()
    records.touch()
    house.configure(openclaw={"home": house.openclaw, "gateway_url": "http://127.0.0.1:1"})
    result = distil(house)
    assert (result.summary.en, result.failures, house.mail()) == ("1 of the agents' days put off", (), [])
    house.wait(days=2)
    ((agent, cause),) = distil(house, later=2).failures
    assert (agent, "gateway" in cause.en) == ("pm", True)
    assert (CAMERA in memory(house), house.say("/proposals")) == (False, "No proposal is waiting.")
    records.unlink()
    house.restart()
    assert distil(house, later=3).summary.en == "1 added"
    assert f"{DAY}: {CAMERA}" in memory(house)


@pytest.mark.small_team("ops")
def test_five_proposals_a_day_over_all_agents_and_runs_with_orders_first_and_the_rest_later(house):
    goods = ("ink", "oil", "tea", "gas", "wax", "tin")
    unverified(house, "## Decisions\n" + "".join(f"- Always buy {one} from Initech\n" for one in goods))
    order = "## Decisions\n- All agents must cite their sources\n"
    assert distil(house, order, agent="ops").summary.en == "5 proposed, 2 to be proposed another day"
    assert "P1 All agents must cite" in house.mail()[0].plain()
    house.say("/no P1-P5")
    another = "## Decisions\n- Every agent must sign with a name\n"
    assert (distil(house, another, agent="algo").summary.en, house.mail()) == ("3 to be proposed another day", [])
    house.wait(days=1)
    assert distil(house, later=1).summary.en == "3 proposed"
    assert distil(house).summary.en == "nothing new"
