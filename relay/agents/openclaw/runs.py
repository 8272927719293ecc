"""Reads the run history of OpenClaw's scheduled jobs from the gateway."""

import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from relay.agents.openclaw.config import dig, dig_list, dig_str
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import Program, sanitized_line
from relay.base import Text, UserError

PAGE_ENTRIES = 200  # The most that the gateway allows.
MAX_PAGES = 100
TIMEOUT_SECONDS = 60
MAX_NAME_CHARS = 80
_YEAR_9000_IN_MS = 221_845_392_000_000
_TIMED_OUT = re.compile(r"cron: .*(timed out|stalled)|command (timed out|produced no output)")

log = logging.getLogger(__name__)

_Record = dict[str, Any]


class RunOutcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Run:
    id: str
    agent: str  # Empty when nothing tells whose it was.
    job_id: str
    job: str
    started: datetime
    seconds: float
    outcome: RunOutcome
    cause: str  # Why it failed, was skipped or was not delivered. Never what the agent said.
    delivery_failed: bool


def runs_since(openclaw: OpenClaw, since: datetime) -> list[Run]:
    """The finished runs that started at `since` or later, oldest first, without heartbeats that went well."""
    program = Program(openclaw)
    with ThreadPoolExecutor(1) as pool:
        listing = pool.submit(_jobs, program)
        entries = _entries(program, since.timestamp())
    jobs = listing.result()
    default_agent = _default_agent(openclaw, jobs)
    runs = []
    for entry in entries:
        job = jobs.get(entry["jobId"], {})
        run = _run(entry, job, default_agent)
        is_uneventful = run.outcome in (RunOutcome.OK, RunOutcome.SKIPPED) and not run.delivery_failed
        if run.started >= since and not (is_uneventful and dig(job, "payload", "kind") == "heartbeat"):
            runs.append(run)
    return sorted(runs, key=lambda run: run.started)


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


def _jobs(program: Program) -> dict[str, _Record]:
    try:
        jobs = dig_list(program.ask("cron", "list", "--all", seconds=TIMEOUT_SECONDS), "jobs")
    except UserError as error:  # Most runs name their job and agent themselves.
        log.warning("No list of OpenClaw's jobs: %s", error)
        return {}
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


def _run(entry: _Record, job: _Record, default_agent: str) -> Run:
    session = re.match(r"agent:([^:]+):", dig_str(entry, "sessionKey"))
    # A deleted job, as a one-shot job is once it has succeeded, has no name left.
    name = dig_str(job, "displayName") or dig_str(job, "name") or dig_str(entry, "jobName") or entry["jobId"][:8]
    outcome, delivery_failed = _outcome(entry), _delivery_failed(entry)
    error = dig_str(entry, "error") if outcome is not RunOutcome.OK else ""
    cause = error or (dig_str(entry, "deliveryError") if delivery_failed else "")
    seconds = _seconds(entry, "durationMs")
    return Run(
        id=_id(entry),
        agent=dig_str(job, "effectiveAgentId") or dig_str(job, "agentId") or (session[1] if session else default_agent),
        job_id=entry["jobId"],
        job=sanitized_line(name, MAX_NAME_CHARS),
        started=datetime.fromtimestamp(_seconds(entry, "runAtMs") or max(0, _finished_at(entry) - seconds), UTC),
        seconds=seconds,
        outcome=outcome,
        cause=sanitized_line(cause.removeprefix("cron: ").partition("\n")[0]),
        delivery_failed=delivery_failed,
    )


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
    return _seconds(entry, "ts") or _seconds(entry, "runAtMs")


def _seconds(record: object, key: str) -> float:
    value = dig(record, key)
    return value / 1000 if isinstance(value, int | float) and 0 < value < _YEAR_9000_IN_MS else 0.0


def cause_of(run: Run) -> Text:
    if run.outcome is RunOutcome.TIMED_OUT:
        return Text(f"timed out after {run.seconds:.0f} s", f"{run.seconds:.0f} 秒后超时")
    return Text.verbatim(run.cause) if run.cause else Text("no cause given", "原因不明")
