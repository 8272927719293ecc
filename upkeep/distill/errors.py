"""Logs failed runs in each agent's .learnings/ERRORS.md."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

from knowledge.learnings.failures import Failure, with_failure
from knowledge.learnings.folder import ERRORS, FOLDER
from knowledge.learnings.writer import is_set_up
from knowledge.run_history import stored_failures
from relay.agents.openclaw.runs import JobRun, cause_of, has_failed
from relay.agents.team import Agent
from relay.base import Text, UserError, locked, shortened
from relay.base.redaction import masked
from relay.files import safe_write
from relay.files.errors import MAX_FILE_BYTES, FileChanged
from relay.rules.private import PrivateTexts
from relay.rules.rule import fingerprint
from upkeep.job_context import JobContext

_FILE = f"{FOLDER}/{ERRORS}"
_IDS_AND_NUMBERS = re.compile(r"[0-9a-f-]{8,}|[0-9]+")


def failures_by_agent(job: JobContext) -> tuple[dict[str, list[Failure]], Text | None]:
    """The failures on the job's days, each counted over all known runs, and why OpenClaw could not be asked."""
    context, zone = job.context, job.context.options.timezone
    start, end = job.span()
    history = job.run_history()
    known = {run.id: run for run in history.runs if has_failed(run)}
    job_ids = {run.job_id for run in known.values()}
    with context.database.read() as db:
        private = PrivateTexts(db, context.now())
        known |= {run.id: run for run in stored_failures(db, context.options.host, job_ids)}
    by_cause: dict[str, list[JobRun]] = defaultdict(list)
    for run in sorted(known.values(), key=lambda run: run.started):
        by_cause[f"{run.agent} {run.job_id} {_IDS_AND_NUMBERS.sub('', fingerprint(cause_of(run).en))[:60]}"].append(run)
    found: dict[str, list[Failure]] = defaultdict(list)
    for key, failed in by_cause.items():
        first, last = failed[0], failed[-1]
        summary = masked(f'The job "{last.job}" failed: {cause_of(last).en}')
        if any(start <= run.started < end for run in failed) and not private.are_repeated_in(summary):
            digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:10]
            seen = first.started.astimezone(zone), last.started.astimezone(zone)
            found[last.agent].append(Failure(digest, masked(last.job), shortened(summary, 400), len(failed), *seen))
    return found, history.missing


def log_failures(agent: Agent, failures: Sequence[Failure], *, dry_run: bool) -> int:
    """How many entries were added or counted up."""
    if not (failures and is_set_up(agent.workspace)):
        return 0
    changes = 0

    def with_failures(file: safe_write.FileSnapshot) -> bytes | None:
        nonlocal changes
        log, changes = file.content or b"", 0
        for failure in failures:
            updated = with_failure(log, failure)
            log, changes = updated, changes + (updated != log)
        if len(log) > MAX_FILE_BYTES:
            raise safe_write.too_large(_FILE)
        if dry_run or not changes:
            return None
        safe_write.make_own_folder(agent.workspace / FOLDER)
        return log

    try:
        with locked(agent.workspace):
            safe_write.refuse_linked_folder(agent.workspace / FOLDER)
            safe_write.edit_file(agent.workspace / _FILE, with_failures)
    except FileChanged:
        raise UserError(Text(f"{_FILE} keeps changing; run the job again", f"{_FILE} 一直在变；请再运行一次")) from None
    except OSError as error:
        raise UserError(safe_write.format_write_error(error, _FILE)) from error
    return changes
