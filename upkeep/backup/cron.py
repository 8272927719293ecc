"""OpenClaw's cron job definitions. They live in its private database, so its own program reads and writes them."""

import json
from collections.abc import Sequence
from typing import Any

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import Program
from relay.base import Text, UserError
from relay.base.nested import dig

CronJob = dict[str, Any]

_TIMEOUT_SECONDS = 60
_DEFINITION_KEYS = (
    *("name", "description", "agentId", "enabled", "deleteAfterRun", "schedule", "trigger", "pacing"),
    *("sessionTarget", "sessionKey", "wakeMode", "payload", "delivery", "failureAlert"),
)


def cron_jobs(openclaw: OpenClaw) -> list[CronJob]:
    """Without their run state, and without the jobs that OpenClaw declares for itself."""
    jobs = Program(openclaw).ask("cron", "list", "--all", seconds=_TIMEOUT_SECONDS).get("jobs")
    if not isinstance(jobs, list):
        raise UserError(Text("`openclaw` listed no jobs", "`openclaw` 没有返回任务列表"))
    own = (job for job in jobs if isinstance(job, dict) and not job.get("declarationKey"))
    return sorted(({key: job[key] for key in _DEFINITION_KEYS if key in job} for job in own), key=_identity)


def lost_jobs(saved: Sequence[CronJob], live: Sequence[CronJob]) -> list[CronJob]:
    """The saved jobs that are gone, except one-off jobs, which OpenClaw removes once they have run."""
    present = set(map(_identity, live))
    return [job for job in saved if _identity(job) not in present and dig(job, "schedule", "kind") != "at"]


def add_paused(openclaw: OpenClaw, job: CronJob) -> None:
    """Paused, because it may have been removed on purpose, or still be running on the old machine."""
    definition = json.dumps(job | {"enabled": False})
    Program(openclaw).ask("gateway", "call", "cron.add", "--params", definition, seconds=_TIMEOUT_SECONDS)


def _identity(job: CronJob) -> tuple[str, str]:
    return str(job.get("agentId")), str(job.get("name"))
