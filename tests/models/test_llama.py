"""A real server with a tiny model: good for the protocol and for wrong answers, and no measure of quality."""

import re
from typing import Literal

from pydantic import BaseModel

from briefing.summary import summarise
from knowledge.grounding.check import SourceLine
from relay.base.model import Endpoint, Model
from tests.models.stub import ERROR_500, ModelStub


class Capital(BaseModel):
    city: Literal["Berlin", "Paris", "Tokyo"]


def test_the_server_answers_in_the_shape_asked_for_when_the_first_model_is_down(llama):
    with ModelStub(ERROR_500) as down:
        model = Model((Endpoint(down.url, "down"), llama), timeout=200)
        assert model.ask("Name the capital of the country.", {"country": "France"}, Capital) == Capital(city="Paris")


def test_a_wrong_key_is_reported_and_not_logged(llama, caplog):
    assert Model((Endpoint(llama.base_url, "smol", "not-the-right-key"),)).ask("Name a city.", "", Capital) is None
    assert "HTTP 401" in caplog.text
    assert "not-the-right-key" not in caplog.text


def test_the_servers_lead_parses_and_is_either_grounded_or_dropped(llama, caplog):
    lines = [
        SourceLine("ops", "problem", "The backup failed 2 times"),
        SourceLine("algo", "done", "Downloaded the model"),
    ]
    result = summarise(Model((llama,), timeout=200), "en", lines)
    assert "no usable answer" not in caplog.text
    if result is None:
        assert "The briefing goes out plain" in caplog.text
    else:
        assert set(re.findall(r"\d+", " ".join([result.lead, *result.tightened.values()]))) <= {"2"}
        assert all(len(text) < len(lines[index].text) for index, text in result.tightened.items())
