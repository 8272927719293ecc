import os
import re
from dataclasses import replace

import pytest
from sqlalchemy import event

from relay.files.signature import signature
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.rule import Rule
from tests.household import AGENTS

pytestmark = pytest.mark.small_team

ENTRY = r"""<!-- sayonce:learnings:start [0-9a-f]{6} -->
## \[LRN-20260407-[A-Z0-9]{3}\] correction

\*\*Logged\*\*: 2026-04-07T10:00:00\+08:00
\*\*Priority\*\*: high
\*\*Status\*\*: promoted
\*\*Area\*\*: config

### Summary
be brief \(R1\)

### Details
.+

### Suggested Action
.+

### Metadata
- Source: user_feedback
- Pattern-Key: sayonce.r1
- Recurrence-Count: 1
- First-Seen: 2026-04-07
- Last-Seen: 2026-04-07

---

<!-- sayonce:learnings:end -->
"""


def record(house, *rules):
    with house.app.context.database.write() as db:
        return RuleBook(db).record("import", Origin.of(house.message("")), rules).rules


def holders(house, words):
    return house.holders(words, ".learnings/LEARNINGS.md")


@pytest.mark.whole_team
def test_a_rule_has_one_entry_in_the_skills_format(kept):
    kept.say("/remember be brief")
    assert all(re.fullmatch(ENTRY, kept.read(agent)) for agent in AGENTS)


@pytest.mark.small_team("kelly", "ops")
def test_scoped_rules_reach_their_agents_and_private_ones_nobody(house, kept):
    record(house, Rule(0, "quote per camera", ("kelly", "pm")), Rule(0, "my salary is secret", private=True))
    kept.look()
    assert holders(house, "quote per camera") == ["pm", "kelly"]
    assert holders(house, "salary") == []
    assert not house.path("ops", ".learnings").exists()


def test_repeats_edits_and_pins_change_the_entry_but_not_its_id(house, kept):
    kept.say("/remember be brief")
    heading = kept.read("pm").splitlines()[1]
    house.wait(days=2)
    kept.say("/remember be brief")
    house.wait(days=2)
    record(house, Rule(1, "be very brief", count=2, pinned=True))
    kept.look()
    now = ["be very brief (R1)", "**Priority**: critical", "- Recurrence-Count: 2", "- Last-Seen: 2026-04-09"]
    assert {heading, "- First-Seen: 2026-04-07", *now} <= set(kept.read("pm").splitlines())
    assert kept.read("pm").count("## [") == 1


def test_an_undone_repeat_is_no_occurrence(house, kept):
    kept.say("/remember be brief")
    before = kept.read("pm")
    house.wait(days=2)
    kept.say("/remember be brief")
    kept.say("/undo")
    assert kept.read("pm") == before


def test_an_expired_rule_has_no_entry(house, kept):
    record(house, Rule(0, "no deploys", expires_at=house.now), Rule(0, "be brief"))
    kept.look()
    assert "be brief" in kept.read("pm")
    assert "no deploys" not in kept.read("pm")


@pytest.mark.small_team("ops")
def test_each_agent_gets_its_own_latest_200(house, kept):
    shared, oldest, *_ = record(house, Rule(0, "shared"), *(Rule(0, f"rule {n}", ("pm",)) for n in range(250)))
    record(house, replace(oldest, count=2))
    kept.look()
    numbers = [int(number) for number in re.findall(r"sayonce\.r([0-9]+)", kept.read("pm"))]
    assert numbers == [oldest.number, *range(53, 252)]
    assert shared.text in kept.read("ops")


@pytest.mark.whole_team
def test_with_the_last_rule_goes_what_we_made_and_nothing_else(house, kept):
    original = b"\xef\xbb\xbf# Log\r\n\xff stray"
    house.write("pm", ".learnings/LEARNINGS.md", original)
    house.write("ops", ".learnings/LEARNINGS.md", "")
    house.path("ross", ".learnings").mkdir()
    kept.say("/remember be brief")
    house.restart()
    kept.say("/forget R1")
    assert (kept.path("pm").read_bytes(), kept.path("ops").read_bytes()) == (original, b"")
    assert os.listdir(house.path("ross", ".learnings")) == []
    assert not house.path("kelly", ".learnings").exists()


