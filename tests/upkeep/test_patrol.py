from datetime import date, timedelta

import pytest

from tests.upkeep.test_wiki import DAY, files, make, note, run
from upkeep.patrol.contradictions import contradictions
from upkeep.wiki.lines import Cited

PROSE = "They run three plants in the south, buy through a distributor, and renew their contracts each spring. "


def patrol(house, day=DAY):
    return house.app.job_runner.run("patrol", (day,))


def findings(house):
    return [finding.en for finding in patrol(house).findings]


@pytest.fixture
def healthy(house):
    note(house, "pm", "- [[customers/Acme]] owns part of [[customers/Globex]]\n- Acme has 12 cameras\n")
    note(house, "kelly", "- Globex has 30 cameras\n- Acme has 4 plants\n- [ ] Ask Acme about 14 cameras\n")
    run(house)
    return house


def test_a_healthy_wiki_has_no_findings(healthy):
    result = patrol(healthy)
    assert (result.summary.en, result.failures) == ("checked MEMORY.md sizes and 2 pages in customers, 0 findings", ())


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (PROSE, "orphaned"),
        ("See [[Acme]].", "thin"),
        (f"{PROSE}See [[Acme]] and [[Nowhere]], not `[[code]]` or ![[plan.png]].", "broken link to [[Nowhere]];"),
        (f"{PROSE}See [[Acme]].", "stale, with nothing new since 2026-01-05"),
        (f"{PROSE}See [[Acme]].\n- The budget is 80,000 USD", "two facts seem to contradict each other"),
    ],
)
def test_each_planted_fault_is_found_alone_and_nothing_is_changed(healthy, text, fault):
    make(healthy, "customers/Initech", text + "\n")
    day = date(2026, 1, 5) if "stale" in fault else DAY
    note(healthy, "ross", "- Initech budget is 50,000 USD\n", day)
    run(healthy)
    before = files(healthy)
    (finding,) = findings(healthy)
    assert finding.startswith(f"Wiki page customers/Initech.md: {fault}")
    assert (findings(healthy), files(healthy)) == ([finding], before)


@pytest.mark.parametrize(
    ("said", "clash"),
    [
        (["Acme has 12 cameras", "Acme has 14 cameras"], True),
        (["华星的预算是50万", "华星的预算是80万"], True),
        (["The Acme demo is on Friday", "The Acme demo is on Monday"], True),
        (["Acme supports single sign-on", "Acme does not support single sign-on"], True),
        (["华星支持私有化部署", "华星不支持私有化部署"], True),
        (["Acme signed the contract", "Acme has not signed the contract"], True),
        (["Acme has not signed the contract", "Acme signed the contract"], False),
        (["Acme has 12 cameras", "Acme has twelve cameras"], False),
        (["Acme has 12 cameras", "Acme now has 14 cameras"], False),
        (["Acme has 12 cameras", "Acme has 14 cameras", "Acme has 14 cameras"], False),
        (["Labelled 30 images for Acme", "Labelled 45 images for Acme"], False),
        (["Acme has 3 open tickets", "Acme has 5 open tickets", "Acme has 2 open tickets"], False),
        (["Acme invoice INV-1 is 300 USD", "Acme invoice INV-2 is 500 USD"], False),
    ],
)
def test_a_contradiction_is_told_from_news(said, clash):
    facts = [Cited(str(DAY + timedelta(at)), text, "pm", "") for at, text in enumerate(said)]
    assert bool(list(contradictions(facts, ["Acme", "华星"]))) is clash


def test_categories_with_pages_take_turns_by_the_week(house):
    for name in ("customers/A", "policy/B", "Loose"):
        make(house, name)
    turns = [patrol(house, DAY + timedelta(weeks=week)).summary.en.split(" in ")[1].split(",")[0] for week in range(6)]
    assert sorted(turns[:3]) == ["customers", "policy", "unfiled"]
    assert turns[3:] == turns[:3]
    assert patrol(house, DAY + timedelta(6)).findings == patrol(house).findings


def test_memory_sizes_are_checked_in_characters_with_no_wiki_at_all(house):
    limit = house.app.context.team.refresh()[0].prompt_limit
    for agent, share in {"algo": 0.7, "pm": 0.9, "ops": 1.1}.items():
        house.write(agent, "MEMORY.md", "字" * int(limit * share))
    house.path("ross", "MEMORY.md").unlink()
    near, over = findings(house)
    assert near.startswith("pm: ")
    assert f"near the {limit:,}" in near
    assert over.startswith("ops: ")
    assert f"over the {limit:,}" in over
    assert not (house.home.path / "wiki").exists()


def test_the_command_prints_each_finding_once(house):
    make(house, "Loose")
    assert house.run("run", "patrol").output.count("Loose.md: thin") == 1
