"""The action items about OpenClaw's scheduled jobs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from briefing.report import ActionItem, Span
from knowledge.run_history import RunHistory, has_failed
from relay.agents.openclaw.runs import Run, RunOutcome, cause_of
from relay.base import Text, shortened
from relay.rules.private import PrivateTexts
from relay.rules.rule import fingerprint

_FAILED_JOB_WEIGHT = 90
_LOST_RESULT_WEIGHT = 70
_RECOVERED_JOB_WEIGHT = 30


def about_jobs(history: RunHistory, span: Span, private: PrivateTexts) -> Iterator[ActionItem]:
    runs = [run for run in history.runs if run.started >= span.start]
    yield from _failed_jobs(runs, {run.id for run in runs if private.are_repeated_in(f"{run.job} {run.cause}")})


def _failed_jobs(runs: Sequence[Run], private_runs: Collection[str]) -> Iterator[ActionItem]:
    by_job: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        by_job[run.agent, run.job_id].append(run)
    for (agent_id, job_id), job_history in by_job.items():
        agents, name = tuple(filter(None, [agent_id])), shortened(job_history[-1].job, 40)
        private = any(run.id in private_runs for run in job_history)
        if failures := list(filter(has_failed, job_history)):
            times, cause = _format_times(len(failures)), cause_of(failures[-1])
            recovered = any(run.outcome is RunOutcome.OK and run.started > failures[-1].started for run in job_history)
            since = Text(", then worked", "，之后恢复") if recovered else Text("", "")
            words = Text(f'"{name}" failed', f"「{name}」失败").then(times).then(since).with_notes([cause])
            # The same job failing for a new reason is a new action item.
            subject = f"{job_id} {re.sub(r'[0-9]+', '', fingerprint(cause.en))[:60]}"
            weight = _RECOVERED_JOB_WEIGHT if recovered else _FAILED_JOB_WEIGHT
            yield ActionItem("job", agents, subject, words, weight, private=private)
        if lost := sum(run.delivery_failed and not has_failed(run) for run in job_history):
            outcome = Text(f'"{name}" ran, but its result was not delivered', f"「{name}」跑完了，但结果没有送达")
            words = outcome.then(_format_times(lost))
            yield ActionItem("delivery", agents, job_id, words, _LOST_RESULT_WEIGHT, private=private)


def _format_times(count: int) -> Text:
    return Text("", "") if count == 1 else Text(" twice" if count == 2 else f" {count} times", f" {count} 次")
