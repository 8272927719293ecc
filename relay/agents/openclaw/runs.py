"""Reads the run history of OpenClaw's scheduled jobs from the gateway."""

import json
import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from enum import StrEnum
from typing import Any

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.jobs import ScheduledJob, is_openclaws_own, scheduled_job, seconds_in
from relay.agents.openclaw.program import Program, sanitized_line
from relay.base import Text, UserError
from relay.base.nested import dig, dig_list, dig_str

PAGE_ENTRIES = 200  # The most that the gateway allows.
MAX_PAGES = 100
TIMEOUT_SECONDS = 60
MAX_NAME_CHARS = 80
_TIMED_OUT = re.compile(r"cron: .*(timed out|stalled)|command (timed out|produced no output)")

log = logging.getLogger(__name__)

_Record = dict[str, Any]


class RunOutcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    SKIPPED = "skipped"


FAILURES = (RunOutcome.FAILED, RunOutcome.TIMED_OUT)


@dataclass(frozen=True)
class JobRun:
    id: str
    agent: str  # Empty when nothing tells whose it was.
    job_id: str
    job: str
    started: datetime
    seconds: float
    outcome: RunOutcome
    cause: str  # Why it failed, was skipped or was not delivered. Never what the agent said.
    delivery_failed: bool


@dataclass(frozen=True)
class Activity:
    """What the gateway says of its jobs."""

    runs: tuple[JobRun, ...]
    """Oldest first: all that ended since the time asked for, and perhaps some earlier ones."""
    routine: frozenset[str]
    """The ids of OpenClaw's own runs that nobody needs to hear of."""
    jobs: tuple[ScheduledJob, ...] | None
    """None if they could not be listed."""

    def reported_since(self, since: datetime) -> list[JobRun]:
        return [run for run in self.runs if run.started >= since and run.id not in self.routine]


def has_failed(run: JobRun) -> bool:
    return run.outcome in FAILURES


def runs_since(openclaw: OpenClaw, since: datetime) -> list[JobRun]:
    """The finished runs that started at `since` or later, oldest first, without heartbeats that went well."""
    return activity_since(openclaw, since).reported_since(since)


def activity_since(openclaw: OpenClaw, since: datetime, zones: Sequence[tzinfo] = (UTC,)) -> Activity:
    """`zones` are those that the gateway may be in, the likeliest first."""
    program = Program(openclaw)
    with ThreadPoolExecutor(1) as pool:
        listing = pool.submit(_jobs, program)
        entries = _entries(program, since.timestamp())
    listed = listing.result()
    jobs = listed or {}
    default_agent = _default_agent(openclaw, jobs)
    runs = [_run(entry, jobs.get(entry["jobId"], {}), default_agent) for entry in entries]
    routine = frozenset(run.id for run in runs if _is_routine(run, jobs.get(run.job_id)))
    found = (
        scheduled_job(job, _agent_of(job) or default_agent, _name(job, job["id"][:8]), zones) for job in jobs.values()
    )
    scheduled = None if listed is None else tuple(filter(None, found))
    return Activity(tuple(sorted(runs, key=lambda run: run.started)), routine, scheduled)


def _is_routine(run: JobRun, job: _Record | None) -> bool:
    if run.outcome is RunOutcome.SKIPPED:
        return is_openclaws_own(job)
    return run.outcome is RunOutcome.OK and not run.delivery_failed and dig(job, "payload", "kind") == "heartbeat"


def _entries(program: Program, since: float) -> list[_Record]:
    """Pages are in order of finishing, newest first, so a run that ends meanwhile only makes us see one twice."""
    found: dict[str, _Record] = {}
    offset, total = 0, None
    for _ in range(MAX_PAGES):
        page = _page(program, offset)
        entries = {_id(entry): entry for entry in page["entries"] if dig_str(entry, "jobId") and _finished_at(entry)}
        is_stuck = entries.keys() <= found.keys() and page.get("total") == total
        found |= entries
        # The last entry, not the oldest: one with a wrong time must not hide the pages after it.
        is_far_enough = any(_finished_at(entry) < since for entry in list(entries.values())[-1:])
        if is_far_enough or is_stuck or not page.get("hasMore"):
            return list(found.values())
        # Pages overlap a little, because pruning a busy job's history moves later entries up.
        offset += len(page["entries"]) - len(page["entries"]) // 40
        total = page.get("total")
    raise UserError(
        Text(f"OpenClaw's run history is over {MAX_PAGES} pages long", f"OpenClaw 的运行记录超过了 {MAX_PAGES} 页")
    )


