"""Borrowing the agents' models from a real gateway."""

import json
import threading

import pytest
from pydantic import BaseModel

from relay.base.model import ModelUnavailable, NoUsableAnswer
from tests.openclaw.model import text_of

pytestmark = [pytest.mark.openclaw, pytest.mark.slow]


class Word(BaseModel):
    word: str


def borrow(house, gateway):
    openclaw = {"home": gateway.home, "gateway_url": gateway.openclaw.gateway_url()}
    house.configure(openclaw=openclaw, model={"use": "openclaw"}, telegram={})
    return house.app.context.model


def asked(gateway, words):
    return [request for request in gateway.model.bare_requests if words in json.dumps(request)]


def check_each_agent_gets_its_own(model, gateway):
    gateway.model.answer_bare("of-the-agent", {"word": "好"})
    for agent, name in (("pm", "m"), ("ops", "other")):
        (gateway.workspace(agent) / "AGENTS.md").write_text("A line of the workspace.")
        assert model.for_agents([agent]).answer("Say a word.", f"{agent}-of-the-agent", Word).word == "好"
        (request,) = asked(gateway, f"{agent}-of-the-agent")
        system, user = (text_of(message["content"]) for message in request["messages"])
        assert (request["model"], request.get("tools") or None) == (name, None)
        assert "Say a word." in system and "the workspace" not in system + user
    assert not model.for_agents(["pm", "ops"])


def test_two_agents_with_different_models_each_get_their_own_with_no_key_or_setting(house, gateway):
    gateway.reset(ops={"model": "stub/other"})
    model = borrow(house, gateway)
    check_each_agent_gets_its_own(model, gateway)
    assert "model_unavailable" not in house.run("doctor", "--json").stdout
    gateway.model.answer_bare("junk-first", "Certainly!", {"word": "yes"})
    assert model.answer("Say a word.", "junk-first", Word).word == "yes"
    assert "4 of 200 calls today" in house.status()


@pytest.mark.parametrize(
    ("answer", "failure", "counted"),
    [
        (401, ModelUnavailable, 0),
        (429, ModelUnavailable, 0),
        (500, ModelUnavailable, 0),
        (400, NoUsableAnswer, 1),
        ("", NoUsableAnswer, 2),
    ],
)
def test_a_providers_failure_is_told_from_a_bad_answer(house, running_gateway, answer, failure, counted):
    running_gateway.model.answer_bare(words := f"fails-with-{answer!r}", answer)
    with pytest.raises(failure):
        borrow(house, running_gateway).answer("Say a word.", words, Word)
    assert asked(running_gateway, words)
    assert f"{counted} of 200 calls today" in house.status()


def test_a_model_that_hangs_is_given_up_and_the_next_call_works(house, running_gateway):
    model, release = borrow(house, running_gateway), threading.Event()
    running_gateway.model.answer_bare("will-hang", lambda _: str(release.wait(60)))
    running_gateway.model.answer_bare("will-work", {"word": "yes"})
    with pytest.raises(NoUsableAnswer, match="none within 3 s"):
        model.within(3).answer("Say a word.", "will-hang", Word)
    release.set()
    assert model.answer("Say a word.", "will-work", Word).word == "yes"
