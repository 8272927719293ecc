"""A proposal names the rule that it replaces by its text, which several rules can have."""

from relay.rules.proposals import Proposal, ProposalDetails, Proposals, ProposalSource


def test_the_same_words_for_another_agent_stay(house):
    for agent in ("kelly", "ross"):
        house.say(f"/remember {agent}: quote in euros")
    details = ProposalDetails(replaces="quote in euros")
    with house.app.context.database.write() as db:
        Proposals(db, house.now).add(Proposal("quote in yuan", ProposalSource.HEARD, "", ("ross",), details=details))
    house.say("/yes P1")
    assert {rule.scope: rule.text for rule in house.rules()} == {
        ("kelly",): "quote in euros",
        ("ross",): "quote in yuan",
    }
