from pathlib import Path

import pytest

from relay.nlp.corrections.classifier import Verdict, classify
from tests.household import STRANGER
from tests.models.stub import ERROR_500, ModelStub


@pytest.fixture
def model(house):
    with ModelStub() as stub:
        house.configure(model={"base_url": stub.url, "name": "m"})
        yield stub


@pytest.fixture(scope="module")
def unclear():
    lines = (Path(__file__).parents[1] / "nlp" / "tuning.tsv").read_text().splitlines()
    messages = (line.partition("\t")[2] for line in lines)
    return next(text for text in messages if classify(text, addressed=False) is Verdict.UNCLEAR and len(text) > 20)


def overhear(house, text, **how):
    message = house.message(text, group=True, **how)
    assert not house.app.bus.accept(message)
    house.app.bus.reconsider(message)
    return [reply.text for reply in house.mail()]


def test_a_model_can_turn_unclear_words_into_a_proposal_and_never_into_a_rule(house, model, unclear):
    model.answers += [{"standing_correction": False}, "junk", {"standing_correction": True}]
    assert overhear(house, unclear) == overhear(house, unclear) == []
    assert f"P1 {unclear}" in overhear(house, unclear)[0]
    assert house.texts() == []


def test_a_model_is_sent_neither_strangers_nor_plain_chat(house, model, unclear):
    overhear(house, unclear, sender=STRANGER)
    overhear(house, "Do you remember what the client said?")
    assert model.requests == []


@pytest.mark.parametrize(
    ("answer", "proposed"),
    [
        ({"rule": "Never put hashtags in a post."}, "P1 Never put hashtags in a post."),
        ({"rule": ""}, 'P1 Don\'t do that again ("Posted with 9 hashtags")'),
        (ERROR_500, 'P1 Don\'t do that again ("Posted with 9 hashtags")'),
    ],
)
def test_a_model_words_that_again_from_the_message_replied_to(house, model, answer, proposed):
    model.answers.append(answer)
    assert proposed in overhear(house, "Don't do that again", quoted="Posted with 9 hashtags")[0]
    house.say("/yes P1")
    assert house.texts() == [proposed[3:]]


def test_a_model_is_sent_the_schemas_under_their_released_titles(house, model, unclear):
    model.answers += [{"standing_correction": False}, {"rule": "Never put hashtags in a post."}]
    overhear(house, unclear)
    overhear(house, "Don't do that again", quoted="Posted with 9 hashtags")
    schemas = [request["response_format"]["json_schema"]["schema"] for request in model.requests]
    assert [schema["title"] for schema in schemas] == ["_Opinion", "_Wording"]


def test_a_model_is_shown_no_message_that_repeats_a_private_rule(house, model, unclear):
    house.say(f"/private {unclear}")
    overhear(house, unclear)
    assert "P1 Don't do that again" in house.say("Don't do that again", quoted=f"{'So. ' * 140}{unclear}")
    assert model.requests == []
