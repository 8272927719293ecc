"""A real server with a tiny model: good for the protocol and for wrong answers, and no measure of quality."""

import re
from datetime import date
from typing import Literal

from pydantic import BaseModel

from briefing.summary.prompt import DayToRead, summarise
from knowledge.notes.lines import lines_of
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


def test_the_servers_summary_parses_and_is_either_grounded_or_dropped(llama):
    lines = list(lines_of("note.md", "- The backup failed 2 times\n- Downloaded the model\n"))
    summary = summarise(Model((llama,), timeout=200), ["en"], DayToRead(date(2026, 4, 6), ("ops",), lines))
    kept = [*(summary.outcome or ()), *(need.sentence for need in summary.needs)]
    assert set(re.findall(r"\d+", " ".join(one.words.en for one in kept))) <= {"2", "2026", "04", "06", "07"}
