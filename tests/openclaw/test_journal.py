"""The journal against a real gateway."""

from datetime import UTC, datetime

import pytest

from tests.models.stub import ModelStub
from tests.openclaw.gateway import edit_call

pytestmark = pytest.mark.openclaw

GREETING = {"entries": [{"kind": "progress", "text": "Hello", "cites": [0]}]}


def test_real_conversations_are_sorted_by_trust_and_the_agent_keeps_its_note_trusted(gateway, house, monkeypatch):
    for name, value in gateway.environ.items():
        monkeypatch.setenv(name, value)
    # Agents of its own, since other tests leave conversations on the shared gateway.
    gateway.reset(scribe={}, surfer={}, idler={})
    gateway.turn("scribe", "agent:scribe:main", calls=[("write", {"path": "draft.txt", "content": "A draft"})])
    gateway.turn("surfer", calls=[("tool_call", {"id": "session_status", "args": {}}), ("exec", {"command": "id"})])
    house.now = datetime.now(UTC)
    # A zone in which it is about noon, so that the day cannot end meanwhile.
    zone = f"Etc/GMT{house.now.hour - 12:+d}"

    with ModelStub(*[GREETING] * 500) as model:
        settings = {"timezone": zone, "model": {"base_url": model.url, "name": "stub"}}
        house.configure(openclaw={"home": gateway.home}, **settings)
        day = house.app.job_runner.today()
        note = f"memory/{day}.md"

        def journal():
            assert not house.app.job_runner.run("journal", (day,)).failures

        journal()
        ours = (gateway.workspace("scribe") / note).read_text()
        assert "- Hello\n" in ours
        assert "A draft" not in str(model.requests)
        assert not (gateway.workspace("surfer") / note).exists()
        assert "outside content" in (house.home.path / "journals" / "surfer" / note).read_text()
        assert "No work" in (gateway.workspace("idler") / note).read_text()

        def agent_edits(old, new):
            tool, arguments = edit_call(old, new)
            gateway.turn("scribe", "agent:scribe:main", calls=[(tool, arguments | {"path": note})])

        agent_edits("## Progress", "## Done\n- Wrote the draft\n\n## Progress")
        model.answers = [{"entries": [{"kind": "progress", "text": "Edited the note", "cites": [1]}]}] * 500
        journal()
        agent_edits("Wrote the draft", "Wrote the final draft")

    assert "the final draft" in (gateway.workspace("scribe") / note).read_text()
    assert "- Edited the note\n" in (gateway.workspace("scribe") / f"memory/{day}-sayonce.md").read_text()
    assert not gateway.plugin.distrusted("scribe", gateway.workspace("scribe"), [note])
