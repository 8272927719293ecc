"""Formats the briefing's individual lines."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from briefing.report import AgentDay, Correction
from briefing.run_lines import format_runs
from knowledge.notes.model import DayStatus, ItemKind
from relay.agents.team import agent_id_of
from relay.base import Text, counted, shortened

MARKS = {
    ItemKind.done: "✓",
    ItemKind.decision: "◆",
    ItemKind.todo: "→",
    ItemKind.problem: "⚠",
    ItemKind.lesson: "✎",
    ItemKind.note: "·",
}
_ROUTINE = Text("Routine only", "只有例行工作")
_FRAGMENTS = Text("Notes with no plain result", "有笔记，但没有明确的结果")
_STATUS_LABELS = {
    DayStatus.conversation_only: Text("Had a conversation, wrote no summary", "有过对话，没写总结"),
    DayStatus.worked: Text("Private work only", "只有私密内容"),
    DayStatus.no_work: Text("No work", "无工作"),
    DayStatus.no_notes: Text("No notes", "没有笔记"),
}
IDLE_LABELS = (_FRAGMENTS, _ROUTINE, *_STATUS_LABELS.values())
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


def idle_label(agent: AgentDay) -> Text:
    """Why there is nothing to say of its day."""
    if agent.notes.items:
        return _FRAGMENTS if agent.outcome is None else _ROUTINE
    return _STATUS_LABELS[agent.notes.standing]


def format_subjects(titles: Sequence[str]) -> list[Text]:
    return [Text(f"Topics: {'; '.join(titles)}", f"主题：{'；'.join(titles)}")] if titles else []


def format_sources(sources: Sequence[str]) -> Text:
    """Each file once, with its lines: memory/2026-04-07.md:3,12."""
    by_file = defaultdict[str, list[str]](list)
    for file, _, line in (source.rpartition(":") for source in sources):
        by_file[file].append(line)
    return Text.verbatim("; ".join(f"{file}:{','.join(lines)}" for file, lines in by_file.items() if file) or "cron")


def format_unchanged(items: int, proposals: int, *, interactive: bool) -> Iterator[Text]:
    for count, noun, zh, command in ((items, "item", "项", "/brief"), (proposals, "proposal", "条建议", "/proposals")):
        if count:
            words = Text(f"{counted(count, noun)} still open from before", f"此前还有 {count} {zh}未处理")
            yield words.with_notes([Text.verbatim(command)] * interactive).then(Text(".", "。"))


def format_agents(label: Text, agents: Sequence[AgentDay]) -> Text:
    names = Text(", ", "、").join(
        Text.verbatim(agent.id).with_notes([format_runs(agent.runs, timed=False)] if agent.runs else [])
        for agent in agents
    )
    return Text(f"{label.en}: {names.en}.", f"{label.zh}：{names.zh}。")


def format_correction(one: Correction, words: Text) -> Text:
    times = "twice" if one.rule.count == 2 else f"{one.rule.count} times"
    marks = [Text("new", "新增")] * one.is_new
    marks += [Text(f"given {times} now", f"已是第 {one.rule.count} 次")] * (one.repeats > 0)
    marks += [Text("now pinned", "已置顶")] * one.newly_pinned
    return Text.verbatim(one.rule.id).then(words, " ").with_notes(marks)


def format_repeat(one: Correction, words: Text) -> Text:
    opening = Text(f"Repeated ×{one.repeats}: {one.rule.id}", f"重复 {one.repeats} 次：{one.rule.id}")
    return opening.then(words, " ")