def _page(program: Program, offset: int) -> _Record:
    query = json.dumps({"scope": "all", "sortDir": "desc", "limit": PAGE_ENTRIES, "offset": offset})
    # The program's own limit, 10 s, is too short for a busy gateway.
    page = program.ask("gateway", "call", "cron.runs", "--params", query, "--timeout", "30000", seconds=TIMEOUT_SECONDS)
    if not isinstance(page.get("entries"), list):
        raise UserError(Text("OpenClaw's run history is in an unknown format", "无法识别 OpenClaw 运行记录的格式"))
    return page


def _jobs(program: Program) -> dict[str, _Record] | None:
    try:
        jobs = dig_list(program.ask("cron", "list", "--all", seconds=TIMEOUT_SECONDS), "jobs")
    except UserError as error:  # Most runs name their job and agent themselves.
        log.warning("No list of OpenClaw's jobs: %s", error)
        return None
    return {job["id"]: job for job in jobs if dig_str(job, "id")}


def _default_agent(openclaw: OpenClaw, jobs: dict[str, _Record]) -> str:
    """Whoever runs the jobs that name no agent, or else the only agent there is."""
    for job in jobs.values():
        if not dig_str(job, "agentId") and (agent := dig_str(job, "effectiveAgentId")):
            return agent
    with suppress(UserError):
        if len(agents := openclaw.roster().agents) == 1:
            return agents[0].id
    return ""


def _run(entry: _Record, job: _Record, default_agent: str) -> JobRun:
    session = re.match(r"agent:([^:]+):", dig_str(entry, "sessionKey"))
    outcome, delivery_failed = _outcome(entry), _delivery_failed(entry)
    error = dig_str(entry, "error") if outcome is not RunOutcome.OK else ""
    cause = error or (dig_str(entry, "deliveryError") if delivery_failed else "")
    seconds = seconds_in(entry, "durationMs")
    return JobRun(
        id=_id(entry),
        agent=_agent_of(job) or (session[1] if session else default_agent),
        job_id=entry["jobId"],
        # A deleted job, as a one-shot job is once it has succeeded, has no name left.
        job=_name(job, dig_str(entry, "jobName") or entry["jobId"][:8]),
        started=datetime.fromtimestamp(seconds_in(entry, "runAtMs") or max(0, _finished_at(entry) - seconds), UTC),
        seconds=seconds,
        outcome=outcome,
        cause=sanitized_line(cause.removeprefix("cron: ").partition("\n")[0]),
        delivery_failed=delivery_failed,
    )


def _agent_of(job: _Record) -> str:
    return dig_str(job, "effectiveAgentId") or dig_str(job, "agentId")


def _name(job: _Record, otherwise: str) -> str:
    return sanitized_line(dig_str(job, "displayName") or dig_str(job, "name") or otherwise, MAX_NAME_CHARS)


def _outcome(entry: _Record) -> RunOutcome:
    status, error = dig_str(entry, "status"), dig_str(entry, "error")
    if status == "skipped":
        return RunOutcome.SKIPPED
    if status == "ok" or not (status or error):
        return RunOutcome.OK
    # `errorReason` alone will not do: it says "timeout" for a provider's network and server errors too.
    is_slow_model = entry.get("errorReason") == "timeout" and "timed out" in error
    return RunOutcome.TIMED_OUT if is_slow_model or _TIMED_OUT.match(error) else RunOutcome.FAILED


def _delivery_failed(entry: _Record) -> bool:
    # An agent that chose to stay silent is "not-delivered" too.
    if entry.get("deliveryStatus") != "not-delivered" or entry.get("deliverySuppressionReason"):
        return False
    error = dig_str(entry, "deliveryError")
    if _outcome(entry) is RunOutcome.OK:
        return bool(error) or entry.get("completionStatus") == "failed"
    if error != dig_str(entry, "error"):
        return bool(error)
    # A failed run's error is copied there, whether or not it came from delivering.
    return any(dig(note, "source") == "delivery" for note in dig_list(entry, "diagnostics", "entries"))


def _id(entry: _Record) -> str:
    """Only a run started by hand has an id of OpenClaw's."""
    return dig_str(entry, "runId") or f"{entry['jobId']}:{entry.get('runAtMs')}:{entry.get('ts')}"


def _finished_at(entry: object) -> float:
    return seconds_in(entry, "ts") or seconds_in(entry, "runAtMs")


def cause_of(run: JobRun) -> Text:
    if run.outcome is RunOutcome.TIMED_OUT:
        return Text(f"timed out after {run.seconds:.0f} s", f"{run.seconds:.0f} 秒后超时")
    return Text.verbatim(run.cause) if run.cause else Text("no cause given", "原因不明")
