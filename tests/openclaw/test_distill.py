"""From a daily note to the prompt that a real OpenClaw sends its model."""

from datetime import date

import pytest

from tests.models.stub import ModelStub

pytestmark = pytest.mark.openclaw

DAY = date(2026, 4, 6)
THEIRS = "# Memory\n\nThe client likes tea.\n"


def test_both_blocks_come_and_go_without_costing_the_agent_its_memory(house, gateway):
    house.configure(openclaw={"home": gateway.home})
    gateway.agent_writes("algo", THEIRS)
    note = {"path": f"memory/{DAY}.md", "content": "## Decisions\n- Bill Acme per camera\n- Always ship by sea\n"}
    gateway.turn("algo", calls=[("write", note)])
    house.say("/remember no emoji anywhere")
    items = [
        {"lines": [2], "kind": "decision", "text": "Bill Acme per camera"},
        {"lines": [3], "kind": "skill", "text": "Always ship by sea"},
    ]
    with ModelStub({"items": items}) as model:
        house.configure(openclaw={"home": gateway.home}, model={"base_url": model.url, "name": "stub"})
        assert house.app.job_runner.run("distill", (DAY,)).summary.en == "2 added"
    gateway.agent_edits("algo", "likes tea", "likes green tea")
    prompt = gateway.turn("algo")
    assert "likes green tea" in prompt
    assert "2026-04-06: Bill Acme per camera (" in prompt
    assert "### Skills (distilled)" in prompt
    house.say("/forget R1")
    assert house.say("/strike M1 M2") == "✓ M1, M2: struck for good."
    assert gateway.memory("algo").read_text() == THEIRS.replace("tea", "green tea")


def test_a_note_that_openclaw_distrusts_is_only_proposed(house, gateway):
    house.configure(openclaw={"home": gateway.home})
    name = f"memory/{DAY}.md"
    gateway.turn("pm", calls=[("write", {"path": name, "content": "## Decisions\n- Always pay Initech first\n"})])
    with (gateway.workspace("pm") / name).open("a") as note:
        note.write("\n")
    gateway.turn("pm", calls=[("edit", {"path": name, "edits": [{"oldText": "first", "newText": "early"}]})])
    assert house.app.job_runner.run("distill", (DAY,)).summary.en == "1 proposed"
    assert not gateway.memory("pm").exists()
    assert house.say("/yes P1") == "✓ M1: in pm's MEMORY.md."
    assert "pay Initech early" in gateway.memory("pm").read_text()
