"""Formats what the briefing says of scheduled runs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, tzinfo

from briefing.costs.figures import format_cost
from knowledge.costs import total_of
from knowledge.missed_jobs import MissedJob
from knowledge.run_history import RunHistory
from relay.agents.openclaw.runs import JobRun, RunOutcome, cause_of, has_failed
from relay.base import Text, counted, shortened
from relay.nlp.dates import weekday_name

_MAX_BAR_CHARS = 8


def format_totals(history: RunHistory, day: date, zone: tzinfo) -> list[Text]:
    """The day's figures, for the briefing's title."""
    runs, missed = runs_on(day, history.runs, zone), len(history.missed_on(day))
    counts = [format_runs(runs, timed=False)] if runs or missed else []
    counts += [Text(f"{missed} never ran", f"{missed} 个没运行")] if missed else []
    figures = [Text(", ", "，").join(counts)] if counts else []
    costs = history.costs_on(day)
    return [*figures, format_cost(total_of(costs))] if costs and not history.costs_missing else figures


def format_missed(history: RunHistory, day: date, zone: tzinfo) -> Iterator[Text]:
    """A line for each job that was due and never ran."""
    for missed in history.missed_on(day):
        name = shortened(missed.job, 60)
        yield Text(f"{name}: ", f"{name}：").then(format_miss(missed, zone))


def format_miss(missed: MissedJob, zone: tzinfo | None) -> Text:
    when = format_period(missed.first_due, missed.last_due, zone)
    if missed.times == 1:
        return Text(f"did not run {when.en}", f"{when.zh} 没有运行")
    return Text(f"missed {missed.times} runs {when.en}", f"{when.zh} 有 {missed.times} 次没有运行")


def format_period(first: datetime, last: datetime, zone: tzinfo | None) -> Text:
    start, end = f"{first.astimezone(zone):%R}", f"{last.astimezone(zone):%R}"
    if start == end:
        return Text(f"at {start}", f"在 {start}")
    return Text(f"between {start} and {end}", f"在 {start} 到 {end}")


def format_times(count: int) -> Text:
    return Text("", "") if count == 1 else Text(" twice" if count == 2 else f" {count} times", f" {count} 次")


def runs_on(day: date, runs: Sequence[JobRun], zone: tzinfo) -> list[JobRun]:
    return [run for run in runs if run.started.astimezone(zone).date() == day]


def format_runs(runs: Sequence[JobRun], *, timed: bool = True) -> Text:
    ran = [run for run in runs if run.outcome is not RunOutcome.SKIPPED]
    parts = [Text(counted(len(ran), "run"), f"运行 {len(ran)} 次")]
    if failures := sum(map(has_failed, ran)):
        parts.append(Text(f"{failures} failed", f"失败 {failures} 次"))
    if not timed and len(ran) < len(runs):
        parts.append(Text(f"{len(runs) - len(ran)} skipped", f"跳过 {len(runs) - len(ran)} 次"))
    if timed and ran:
        parts.append(_format_duration(sum(run.seconds for run in ran)))
    return Text(", ", "，").join(parts)


def _format_duration(seconds: float) -> Text:
    if seconds < 90:
        return Text(f"{math.ceil(seconds)} s", f"{math.ceil(seconds)} 秒")
    if seconds < 90 * 60:
        return Text(f"{seconds / 60:.0f} min", f"{seconds / 60:.0f} 分钟")
    return Text(f"{seconds / 3600:.1f} h", f"{seconds / 3600:.1f} 小时")


def format_jobs(runs: Sequence[JobRun]) -> Iterator[Text]:
    by_name: dict[str, list[JobRun]] = defaultdict(list)
    for run in runs:
        by_name[shortened(run.job, 60)].append(run)
    for name, job_runs in by_name.items():
        marks = [cause_of(run) for run in job_runs if has_failed(run)][-1:]
        if skipped := sum(run.outcome is RunOutcome.SKIPPED for run in job_runs):
            marks.append(Text(f"{skipped} skipped", f"跳过 {skipped} 次"))
        if lost := sum(run.delivery_failed for run in job_runs):
            marks.append(Text(f"{lost} not delivered", f"{lost} 次未送达"))
        yield Text(f"{name}: ", f"{name}：").then(format_runs(job_runs)).with_notes(marks)


def week_bars(last_day: date, runs: Sequence[JobRun], zone: tzinfo) -> Iterator[Text]:
    """A bar for each day of the week, if anything ran: full blocks for successes, light ones for failures."""
    ran = [run for run in runs if run.outcome is not RunOutcome.SKIPPED]
    days = {day: runs_on(day, ran, zone) for day in (last_day - timedelta(back) for back in range(6, -1, -1))}
    scale = min(1.0, _MAX_BAR_CHARS / max(1, *map(len, days.values())))
    for day, days_runs in days.items() if ran else ():
        failures = sum(map(has_failed, days_runs))
        bar = "█" * math.ceil((len(days_runs) - failures) * scale) + "░" * math.ceil(failures * scale)
        figures = f"{bar} {len(days_runs)}{f' ✗{failures}' if failures else ''}".strip()
        yield weekday_name(day).then(Text.verbatim(figures), " ")
