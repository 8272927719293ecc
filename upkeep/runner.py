"""The upkeep feature: its scheduled jobs, /tidy and its status lines."""

import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from importlib import import_module

from sqlalchemy import Connection

from relay.base import Text, format_cause, locked
from relay.base.privacy import Audience
from relay.bus.feature import Feature
from relay.bus.job_results import JobResult, last_results, store_result
from relay.bus.scheduler import Job, Slot, next_slot
from relay.bus.status import Finding, marked
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from upkeep.job_context import JobContext, failure_text
from upkeep.options import UpkeepOptions

_NOON_HOUR = 12
_MAX_CATCH_UP = timedelta(days=7)  # OpenClaw keeps its run history no longer.


class JobRunner:
    """Runs the upkeep jobs, on schedule or on request, and stores their results."""

    def __init__(self, context: Context, options: UpkeepOptions) -> None:
        self._context = context
        self.options = options

    @property
    def feature(self) -> Feature:
        summary = Text("Write down and distil today's conversations now", "立即整理今天的对话和记忆")
        tidy = Command("tidy", ("整理记忆", "整理記憶"), None, summary, _defer_tidy)
        jobs = [
            Job(name, job.schedule, partial(self._on_schedule, name), _MAX_CATCH_UP, by_day=job.by_day)
            for name, job in self.options.jobs.items()
            if job.enabled
        ]
        return Feature([tidy], {"tidy": self._tidy}, jobs, [self._finding])

    def run(
        self,
        name: str,
        days: tuple[date, ...],
        *,
        dry_run: bool = False,
        progress: Callable[[Text], None] = lambda _: None,
    ) -> JobResult:
        context = self._context
        model = context.metered(self.options.jobs[name].model).unhurried()
        job = JobContext(context, self.options, model, days, dry_run, progress)
        with locked(context.options.home / f"{name}.lock"):
            started = time.monotonic()
            try:
                # Imported on use: most commands need none of the jobs.
                summary: Text = import_module(f"upkeep.{name}.job").run(job)
            except Exception as error:
                job.fail("", failure_text(error))
                summary = Text("failed", "失败")
            seconds = time.monotonic() - started
        result = JobResult(name, context.now(), seconds, summary, tuple(job.failures), tuple(job.findings))
        if not dry_run:
            with context.database.write() as db:
                store_result(db, context.options.host, result)
        return result

    def today(self) -> date:
        return self._context.local_now().date()

    def _on_schedule(self, name: str, slot: Slot) -> None:
        """A run in the small hours is for yesterday. One later in the day, or one of several, covers today too."""
        today, schedule = slot.due.date(), self.options.jobs[name].schedule
        following = next_slot(schedule, slot.due, self._context.options.timezone)
        runs_again = following is not None and following.date() == today
        self.run(name, (today - timedelta(1), *([today] if runs_again or slot.due.hour >= _NOON_HOUR else [])))

    def _tidy(self, audience: str) -> Reply:
        results = [self.run(name, (self.today(),)) for name, job in self.options.jobs.items() if job.by_day]
        in_detail = Audience(audience) is Audience.OWNER
        lines = [line for result in results for line in format_result(result, in_detail=in_detail)]
        return self._context.notifier.reply(Text.lines(lines))

    def _finding(self, db: Connection) -> Finding:
        options = self._context.options
        results, zone, language = last_results(db, options.host), options.timezone, options.language
        data = [
            {
                "job": result.job,
                "finished_at": result.finished_at.isoformat(timespec="seconds"),
                "seconds": round(result.seconds, 2),
                "summary": result.summary[language],
                "failures": [{"agent": agent_id, "cause": cause[language]} for agent_id, cause in result.failures],
            }
            for result in results
        ]
        lines = [line for one in results for line in format_result(one, f"{one.finished_at.astimezone(zone):%F %R}, ")]
        return Finding("upkeep", data, lines, not any(result.failures for result in results), private=True)


def _defer_tidy(request: Request) -> DeferredReply:
    return DeferredReply("tidy", {"audience": request.audience.value})


def format_result(result: JobResult, when: str = "", *, in_detail: bool = True) -> list[Text]:
    took = Text(f"{when}{result.seconds:.1f} s", f"{when}{result.seconds:.1f} 秒")
    line = Text(f"{result.job}: ", f"{result.job}：").then(result.summary).with_notes([took])
    causes = result.failures_by_cause().items() if in_detail else ()
    details = [format_cause([one or result.job for one in agent_ids], cause) for cause, agent_ids in causes]
    return [marked(line, well=not result.failures), *details]
