import pytest

OLD, LAST_WEEK, YESTERDAY, OPS = "Acme 报价 drafted", "Acme 报价 revised", "Acme 报价 accepted", "Acme 报价 filed"


@pytest.fixture(autouse=True)
def notes(note):
    note(OLD, file="memory/2026-03-02.md")
    note(LAST_WEEK, file="memory/2026-04-01.md")
    note(YESTERDAY)
    note(OPS, agent="ops")
    note("Acme 报价 is always in dollars", agent="algo", file="MEMORY.md")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("昨天的报价", {YESTERDAY, OPS}),
        ("Acme last week", {LAST_WEEK}),
        ("Acme 2026-03-02", {OLD}),
        ("what did pm say about Acme?", {OLD, LAST_WEEK, YESTERDAY}),
        ("ops Acme", {OPS}),
        ("小智的报价", {"Acme 报价 is always in dollars"}),
        ("pm昨天做了什么", {YESTERDAY}),
        ("what happened yesterday?", {YESTERDAY, OPS}),
        ("what did pm do since last week?", {LAST_WEEK, YESTERDAY}),
        ("kelly's notes on Acme", set()),
        ("Acme 前天", set()),
    ],
)
def test_days_and_agents_are_filters(found, query, wanted):
    assert set(found(query)) == wanted


def test_an_agents_name_may_be_an_ordinary_word(note, found):
    note("The patent portal rejects our certificate", agent="ops")
    assert found("patent portal") == ["The patent portal rejects our certificate"]


def test_a_person_may_have_an_agents_name(note, found):
    note("Kelly from Globex asked for a discount")
    assert found("what did Kelly from Globex ask for?") == ["Kelly from Globex asked for a discount"]


def test_a_note_that_speaks_of_the_day_passes_too(note, found):
    note("The zebra demo is on April 3", "The zebra is striped", file="memory/2026-03-20.md")
    note("Yesterday the zebra demo overran", file="memory/2026-04-04.md")
    assert set(found("zebra 4月3日")) == {"The zebra demo is on April 3", "Yesterday the zebra demo overran"}


def test_a_date_may_end_a_files_name(note, found):
    note("The zebra was weighed", file="memory/reviews/herd-2026-04-03.md")
    assert found("zebra last Friday") == ["The zebra was weighed"]


def test_finding_nothing_names_the_filters(house):
    assert "for pm, 2026-03-30 – 2026-04-05." in house.say("/recall did pm see a zebra last week?")


def test_a_long_day_does_not_fill_the_list_for_a_week(note, found):
    note(*(f"Errand {number}" for number in range(30)), file="memory/2026-04-05.md")
    assert LAST_WEEK in found("what happened last week?")