def test_turning_it_off_takes_the_entries_out_and_proposes_nothing(house, kept):
    kept.say("/remember be brief")
    kept.append("pm", "## [LRN-20260407-001] correction\n### Summary\nAlways quote prices per camera\n")
    house.configure(rules={"learnings": False})
    kept.look()
    assert holders(house, "be brief") == []
    assert house.mail() == []


@pytest.mark.small_team("kelly", "ops")
def test_no_change_no_write(house, kept):
    kept.say("/remember be brief")
    kept.append("ops", "## [LRN-20260407-001] insight\n")
    before = [signature(kept.path(agent)) for agent in ("pm", "ops")]
    kept.say("/remember @kelly be kind")
    house.restart()
    kept.look()
    assert [signature(kept.path(agent)) for agent in ("pm", "ops")] == before


@pytest.mark.sqlite
def test_an_idle_run_costs_one_query(house, kept):
    kept.say("/remember be brief")
    statements = []

    def note(_db, _cursor, statement, *_):
        statements.append(statement.split()[0])

    with house.app.context.database.read() as db:  # A listener on the class would slow every later test's engine.
        event.listen(db.engine, "before_cursor_execute", note)
    kept.look(1)
    assert statements == ["BEGIN", "SELECT"]


def test_a_file_is_left_until_it_holds_still_even_for_a_new_rule(house, kept):
    kept.say("/remember be brief")
    house.say("/remember be kind")
    for length in range(1, 4):
        kept.path("pm").write_text("half written\n" * length)
        kept.look(1)
        assert "sayonce" not in kept.read("pm")
    kept.look(1)
    assert kept.read("pm").startswith("half written\n" * 3)
    assert "be kind" in kept.read("pm")


def test_a_program_that_undoes_each_write_draws_us_into_no_loop(kept):
    kept.say("/remember be brief")
    for _ in range(17):
        kept.path("pm").write_text("mine\n")
        kept.look()
    assert kept.read("pm") == "mine\n"


@pytest.mark.whole_team
def test_nothing_is_made_in_a_workspace_that_is_missing_or_new(house, kept):
    house.set_roster("pm", "absent", "fresh")
    house.path("fresh").mkdir()
    record(house, Rule(0, "be brief"))
    kept.look()
    assert "be brief" in kept.read("pm")
    assert (house.path("absent").exists(), os.listdir(house.path("fresh")), kept.learnings_sync.problems) == (
        False,
        [],
        {},
    )


def test_agents_that_share_a_folder_share_one_block(house, kept):
    house.configure(agents={"twin": {"workspace": house.path("pm")}})
    record(house, Rule(0, "be brief", ("pm",)), Rule(0, "be kind", ("twin",)))
    kept.look()
    assert [kept.read("pm").count(words) for words in ("be brief", "be kind", "learnings:start")] == [1, 1, 1]


def link(path):
    path.rename(path.with_name("elsewhere"))
    path.symlink_to(path.with_name("elsewhere"))


@pytest.mark.whole_team
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (link, "LEARNINGS.md is a symlink"),
        (lambda path: link(path.parent), ".learnings is a symlink"),
        (lambda path: path.chmod(0o444), "is not writable"),
        (lambda path: path.write_text("# Log\n", "utf-16"), "UTF-16"),
        (lambda path: path.write_bytes(b"x" * 2_100_000), "2 MB"),
        (lambda path: path.write_text("<!-- sayonce:learnings:start 000000 -->\n"), "another sayonce database"),
    ],
    ids=["linked file", "linked folder", "read-only", "UTF-16", "too large", "foreign"],
)
def test_a_file_we_must_not_write_is_reported_blocks_no_other_and_catches_up(house, kept, monkeypatch, spoil, cause):
    monkeypatch.setattr("relay.sync.watched._RETRY_SECONDS", 0)
    kept.append("main", "# Log\n")
    spoil(kept.path("main"))
    before = kept.path("main").read_bytes()
    kept.say("/remember be brief")
    assert kept.path("main").read_bytes() == before
    assert list(kept.learnings_sync.problems) == ["main"]
    assert cause in kept.learnings_sync.problems["main"].en
    assert all("be brief" in kept.read(agent) for agent in AGENTS[1:])
    house.path("main", ".learnings").rename(house.path("main", "spoilt"))
    kept.look()
    assert "be brief" in kept.read("main")
    assert kept.learnings_sync.problems == {}
