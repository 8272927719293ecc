"""Distillation with a real server and a tiny model, which is no measure of quality."""

from datetime import date
from pathlib import Path

from knowledge.notes.lines import lines_of
from relay.agents.team import Agent
from relay.base.model import Model
from upkeep.distill.known import Known
from upkeep.distill.with_model import ModelInput, ask_model


def test_the_server_takes_the_schema_and_what_passes_cites_a_real_line(llama):
    agent, lines = Agent("host", "pm", Path()), list(lines_of("a.md", "Acme runs 40 cameras in Leeds\nTidied the wiki"))
    given = ModelInput(agent, [agent], date(2026, 4, 6), lines, True, Known((), (), (), ()))
    found, _ = ask_model(Model((llama,), timeout=200), given)
    assert {one.source for one in found} <= {"a.md:1", "a.md:2", "a.md:1,2"}
