import json
from datetime import date

import pytest
from pydantic import BaseModel

from relay.base.model import ModelUnavailable, NoUsableAnswer
from tests.models.stub import ModelStub
from tests.openclaw.stand_in import StandIn, agent_says, borrowed_models, owner_says

YES, BORROWED = '{"word": "yes"}', {"use": "openclaw"}


class Word(BaseModel):
    word: str


@pytest.fixture
def gateway(house):
    house.set_roster("algo", "main", "pm", "ops")
    with borrowed_models(house) as gateway:
        yield gateway


def ask(house, *agents, data=""):
    return house.app.context.model.for_agents(agents).answer("Say a word.", data, Word).word


def test_each_agent_has_its_own_model_and_cache_and_no_agent_means_the_default_one(house, gateway):
    gateway.answers += [YES] * 3
    assert ask(house, "ops") == ask(house, "pm") == ask(house) == "yes"
    assert house.app.context.model.ask("Say a word.", "", Word).word == "yes"
    assert [(one["agentId"], one["seconds"]) for one in gateway.requests] == [("ops", 120), ("pm", 120), ("main", 120)]


@pytest.mark.parametrize(
    ("default", "own", "is_shared"),
    [
        ({"primary": "a/b"}, "a/b", True),
        ({"primary": "a/b", "fallbacks": ["c/d"]}, {}, True),
        ({"primary": "a/b", "fallbacks": ["c/d"]}, {"fallbacks": ["c/d"]}, True),
        ({"primary": "a/b", "fallbacks": ["c/d"]}, "a/b", False),
        ({"primary": "a/b", "fallbacks": ["c/d"]}, {"fallbacks": []}, False),
        ("a/b", "a/c", False),
        (None, "a/b", False),
    ],
)
def test_several_agents_have_a_model_only_if_it_and_its_fallbacks_are_the_same(house, gateway, default, own, is_shared):
    gateway.set_models(default, ops=own)
    gateway.stop()
    with house.app.context.database.write():
        assert bool(house.app.context.model.for_agents(["pm", "ops"])) is is_shared


def test_an_agent_that_is_not_this_openclaws_has_none(house, gateway):
    house.configure(model=BORROWED, agents={"plain": {"workspace": house.root / "plain"}})
    model = house.app.context.model
    assert not any(model.for_agents(ids) for ids in (["plain"], ["pm", "plain"], ["nobody"], ["pm@elsewhere"]))
    with pytest.raises(ModelUnavailable):
        ask(house, "plain")
    assert not gateway.requests


def test_while_the_config_is_broken_no_two_agents_are_taken_to_share_a_model(house, gateway):
    assert house.app.context.model.for_agents(["pm", "algo"])
    (house.openclaw / "openclaw.json").write_text("{")
    house.restart()
    assert not house.app.context.model.for_agents(["pm", "ops"])


def test_junk_is_retried_with_its_fault_and_credentials_never_leave(house, gateway):
    gateway.answers += ['{"wort": "ja"}', f"```json\n{YES}\n```"]
    assert ask(house, "pm", data="the key is sk-" + "A1" * 12) == "yes"
    assert "word: Field required" in gateway.requests[1]["system"]
    assert "A1A1" not in str(gateway.requests)


@pytest.mark.parametrize(
    ("answers", "failure", "calls"),
    [
        ([{"error": "failed", "detail": "429 slow down"}], ModelUnavailable, 0),
        ([{"error": "unknown_agent"}], ModelUnavailable, 0),
        ([{"text": 7}], ModelUnavailable, 0),
        ([{"error": "timed_out"}], NoUsableAnswer, 1),
        ([{"error": "request_refused", "detail": "400 too long"}], NoUsableAnswer, 1),
        (["junk", "junk", YES], NoUsableAnswer, 2),
    ],
)
def test_only_what_reached_a_model_is_counted(house, gateway, answers, failure, calls):
    gateway.answers += answers
    with pytest.raises(failure):
        ask(house, "pm")
    assert f"Model: {calls} of 200 calls" in house.status()


def test_an_old_plugin_and_a_stopped_gateway_are_unavailable_and_the_doctor_names_the_fix(house, gateway):
    def causes():
        return [one["text"] for one in house.run_json("doctor")["causes"] if one["code"] == "model_unavailable"]

    house.configure(model=BORROWED, telegram={})
    assert causes() == []
    gateway.is_old = True
    for fix in ("sayonce plugin install", "openclaw gateway start"):
        with pytest.raises(ModelUnavailable, match=fix):
            ask(house, "pm")
        (cause,) = causes()
        assert fix in cause
        gateway.stop()
    assert not gateway.requests and "0 of 200 calls" in house.status()


def test_use_cannot_stand_beside_an_address(house):
    house.configure(model=BORROWED | {"base_url": "http://127.0.0.1:1/v1", "name": "x"})
    assert "remove one or the other" in house.run("status").output


def write_notes(house):
    for agent, text in (("pm", "Sent the quote to Acme"), ("algo", "Trained the model"), ("ops", "Met with Globex")):
        house.write(agent, "memory/2026-04-06.md", f"## Done\n- {text}\n")


@pytest.mark.parametrize("job", ["distill", "wiki"])
def test_a_job_sends_an_agents_notes_only_to_its_own_model(house, gateway, job):
    write_notes(house)
    house.app.job_runner.run(job, (date(2026, 4, 6),))
    assert gateway.readers_of("Acme") in ({"pm"}, {"algo"})  # Those two have the same model.
    assert gateway.readers_of("Globex") == {"ops"}


def test_each_agents_day_is_summed_up_by_its_own_model(house, gateway):
    write_notes(house)
    gateway.answers += [json.dumps({"outcome": [{"cites": [2], "en": "Got it done."}]})] * 3
    assert house.say("/brief").count("Got it done.") == 3
    assert (gateway.readers_of("Acme"), gateway.readers_of("Globex")) == ({"pm"}, {"ops"})


def test_in_a_shared_workspace_each_conversation_goes_to_its_own_model_and_the_notes_to_none(
    house, gateway, tmp_path, monkeypatch
):
    stand_in = StandIn(tmp_path / "stand-in")
    stand_in.install(monkeypatch)
    house.configure(model=BORROWED, agents={"ops": {"workspace": house.path("pm")}})
    house.write("pm", "memory/2026-04-06.md", "## Done\n- Met with Initech\n")
    for agent, customer in (("pm", "Acme"), ("ops", "Globex")):
        stand_in.converse(agent, owner_says(f"Quote {customer}.", house.now), agent_says("I will.", house.now))
    for job in ("journal", "distill", "wiki"):
        house.app.job_runner.run(job, (date(2026, 4, 6), date(2026, 4, 7)))
    assert "Initech" in house.say("/brief")
    assert [gateway.readers_of(name) for name in ("Acme", "Globex", "Initech")] == [{"pm"}, {"ops"}, set()]


def test_a_job_with_a_model_of_its_own_uses_that_and_is_counted(house, gateway):
    write_notes(house)
    with ModelStub(*[{"items": []}] * 3) as stub:
        house.configure(model=BORROWED, upkeep={"distill": {"model": {"base_url": stub.url, "name": "own"}}})
        house.app.job_runner.run("distill", (date(2026, 4, 6),))
    assert (len(stub.requests), gateway.requests) == (3, [])
    assert "3 of 200 calls" in house.status()
