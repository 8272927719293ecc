from datetime import date

import pytest

from relay.bus.scheduler import Timer
from tests.models.stub import ModelStub
from tests.upkeep.test_wiki import DAY, files, make, note, page, run
from tests.upkeep.test_wiki_model import number_of, sent

pytestmark = pytest.mark.small_team("kelly")

PROSE = "They run three plants in the south, buy through a distributor, and renew their contracts each spring. "


def patrol(house, **how):
    return house.app.job_runner.run("patrol", (DAY,), **how)


def output(house):
    lines = []
    patrol(house, progress=lambda line: lines.append(line.en))
    return lines


def findings(house):
    return [finding.en for finding in patrol(house).findings]


def morning_briefing(house):
    timer = Timer(house.app.context, house.app.bus.jobs[0])
    timer.tick()
    house.wait(days=1)
    assert timer.tick()


@pytest.fixture
def healthy(house):
    note(house, "pm", "- [[customers/Acme]] owns part of [[customers/Globex]]\n- Acme has 12 cameras\n")
    note(house, "kelly", "- Globex has 30 cameras\n- Acme has 4 plants\n- [ ] Ask Acme about 14 cameras\n")
    run(house)
    return house


def test_a_healthy_wiki_has_no_findings(healthy):
    result = patrol(healthy)
    assert result.summary.en == "checked MEMORY.md sizes and 2 pages, 0 findings (finding contradictions needs a model)"
    assert (result.failures, output(healthy)) == ((), [])


@pytest.mark.small_team("ross")
@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (PROSE, "orphaned"),
        ("See [[Acme]].", "thin"),
        (f"{PROSE}See [[Acme]] and [[Nowhere]], not `[[code]]` or ![[plan.png]].", "broken link to [[Nowhere]];"),
        (f"{PROSE}See [[Acme]].", "stale, with nothing new since 2026-01-05"),
    ],
)
def test_a_page_to_tidy_is_in_the_output_and_is_no_finding(healthy, text, fault):
    make(healthy, "customers/Initech", text + "\n")
    day = date(2026, 1, 5) if "stale" in fault else DAY
    note(healthy, "ross", "- Initech budget is 50,000 USD\n", day)
    run(healthy)
    before = files(healthy)
    (line,) = output(healthy)
    assert line.startswith(f"Wiki page customers/Initech.md: {fault}")
    assert (findings(healthy), files(healthy)) == ([], before)


def pairs(*wanted):
    """An answer that names the statements holding each pair of words, on every page that has both."""

    def answer(request):
        found = []
        for its in sent(request)["pages"]:
            for pair in wanted:
                if all(numbers := [number_of(words, its["statements"]) for words in pair]):
                    found.append({"why": "", "page": its["page"], "first": numbers[0], "second": numbers[1]})
        return {"contradictions": found}

    return answer


@pytest.fixture
def stub(healthy):
    with ModelStub() as stub:
        healthy.configure(model={"base_url": stub.url, "name": "stub"})
        yield stub


def note_without_model(house, stub, agent, text, day=DAY):
    note(house, agent, text, day)
    run(house)
    stub.requests.clear()


@pytest.mark.small_team("ross")
def test_a_contradiction_quotes_both_sides_and_is_reported_once(house, stub):
    house.write("ross", "MEMORY.md", "# Customers\n\n- Acme has no cameras at all\n")
    stub.answers += [pairs(("no cameras", "12 cameras"))] * 2
    assert len(patrol(house, dry_run=True).findings) == 1
    assert findings(house) == [
        "Which is right about Acme: “Customers · Acme has no cameras at all” (ross, MEMORY.md:3) "
        "or “Acme has 12 cameras” (pm, memory/2026-04-06.md:2)? Correct the other"
    ]
    assert len(stub.requests) == 1
    stub.answers.clear()
    assert ["no cameras at all" in house.say("/brief", group=group) for group in (False, True)] == [True, False]
    morning_briefing(house)
    stub.requests.clear()
    assert (findings(house), stub.requests) == ([], [])
    assert any(line.startswith("Reported before: Which is right about Acme") for line in output(house))

    note_without_model(house, stub, "pm", "- Acme still runs its twelve cameras\n", date(2026, 4, 7))
    stub.answers += [pairs(("no cameras", "twelve cameras"), ("no cameras", "4 plants"))]
    (finding,) = findings(house)
    assert "4 plants" in finding


