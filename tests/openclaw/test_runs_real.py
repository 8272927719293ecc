"""Run history from a real gateway."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from relay.agents.openclaw import runs, usage
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.runs import runs_since
from relay.base import UserError
from tests.openclaw.gateway import PATIENCE_SECONDS

pytestmark = pytest.mark.openclaw


@pytest.fixture(scope="module")
def history(running_gateway):
    """When five jobs were started, and their runs once all have ended."""
    gateway, since = running_gateway, datetime.now(UTC)
    slow = ("--command-argv", '["sleep", "60"]', "--timeout-seconds", "1")
    jobs = {
        gateway.run_job("digest", "algo", "--no-deliver", "--message", "Hello"),
        gateway.run_job("broken", "ops", "--no-deliver", "--command", "echo a private word; exit 3"),
        gateway.run_job("slow", "data", "--no-deliver", *slow),
        # The gateway has no channel to announce on.
        gateway.run_job("unheard", "pm", "--announce", "--command", "echo a private word"),
        gateway.run_job("silent", "pm", "--announce", "--command", "echo NO_REPLY"),
    }
    gateway.wait_until(lambda: jobs <= {run.job_id for run in runs_since(gateway.openclaw, since)})
    return since, [run for run in runs_since(gateway.openclaw, since) if run.job_id in jobs]


def test_successes_failures_time_outs_and_failed_deliveries_are_told_apart(history):
    since, found = history
    named = {run.job: run for run in found}
    assert {job: (run.agent, run.outcome, run.delivery_failed) for job, run in named.items()} == {
        "digest": ("algo", "ok", False),
        "broken": ("ops", "failed", False),
        "slow": ("data", "timed_out", False),
        "unheard": ("pm", "ok", True),
        "silent": ("pm", "ok", False),
    }
    assert named["broken"].cause == "command exited with code 3"
    assert named["unheard"].cause.startswith("Channel is required")
    assert named["slow"].seconds >= 1
    assert all(since <= run.started <= datetime.now(UTC) for run in found)
    assert "a private word" not in repr(found)


def test_small_pages_give_the_same_runs(running_gateway, history, monkeypatch):
    since, found = history
    monkeypatch.setattr(runs, "PAGE_ENTRIES", 2)
    jobs = {run.job_id for run in found}
    assert [run for run in runs_since(running_gateway.openclaw, since) if run.job_id in jobs] == found


def test_the_briefing_has_a_job_that_never_ran_and_what_each_agent_cost(gateway, house, monkeypatch):
    for name, value in gateway.environ.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(usage, "COUNTING_TIMEOUT_SECONDS", PATIENCE_SECONDS)
    # Agents of its own, since other tests leave usage on the shared gateway.
    gateway.reset(priced={}, unpriced={"model": "stub/other"})
    now = datetime.now(UTC)
    due = now + timedelta(hours=1)
    job = ("--name", "passed over", "--agent", "priced", "--session", "isolated", "--no-deliver", "--command", "true")
    schedule = ("--cron", f"{due.minute} {due.hour} * * *", "--tz", "UTC")
    job_id = json.loads(gateway.run("cron", "add", *job, *schedule, "--json"))["id"]
    # Its next time is moved on, as OpenClaw does with `cron.skipMissedJobs` after being down.
    tomorrow = int((due + timedelta(days=1)).timestamp() * 1000)
    gateway.call("cron.update", id=job_id, patch={"state": {"nextRunAtMs": tomorrow}})
    for agent in ("priced", "unpriced"):
        gateway.turn(agent)

    house.now = now + timedelta(hours=2)
    zone = f"Etc/GMT{now.hour - 12:+d}"  # It is about noon there, so the day cannot end meanwhile.
    house.configure(openclaw={"home": gateway.home}, timezone=zone, briefing={"run_history": True})
    briefing = house.say("/brief today")
    assert 'priced: "passed over" did not run at ' in briefing
    assert " 1 never ran · at least $" in briefing
    costs = house.say("/cost today").split("\n")
    assert {"priced: $0.01 · 1.2K tokens", "unpriced: 1.2K tokens, no price"} <= set(costs)


def test_a_wrong_token_is_reported_and_not_repeated(running_gateway, tmp_path):
    other = OpenClaw(tmp_path, environ=running_gateway.environ)
    other.config_path.write_text(f'{{gateway: {{port: {running_gateway.port}, auth: {{token: "not-the-token"}}}}}}')
    with pytest.raises(UserError, match="token mismatch") as caught:
        runs_since(other, datetime.now(UTC))
    assert "not-the-token" not in str(caught.value)
