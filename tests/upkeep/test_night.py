"""What a night costs in calls to a model."""

import json
from collections import Counter
from datetime import date, datetime

import pytest

from tests.briefing.busy_team import busy_note
from tests.household import AGENTS, SHANGHAI
from tests.models.stub import ModelStub
from tests.openclaw.stand_in import StandIn, agent_says, agent_uses, owner_says

DAY = date(2026, 4, 6)
NOON = datetime(2026, 4, 6, 12, tzinfo=SHANGHAI)


def answer(request):
    """One that fits every job's schema, and gives each journal an entry."""
    data = json.loads(request["messages"][1]["content"])
    entries = [{"kind": "decision", "text": "Quote Acme per camera", "cites": [1]}] if "conversations" in data else []
    return {"entries": entries} | {key: [] for key in ("outcome", "items", "topics", "pages", "contradictions")}


@pytest.mark.slow
def test_a_busy_night_for_seven_agents_takes_at_most_fifty_calls(house, monkeypatch):
    calls = Counter()
    with StandIn(house.root / "stand-in") as openclaw, ModelStub(*[answer] * 100) as model:
        openclaw.install(monkeypatch)
        house.configure(model={"base_url": model.url, "name": "stub"})
        for seed, agent in enumerate(AGENTS):
            links = "".join(f"- [[Site{at}]] has {seed} cameras, {'and more ' * 15}\n" for at in range(60))
            house.write(agent, f"memory/{DAY}.md", busy_note(seed) + links)
            said = (owner_says(f"Quote Acme per camera, {agent}.", NOON), agent_says("I quote Acme per camera.", NOON))
            openclaw.converse(agent, *said)
            openclaw.converse(
                agent,
                owner_says(f"Look it up, {agent}.", NOON),
                *agent_uses("web_fetch", {}, "a page", NOON),
                said[1],
                key="other",
            )
        for job in ("journal", "briefing", "distill", "wiki", "patrol"):
            house.say("/brief") if job == "briefing" else house.app.job_runner.run(job, (DAY,))
            calls[job] = len(model.requests) - calls.total()
    assert calls == {"journal": 14, "briefing": 14, "distill": 14, "wiki": 6, "patrol": 2}
