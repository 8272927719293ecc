"""Run history from a real gateway."""

from datetime import UTC, datetime

import pytest

from relay.agents.openclaw import runs
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.runs import runs_since
from relay.base import UserError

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


def test_a_wrong_token_is_reported_and_not_repeated(running_gateway, tmp_path):
    other = OpenClaw(tmp_path, environ=running_gateway.environ)
    other.config_path.write_text(f'{{gateway: {{port: {running_gateway.port}, auth: {{token: "not-the-token"}}}}}}')
    with pytest.raises(UserError, match="token mismatch") as caught:
        runs_since(other, datetime.now(UTC))
    assert "not-the-token" not in str(caught.value)
