import re
from datetime import timedelta

import pytest

from relay.rules.proposals import Proposals, ProposalSource

pytestmark = pytest.mark.small_team

VALIDITY, RETRY = "Put a validity date on every quote", "Retry the upload with backoff"
OTHERS = ["Sign letters with a first name", "Round totals to cents", "Book rooms a day ahead", "Crop photos square"]


def entry(action, summary="", kind="correction", metadata=""):
    return (
        f"\n## [LRN-20260406-001] {kind}\n\n### Summary\n{summary or 'The user corrected me'}\n\n"
        f"### Suggested Action\n{action}\n\n### Metadata\n{metadata}\n\n---\n"
    )


def waiting(house):
    with house.app.context.database.read() as db:
        return Proposals(db, house.now).waiting()


def proposed(house):
    return [proposal.text for proposal in waiting(house)]


@pytest.mark.small_team("ops")
def test_a_logged_correction_is_proposed_for_everyone_once(house, kept):
    kept.look()
    kept.append("pm", entry(VALIDITY, "Sent a quote that never lapses"))
    kept.look()
    (proposal,), (letter,) = waiting(house), house.mail()
    assert (proposal.text, proposal.scope, proposal.source) == (VALIDITY, (), ProposalSource.LEARNINGS)
    assert proposal.where == "pm/.learnings/LEARNINGS.md"
    assert letter.plain().startswith(f"pm logged this in .learnings. Save it for every agent?\nP1 {VALIDITY}")
    assert house.holders(VALIDITY, "AGENTS.md") == []
    house.restart()
    kept.append("ops", entry("Always put validity dates on quotes", "Forgot again"))
    kept.look()
    assert (proposed(house), house.mail()) == ([VALIDITY], [])


@pytest.mark.small_team("ross", "ops")
def test_what_was_there_before_is_one_list_for_the_team(house, kept):
    for agent, action in zip(("pm", "ops", "ross", "pm"), OTHERS, strict=True):
        kept.append(agent, entry(action))
    kept.look()
    (letter,) = house.mail()
    assert letter.plain().startswith("Before sayonce came")
    assert all(action in letter.plain() for action in OTHERS)


def test_the_list_waits_until_the_bot_has_an_owner(house, kept):
    house.configure(telegram={"token": "1:unused", "api_base": "http://127.0.0.1:1"})
    kept.append("pm", entry(VALIDITY))
    kept.look()
    assert proposed(house) == []
    house.configure()
    kept.look()
    assert VALIDITY in house.mail()[0].plain()


@pytest.mark.small_team("ross", "ops")
@pytest.mark.parametrize(
    "third",
    [
        ("ross", entry("Wait and resend", "Bucket refused us", "insight", "- Pattern-Key: upload.retry")),
        ("ross", entry("Wait and resend", "The nightly upload timed out", "insight")),
        ("ops", entry("Wait and resend", "Again", "insight", "- Pattern-Key: upload.retry\n- Recurrence-Count: 2")),
    ],
    ids=["key", "wording", "count"],
)
def test_a_pattern_is_proposed_at_its_third_occurrence(house, kept, third):
    for agent in ("pm", "ops"):
        kept.append(agent, entry(RETRY, "Nightly upload timed out", "sync", "- Pattern-Key: upload.retry"), "ERRORS.md")
    kept.look()
    assert proposed(house) == []
    kept.append(*third)
    kept.look()
    assert len(proposed(house)) == 1


def test_one_agents_count_takes_in_its_earlier_entries(house, kept):
    kept.append("pm", entry(RETRY, kind="insight") + entry(RETRY, kind="insight", metadata="- Recurrence-Count: 2"))
    kept.look()
    assert proposed(house) == []


@pytest.mark.small_team("ops")
def test_a_pattern_stays_settled_after_its_first_entries_are_gone(house, kept):
    kept.append("pm", entry(RETRY, metadata="- Pattern-Key: upload.retry"))
    kept.look()
    kept.path("pm").unlink()
    house.restart()
    kept.append("ops", entry("Wait and resend", metadata="- Pattern-Key: upload.retry"))
    kept.look()
    assert proposed(house) == [RETRY]


