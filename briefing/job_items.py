"""The action items about OpenClaw's scheduled jobs: one for each job in trouble, or for each event that hit several."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, tzinfo

from briefing.costs.warning import unusual_cost
from briefing.report import ActionItem, ReportPeriod
from briefing.run_lines import format_miss, format_period, format_times
from knowledge.missed_jobs import MissedJob
from knowledge.run_history import RunHistory
from relay.agents.openclaw.runs import JobRun, RunOutcome, cause_of, has_failed
from relay.base import Text, counted, shortened
from relay.rules.private import PrivateTexts
from relay.rules.rule import fingerprint

_NO_GATEWAY_WEIGHT = 92
_FAILED_JOB_WEIGHT = 90
_MISSED_JOB_WEIGHT = 88
_SKIPPED_JOB_WEIGHT = 78
_LOST_RESULT_WEIGHT = 70
_MIN_JOBS_IN_EVENT = 3
# OpenClaw's causes for skipping a run because the owner set it up so.
_PLANNED_SKIPS = ("quiet-hours", "empty-heartbeat-file")


@dataclass(frozen=True)
class _Trouble:
    """What is still wrong with one job at the day's end."""

    kind: str
    agent: str
    job_id: str
    job: str
    what: Text
    weight: float
    cause: Text | None = None
    event: str = ""
    """The same for jobs of this kind that one event hit. Empty if nothing tells."""
    missed: MissedJob | None = None


def about_jobs(history: RunHistory, span: ReportPeriod, private: PrivateTexts) -> Iterator[ActionItem]:
    day, zone = span.start.date(), span.start.tzinfo
    runs = defaultdict[tuple[str, str], list[JobRun]](list)
    for run in history.runs:
        if run.started >= span.start:
            runs[run.agent, run.job_id].append(run)
    missed = {(one.agent, one.job_id): one for one in history.missed_on(day)}
    events = defaultdict[tuple[str, str], list[_Trouble]](list)
    for key in dict.fromkeys([*runs, *missed]):
        if trouble := _trouble(runs[key], missed.get(key), zone):
            events[trouble.kind, trouble.event].append(trouble)
    for (_, event), troubles in events.items():
        is_one_event = event and len(troubles) >= _MIN_JOBS_IN_EVENT
        for group in [troubles] if is_one_event else ([one] for one in troubles):
            item = _about_event(group, zone, private) if is_one_event else _about_job(group[0], private)
            # Trouble that comes back after a good day is news again.
            good_days = (history.last_good_days.get(one.job_id, date.min) for one in group)
            yield replace(item, version=str(max(good_days)))
    if history.missing and history.unchecked_jobs:
        count, why = history.unchecked_jobs, history.missing
        words = Text(
            f"{counted(count, 'scheduled job')} may not be running: {why.en}; check `openclaw gateway status`",
            f"{count} 个定时任务可能没在运行：{why.zh}；请运行 `openclaw gateway status` 检查",
        )
        yield ActionItem("gateway", (), "unreachable", words, _NO_GATEWAY_WEIGHT)
    if not history.costs_missing:
        yield from unusual_cost(history, day)


def _trouble(runs: Sequence[JobRun], missed: MissedJob | None, zone: tzinfo | None) -> _Trouble | None:
    """The worst thing that no later run has put right."""
    worked = [run for run in runs if run.outcome is RunOutcome.OK]
    since = [run for run in runs if not worked or run.started > worked[-1].started]
    skipped = [run for run in since if not (has_failed(run) or (worked and run.cause in _PLANNED_SKIPS))]
    if failures := list(filter(has_failed, since)):
        what = Text("failed", "失败").then(format_times(len(failures)))
        what = Text(" and ", "，且").join([what, format_miss(missed, zone)]) if missed else what
        return _of_run("job", failures[-1], what, _FAILED_JOB_WEIGHT)
    if missed:
        what = format_miss(missed, zone)
        trouble = _Trouble("never_ran", missed.agent, missed.job_id, missed.job, what, _MISSED_JOB_WEIGHT)
        return replace(trouble, event=missed.silence, missed=missed)
    if skipped:
        what = Text("was skipped", "被跳过").then(format_times(len(skipped)))
        return _of_run("skipped", skipped[-1], what, _SKIPPED_JOB_WEIGHT)
    if worked and worked[-1].delivery_failed:
        what = Text("ran, but its result was not delivered", "跑完了，但结果没有送达")
        times = format_times(sum(run.delivery_failed for run in worked))
        return _of_run("delivery", worked[-1], what.then(times), _LOST_RESULT_WEIGHT)
    return None


def _of_run(kind: str, run: JobRun, what: Text, weight: float) -> _Trouble:
    # Jobs that timed out, or whose commands gave the same exit code, need have nothing else in common.
    is_telling = run.outcome is not RunOutcome.TIMED_OUT and not run.cause.startswith("command ")
    cause = cause_of(run) if run.cause or kind != "delivery" else None
    return _Trouble(kind, run.agent, run.job_id, run.job, what, weight, cause, _gist(run.cause) if is_telling else "")


def _about_job(trouble: _Trouble, private: PrivateTexts) -> ActionItem:
    name, cause = shortened(trouble.job, 40), trouble.cause
    words = Text(f'"{name}" ', f"「{name}」").then(trouble.what).with_notes([cause] if cause else [])
    # The same job failing for a new reason is a new action item.
    subject = f"{trouble.job_id} {_gist(cause.en)[:60]}" if cause and trouble.kind == "job" else trouble.job_id
    agents = tuple(filter(None, [trouble.agent]))
    return ActionItem(trouble.kind, agents, subject, words, trouble.weight, private=_is_private(trouble, private))


def _about_event(troubles: Sequence[_Trouble], zone: tzinfo | None, private: PrivateTexts) -> ActionItem:
    first, count = troubles[0], len(troubles)
    if missed := [one.missed for one in troubles if one.missed]:
        when = format_period(min(one.first_due for one in missed), max(one.last_due for one in missed), zone)
        subject, words = (
            "outage",
            Text(
                f"{count} jobs did not run {when.en}; check that the gateway stays up",
                f"{count} 个任务{when.zh} 没有运行；请检查网关是否一直在线",
            ),
        )
    else:
        what = {
            "job": Text("failed", "失败"),
            "skipped": Text("were skipped", "被跳过"),
            "delivery": Text("ran, but their results were not delivered", "跑完了，但结果没有送达"),
        }[first.kind]
        subject, words = first.event[:60], Text(f"{count} jobs ", f"{count} 个任务").then(what)
        words = words.with_notes([first.cause] if first.cause else [])
    agents = tuple(sorted({one.agent for one in troubles if one.agent}))
    jobs = tuple((one.agent, shortened(one.job, 30)) for one in troubles)
    is_private = any(_is_private(one, private) for one in troubles)
    return ActionItem(first.kind, agents, subject, words, first.weight + 1, private=is_private, jobs=jobs)


def _is_private(trouble: _Trouble, private: PrivateTexts) -> bool:
    return private.are_repeated_in(f"{trouble.job} {trouble.cause.en if trouble.cause else ''}")


def _gist(cause: str) -> str:
    return re.sub(r"[0-9]+", "", fingerprint(cause))