@pytest.mark.small_team("ross")
def test_a_second_run_keeps_what_no_briefing_has_given_unless_it_was_corrected(house, stub):
    house.configure(model={"base_url": stub.url, "name": "stub"}, briefing={"to": ["telegram:1"]})
    house.write("ross", "MEMORY.md", "- Acme has no plants\n- Acme has no cameras\n")
    stub.answers += [pairs(("no cameras", "12 cameras"), ("no plants", "4 plants"))]
    cameras, plants = findings(house)
    assert findings(house) == [cameras, plants]
    house.write("ross", "MEMORY.md", "- Acme has no cameras\n")
    assert findings(house) == [cameras]
    morning_briefing(house)
    assert "Acme has no cameras" in house.mail("telegram:1")[0].plain()
    assert findings(house) == []


@pytest.mark.small_team("ross")
def test_a_pages_own_text_counts_and_a_pair_on_two_pages_is_one_finding(house, stub):
    make(house, "customers/Acme", "They closed every plant.\n" + page(house, "customers/Acme").read_text())
    house.write("ross", "MEMORY.md", "- Acme and Globex are unrelated\n")
    stub.answers += [pairs(("closed every", "4 plants"), ("unrelated", "owns part"))]
    own, shared = findings(house)
    assert "closed every plant.” (the page's own text)" in own
    assert "unrelated" in shared


def test_pairs_of_one_origin_or_that_do_not_exist_are_dropped(house, stub):
    def answer(request):
        odd = [{"why": "", "page": 1, "first": 1, "second": 99}, {"why": "", "page": 7, "first": 1, "second": 3}, "x"]
        real = pairs(("owns part", "12 cameras"), ("4 plants", "12 cameras"))(request)
        return {"contradictions": odd + real["contradictions"]}

    stub.answers += [answer]
    (finding,) = findings(house)
    assert "4 plants" in finding


def test_pages_wait_for_a_model_that_is_down(house, stub):
    assert "2 pages waiting for the model" in patrol(house).summary.en
    stub.answers += [pairs(("4 plants", "12 cameras"))]
    assert len(findings(house)) == 1


@pytest.mark.small_team("ross")
def test_nothing_private_or_unshared_reaches_the_model(house, stub):
    house.configure(model={"base_url": stub.url, "name": "stub"}, agents={"kelly": {"share": False}})
    house.write("kelly", "MEMORY.md", "- Acme is being sued\n")
    house.write("ross", "MEMORY.md", "- Acme pays late\n- Never give Acme a discount above 15 percent\n")
    house.say("/private Never give Acme a discount above 15 percent")
    stub.requests.clear()
    patrol(house)
    seen = [words for words in ("pays late", "12 cameras", "discount", "sued", "plants") if words in str(stub.requests)]
    assert seen == ["pays late", "12 cameras"]


@pytest.mark.whole_team
@pytest.mark.slow
def test_a_large_wiki_takes_two_calls_and_the_rest_waits(house, stub):
    for agent in ("ops", "ross"):
        lines = (f"- [[Site{at}]] {agent} report {one} {'words ' * 60}\n" for at in range(14) for one in range(15))
        note_without_model(house, stub, agent, "".join(lines))
    stub.answers += [{"contradictions": []}] * 9
    assert "waiting" in patrol(house).summary.en
    assert len(stub.requests) == 2
    patrol(house)
    assert "waiting" not in patrol(house).summary.en


@pytest.mark.whole_team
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


def test_the_command_prints_each_page_to_tidy_once(house):
    make(house, "Loose")
    assert house.run("run", "patrol").output.count("Loose.md: thin") == 1


@pytest.mark.small_team("ross")
def test_an_answer_to_a_finding_about_one_agent_goes_to_that_agent(house):
    house.write("ross", "MEMORY.md", "- A long memory.\n" * 1_100)
    patrol(house)
    assert "N1 ross: MEMORY.md has" in house.say("/brief")
    assert house.say("N1 shorten it then") == "Passed to ross."