def test_a_correction_that_contradicts_a_rule_is_proposed_even_if_the_rule_came_from_the_log(house, kept):
    kept.append("pm", entry("Always quote hardware prices in dollars"))
    kept.look()
    kept.say("/yes P1", "/remember no emoji in customer emails")
    kept.append("pm", entry("Always quote hardware prices in euros") + entry("Always use emoji in customer emails"))
    kept.look()
    assert sorted(proposed(house)) == ["Always quote hardware prices in euros", "Always use emoji in customer emails"]


@pytest.mark.whole_team
def test_a_proposal_is_for_owners_only_while_it_waits_and_then_becomes_a_shared_rule(house, kept):
    kept.append("pm", entry(VALIDITY))
    kept.look()
    assert "private" not in house.mail()[0].plain() + house.say("/proposals")
    assert VALIDITY in house.say("/brief")
    assert VALIDITY not in house.say("/brief", group=True, addressed=True)
    house.say("/yes P1")
    assert len(house.holders(VALIDITY, "AGENTS.md")) == 7


def test_a_proposal_stops_waiting_once_its_words_are_given_as_a_rule(house, kept):
    kept.append("pm", entry(VALIDITY) + entry(RETRY))
    kept.look()
    house.say(f"/remember {VALIDITY.lower()}.")
    assert proposed(house) == [RETRY]


@pytest.mark.parametrize(
    ("command", "logged"),
    [("/remember", "No emoji in customer emails."), ("/private", "Avoid emojis when emailing clients")],
)
def test_a_restated_rule_is_not_proposed_even_after_it_is_forgotten(house, kept, command, logged):
    kept.say(f"{command} no emoji in customer emails")
    kept.append("pm", entry(logged))
    kept.look()
    kept.say("/forget R1")
    kept.append("pm", entry(VALIDITY))
    kept.look()
    assert proposed(house) == [VALIDITY]


@pytest.mark.whole_team
def test_our_own_entries_are_never_read_back(house, kept):
    kept.say("/remember be brief")
    ours = re.sub(r"<!--.*\n", "", kept.read("pm"))
    renumbered = re.sub(r"LRN-[\w-]+", "LRN-20260408-001", ours)
    kept.say("/forget R1")
    kept.append("pm", ours, "ERRORS.md")
    kept.append("ops", renumbered.replace(" (R1)", "").replace("sayonce.r1", "style.brief"))
    kept.append("ross", renumbered.partition("### Details")[0])
    kept.append("kelly", entry("Trim the padding from reports", metadata="- Pattern-Key: sayonce.r1"))
    kept.look()
    assert proposed(house) == []


@pytest.mark.whole_team
def test_templates_wishes_and_abandoned_entries_are_not_proposed(house, kept):
    for agent in ("pm", "ops", "ross"):
        kept.append(agent, entry("Specific fix or improvement to make", "One-line description of what was learned"))
    kept.append("kelly", entry("Add a CSV export", metadata="- Source: user_feedback"), "FEATURE_REQUESTS.md")
    kept.append("main", entry(VALIDITY, metadata="**Status**: wont_fix"))
    kept.look()
    assert proposed(house) == []


def test_a_busy_day_brings_one_message_and_loses_no_proposal(house, kept):
    kept.look()
    for action in OTHERS:
        kept.append("pm", entry(action))
        kept.look()
    assert (len(house.mail()), proposed(house)) == (1, OTHERS)
    house.wait(days=1)
    kept.append("pm", entry(VALIDITY))
    kept.look()
    assert len(house.mail()) == 1


@pytest.mark.parametrize("hours", [12, 17, 21.9])
def test_what_is_logged_at_night_is_offered_in_the_morning(house, kept, hours):
    kept.look()
    morning = house.now + timedelta(hours=22)
    house.wait(hours=hours)
    kept.append("pm", entry(VALIDITY))
    kept.look()
    assert house.mail() == []
    house.now = morning
    kept.look()
    assert VALIDITY in house.mail()[0].plain()
