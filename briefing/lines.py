"""Formats the briefing's individual lines."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta, tzinfo

from briefing.report import AgentDay, Correction
from knowledge.notes.model import DayStatus, ItemKind
from knowledge.run_history import has_failed
from relay.agents.openclaw.runs import Run, RunOutcome, cause_of
from relay.agents.team import agent_id_of
from relay.base import Text, counted, shortened
from relay.nlp.dates import weekday_name

MARKS = {
    ItemKind.done: "✓",
    ItemKind.decision: "◆",
    ItemKind.todo: "→",
    ItemKind.problem: "⚠",
    ItemKind.lesson: "✎",
    ItemKind.note: "·",
}
IDLE_LABELS = {
    DayStatus.conversation_only: Text("Had a conversation, wrote no summary", "有过对话，没写总结"),
    DayStatus.worked: Text("Private work only", "只有私密内容"),
    DayStatus.no_work: Text("No work", "无工作"),
    DayStatus.no_notes: Text("No notes", "没有笔记"),
}
_MAX_BAR_CHARS = 8
_TOPIC = re.compile(r"[^:：]+ · [^:：]+(?=: |：)")


def truncate(words: str, width: int) -> str:
    """Cut to a width on screen, where a Chinese character takes two places."""
    line = " ".join(words.split())
    topic = _TOPIC.match(line)
    if topic and _cut(line, width) != line:  # What happened matters more than all of its topic's name.
        line = _cut(topic[0], width // 3 + 8) + line[topic.end() :]
    return _cut(line, width)


def _cut(line: str, width: int) -> str:
    used = 0
    for index, character in enumerate(line if 2 * len(line) > width else ""):
        used += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used > width:
            space = line.rfind(" ", index - 12, index)
            end = space if space > 0 and line[index - 1 : index + 1].isascii() else index - 1
            return line[:end].rstrip(" ,;:，；：、") + "…"
    return line


def agent_name(agent: AgentDay) -> str:
    return agent.id if agent.name.lower() in ("", agent_id_of(agent.id)) else f"{agent.id} {shortened(agent.name, 20)}"


def format_agents(label: Text, agents: Sequence[AgentDay]) -> Text:
    names = Text(", ", "、").join(
        Text.verbatim(agent.id).with_notes([format_runs(agent.runs, timed=False)] if agent.runs else [])
        for agent in agents
    )
    return Text(f"{label.en}: {names.en}.", f"{label.zh}：{names.zh}。")


def runs_on(day: date, runs: Sequence[Run], zone: tzinfo) -> list[Run]:
    return [run for run in runs if run.started.astimezone(zone).date() == day]


def format_runs(runs: Sequence[Run], *, timed: bool = True) -> Text:
    ran = [run for run in runs if run.outcome is not RunOutcome.SKIPPED]
    parts = [Text(counted(len(ran), "run"), f"运行 {len(ran)} 次")]
    if failures := sum(map(has_failed, ran)):
        parts.append(Text(f"{failures} failed", f"失败 {failures} 次"))
    if timed and ran:
        parts.append(_format_duration(sum(run.seconds for run in ran)))
    return Text(", ", "，").join(parts)


def _format_duration(seconds: float) -> Text:
    if seconds < 90:
        return Text(f"{math.ceil(seconds)} s", f"{math.ceil(seconds)} 秒")
    if seconds < 90 * 60:
        return Text(f"{seconds / 60:.0f} min", f"{seconds / 60:.0f} 分钟")
    return Text(f"{seconds / 3600:.1f} h", f"{seconds / 3600:.1f} 小时")


def format_jobs(runs: Sequence[Run]) -> Iterator[Text]:
    by_name: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        by_name[shortened(run.job, 60)].append(run)
    for name, job_runs in by_name.items():
        marks = [cause_of(run) for run in job_runs if has_failed(run)][-1:]
        if skipped := sum(run.outcome is RunOutcome.SKIPPED for run in job_runs):
            marks.append(Text(f"{skipped} skipped", f"跳过 {skipped} 次"))
        if lost := sum(run.delivery_failed for run in job_runs):
            marks.append(Text(f"{lost} not delivered", f"{lost} 次未送达"))
        yield Text(f"{name}: ", f"{name}：").then(format_runs(job_runs)).with_notes(marks)


def format_correction(one: Correction, words: Text) -> Text:
    times = "twice" if one.rule.count == 2 else f"{one.rule.count} times"
    marks = [Text("new", "新增")] * one.is_new
    marks += [Text(f"given {times} now", f"已是第 {one.rule.count} 次")] * (one.repeats > 0)
    marks += [Text("now pinned", "已置顶")] * one.newly_pinned
    return Text.verbatim(one.rule.id).then(words, " ").with_notes(marks)


def format_repeat(one: Correction, words: Text) -> Text:
    opening = Text(f"Repeated ×{one.repeats}: {one.rule.id}", f"重复 {one.repeats} 次：{one.rule.id}")
    return opening.then(words, " ")


def week_bars(last_day: date, runs: Sequence[Run], zone: tzinfo) -> Iterator[Text]:
    """A bar for each day of the week, if anything ran: full blocks for successes, light ones for failures."""
    ran = [run for run in runs if run.outcome is not RunOutcome.SKIPPED]
    days = {day: runs_on(day, ran, zone) for day in (last_day - timedelta(back) for back in range(6, -1, -1))}
    scale = min(1.0, _MAX_BAR_CHARS / max(1, *map(len, days.values())))
    for day, days_runs in days.items() if ran else ():
        failures = sum(map(has_failed, days_runs))
        bar = "█" * math.ceil((len(days_runs) - failures) * scale) + "░" * math.ceil(failures * scale)
        figures = f"{bar} {len(days_runs)}{f' ✗{failures}' if failures else ''}".strip()
        yield weekday_name(day).then(Text.verbatim(figures), " ")
