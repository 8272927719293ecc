"""Run history from a stand-in `openclaw`. The samples are recordings of OpenClaw 2026.9.6."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from relay.agents.openclaw import runs
from relay.agents.openclaw.runs import JobRun, RunOutcome, runs_since
from relay.base import UserError
from tests.openclaw.stand_in import StandIn, entry

START = datetime(2026, 4, 7, tzinfo=UTC)
SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def stand_in(tmp_path):
    with StandIn(tmp_path) as stand_in:
        yield stand_in


def every_minute(minutes):
    """A run in each of these minutes after START, newest first."""
    return [entry("ops", "poll", START + timedelta(minutes=minute)) for minute in sorted(minutes, reverse=True)]


def minutes_read(stand_in, since=0):
    found = runs_since(stand_in.openclaw, START + timedelta(minutes=since))
    return [(run.started - START) // timedelta(minutes=1) for run in found]


def only_run(stand_in, jobs=(), **fields):
    stand_in.serve([entry("ops", "digest", START, **fields)], jobs)
    (run,) = runs_since(stand_in.openclaw, START)
    return run


def test_recorded_runs_get_their_agent_outcome_and_cause(stand_in):
    stand_in.serve(*(json.loads((SAMPLES / name).read_text()) for name in ("cron-runs.json", "cron-jobs.json")))
    found = runs_since(stand_in.openclaw, START)
    assert {run.job: (run.agent, run.outcome, run.cause[:19], run.delivery_failed) for run in found} == {
        "fine": ("algo", "ok", "", False),
        "broken": ("ops", "failed", "command exited with", False),
        "broken announced": ("ops", "failed", "command exited with", True),
        "slow command": ("ops", "timed_out", "job execution timed", False),
        "slow announced": ("ops", "timed_out", "command timed out", False),
        "silent argv": ("ops", "timed_out", "command produced no", False),
        "slow model": ("data", "timed_out", "job execution timed", False),
        "slow model announced": ("data", "timed_out", "job execution timed", False),
        "undelivered": ("pm", "failed", "Channel is required", True),
        "undelivered command": ("pm", "ok", "Channel is required", True),
        "best effort": ("pm", "ok", "Channel is required", True),
        "quiet announced": ("ops", "ok", "", False),
        "empty announced": ("ops", "ok", "", False),
        # One-shot jobs, deleted since: an agent's turn and a command.
        "dde34c76": ("ideas", "ok", "", False),
        "71f1c002": ("", "ok", "", False),
    }


def test_a_run_has_its_start_and_duration_and_not_its_summary(stand_in):
    run = only_run(stand_in, seconds=7.25, runId="manual:1", status="error", summary="Dear diary")
    assert run == JobRun("manual:1", "ops", "ops-digest", "digest", START, 7.25, RunOutcome.FAILED, "", False)


def test_every_page_is_read(stand_in):
    stand_in.serve(every_minute(range(450)))
    assert minutes_read(stand_in) == list(range(450))


def test_pages_older_than_the_period_are_not_asked_for(stand_in):
    stand_in.serve(every_minute(range(1000)))
    assert minutes_read(stand_in, since=750) == list(range(750, 1000))
    assert stand_in.pages_served() == 2


def test_a_long_run_that_began_before_the_period_does_not_end_the_reading(stand_in, monkeypatch):
    monkeypatch.setattr(runs, "PAGE_ENTRIES", 1)
    stand_in.serve([entry("ops", "backup", START - timedelta(hours=1), seconds=7200), *every_minute([1, 2])])
    assert minutes_read(stand_in) == [1, 2]


@pytest.mark.parametrize("arrivals", [7, 195])
def test_runs_that_arrive_between_pages_cause_no_gap_and_no_double(stand_in, arrivals):
    stand_in.serve_as_given(every_minute(range(450)), every_minute(range(450 + arrivals)))
    assert minutes_read(stand_in) == list(range(450))


def test_runs_that_are_pruned_between_pages_cause_no_gap(stand_in):
    stand_in.serve_as_given(every_minute(range(300)), every_minute(set(range(300)) - {250, 251}))
    assert minutes_read(stand_in) == list(range(300))


@pytest.mark.parametrize("always", [{}, {"entries": every_minute(range(3))}])
def test_a_gateway_that_promises_more_and_has_nothing_new_is_not_asked_again(stand_in, always):
    stand_in.serve_as_given(every_minute(range(3)), hasMore=True, **always)
    assert minutes_read(stand_in) == [0, 1, 2]
    assert stand_in.pages_served() == 2


def test_a_history_past_the_limit_is_refused_rather_than_cut(stand_in, monkeypatch):
    monkeypatch.setattr(runs, "MAX_PAGES", 2)
    stand_in.serve(every_minute(range(500)))
    with pytest.raises(UserError, match="over 2 pages"):
        minutes_read(stand_in)


def test_odd_entries_cost_only_themselves(stand_in):
    (good,) = every_minute([1])
    junk = [
        None,
        "run",
        [],
        {},
        {"jobId": 3, "ts": good["ts"]},
        {"jobId": "a", "ts": "today"},
        {"jobId": "a", "ts": 1e99},
    ]
    bare = {"jobId": "bare", "ts": good["ts"] + 62_000, "durationMs": 2000}
    misshapen = every_minute([3])[0] | {"durationMs": -1, "error": {}, "status": [], "sessionKey": 7, "jobName": 7}
    stand_in.serve_as_given([*junk, misshapen, bare, good], jobs=[None, {"id": []}, {"id": "bare", "payload": 1}])
    assert minutes_read(stand_in) == [1, 2, 3]


def test_an_answer_without_entries_is_not_taken_for_a_quiet_day(stand_in):
    stand_in.serve_as_given([], entries=None)
    with pytest.raises(UserError, match="unknown format"):
        minutes_read(stand_in)


def test_a_gateway_that_is_down_is_reported_in_plain_words(stand_in):
    stand_in.stop()
    with pytest.raises(UserError, match=r"^OpenClaw's gateway is not running$"):
        minutes_read(stand_in)
    assert stand_in.pages_served() == 0


@pytest.mark.parametrize(
    ("jobs", "session", "agent"),
    [
        ([{"id": "ops-digest", "agentId": "pm"}], "agent:ops:main", "pm"),
        (None, "agent:ops:main", "ops"),
        ([{"id": "another", "effectiveAgentId": "pm"}], None, "pm"),
        ([{"id": "another", "agentId": "pm", "effectiveAgentId": "pm"}], None, ""),
    ],
)
def test_the_agent_is_the_jobs_or_the_sessions_or_the_default(stand_in, jobs, session, agent):
    assert only_run(stand_in, jobs, sessionKey=session).agent == agent


def test_a_run_that_names_nobody_belongs_to_the_only_agent(stand_in):
    stand_in.openclaw.home.mkdir()
    stand_in.openclaw.config_path.write_text("{agents: {entries: {solo: {}}}}")
    assert only_run(stand_in, sessionKey=None).agent == "solo"


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"error": "LLM request timed out.", "errorReason": "timeout"}, RunOutcome.TIMED_OUT),
        ({"error": "cron: isolated agent run stalled before execution start"}, RunOutcome.TIMED_OUT),
        ({"error": "fetch failed", "errorReason": "timeout"}, RunOutcome.FAILED),
        ({"error": "the model is unreachable", "status": "skipped"}, RunOutcome.SKIPPED),
    ],
)
def test_only_running_out_of_time_is_a_time_out(stand_in, fields, outcome):
    assert only_run(stand_in, **fields).outcome is outcome


def test_a_failed_run_that_had_nothing_to_deliver_is_not_a_failed_delivery(stand_in):
    assert not only_run(stand_in, error="no credit left", delivery_error="no credit left").delivery_failed


def test_a_cause_is_one_short_line_without_credentials(stand_in):
    assert only_run(stand_in, error=f"401 for sk-{'Ab1' * 90}\n  at send (a.js:1)").cause == "401 for [redacted]"
    assert len(only_run(stand_in, error="very " * 500).cause) <= 200


def test_a_heartbeat_counts_only_when_it_goes_wrong(stand_in):
    beats = every_minute(range(4))
    beats[0] |= {"deliveryStatus": "not-delivered", "deliveryError": "chat not found"}
    beats[1] |= {"status": "error"}
    beats[2] |= {"status": "skipped"}
    stand_in.serve(beats, [{"id": "ops-poll", "payload": {"kind": "heartbeat"}}])
    assert minutes_read(stand_in) == [2, 3]
