"""The briefing's single lines."""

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
from relay.agents.team import id_in
from relay.base.text import Text, counted, shortened
from relay.nlp.dates import weekday_name

MARKS = {
    ItemKind.done: "✓",
    ItemKind.decision: "◆",
    ItemKind.todo: "→",
    ItemKind.problem: "⚠",
    ItemKind.lesson: "✎",
    ItemKind.note: "·",
}
IDLE = {
    DayStatus.conversation_only: Text("Had a conversation, wrote no summary", "有过对话，没写总结"),
    DayStatus.worked: Text("Private work only", "只有私密内容"),
    DayStatus.no_work: Text("No work", "无工作"),
    DayStatus.no_notes: Text("No notes", "没有笔记"),
}
_BAR_LENGTH = 8
_TOPIC = re.compile(r"[^:：]+ · [^:：]+(?=: |：)")


def narrowed(words: str, width: int) -> str:
    """Cut to a width on screen, where a Chinese character takes two places."""
    line = " ".join(words.split())
    topic = _TOPIC.match(line)
    if topic and _cut(line, width) != line:  # What happened matters more than all of its topic's name.
        line = _cut(topic[0], width // 3 + 8) + line[topic.end() :]
    return _cut(line, width)


def _cut(line: str, width: int) -> str:
    used = 0
    for at, character in enumerate(line if 2 * len(line) > width else ""):
        used += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used > width:
            space = line.rfind(" ", at - 12, at)
            return (
                line[: space if space > 0 and line[at - 1 : at + 1].isascii() else at - 1].rstrip(" ,;:，；：、") + "…"
            )
    return line


def agent_name(agent: AgentDay) -> str:
    return agent.id if agent.name.lower() in ("", id_in(agent.id)) else f"{agent.id} {shortened(agent.name, 20)}"


def naming(label: Text, agents: Sequence[AgentDay]) -> Text:
    names = [Text.verbatim(agent.id).noting([tally(agent.runs, timed=False)] if agent.runs else []) for agent in agents]
    return Text(
        f"{label.en}: {', '.join(one.en for one in names)}.", f"{label.zh}：{'、'.join(one.zh for one in names)}。"
    )


def runs_on(day: date, runs: Sequence[Run], zone: tzinfo) -> list[Run]:
    return [run for run in runs if run.started.astimezone(zone).date() == day]


def tally(runs: Sequence[Run], *, timed: bool = True) -> Text:
    ran = [run for run in runs if run.outcome is not RunOutcome.SKIPPED]
    parts = [Text(counted(len(ran), "run"), f"运行 {len(ran)} 次")]
    if failures := sum(map(has_failed, ran)):
        parts.append(Text(f"{failures} failed", f"失败 {failures} 次"))
    if timed and ran:
        parts.append(_duration(sum(run.seconds for run in ran)))
    return Text(", ".join(part.en for part in parts), "，".join(part.zh for part in parts))


def _duration(seconds: float) -> Text:
    if seconds < 90:
        return Text(f"{math.ceil(seconds)} s", f"{math.ceil(seconds)} 秒")
    if seconds < 90 * 60:
        return Text(f"{seconds / 60:.0f} min", f"{seconds / 60:.0f} 分钟")
    return Text(f"{seconds / 3600:.1f} h", f"{seconds / 3600:.1f} 小时")


def jobs(runs: Sequence[Run]) -> Iterator[Text]:
    by_name: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        by_name[shortened(run.job, 60)].append(run)
    for name, tries in by_name.items():
        marks = [cause_of(run) for run in tries if has_failed(run)][-1:]
        if skipped := sum(run.outcome is RunOutcome.SKIPPED for run in tries):
            marks.append(Text(f"{skipped} skipped", f"跳过 {skipped} 次"))
        if lost := sum(run.delivery_failed for run in tries):
            marks.append(Text(f"{lost} not delivered", f"{lost} 次未送达"))
        yield Text(f"{name}: ", f"{name}：").then(tally(tries)).noting(marks)


def correction(one: Correction, words: Text) -> Text:
    times = "twice" if one.rule.count == 2 else f"{one.rule.count} times"
    news = [Text("new", "新增")] * one.is_new
    news += [Text(f"given {times} now", f"已是第 {one.rule.count} 次")] * (one.repeats > 0)
    news += [Text("now pinned", "已置顶")] * one.newly_pinned
    return Text.verbatim(one.rule.id).then(words, " ").noting(news)


def said_again(one: Correction, words: Text) -> Text:
    opening = Text(f"Repeated ×{one.repeats}: {one.rule.id}", f"重复 {one.repeats} 次：{one.rule.id}")
    return opening.then(words, " ")


def bars(last_day: date, runs: Sequence[Run], zone: tzinfo) -> Iterator[Text]:
    """One for each day of the week, if anything ran: full blocks for runs that worked, light ones for failures."""
    ran = [run for run in runs if run.outcome is not RunOutcome.SKIPPED]
    days = {day: runs_on(day, ran, zone) for day in (last_day - timedelta(back) for back in range(6, -1, -1))}
    scale = min(1.0, _BAR_LENGTH / max(1, *map(len, days.values())))
    for day, those in days.items() if ran else ():
        failures = sum(map(has_failed, those))
        bar = "█" * math.ceil((len(those) - failures) * scale) + "░" * math.ceil(failures * scale)
        figures = f"{bar} {len(those)}{f' ✗{failures}' if failures else ''}".strip()
        yield weekday_name(day).then(Text.verbatim(figures), " ")
