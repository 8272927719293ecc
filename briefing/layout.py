"""Lays a report out for a phone screen."""

from datetime import date, timedelta

from briefing.notes.model import Kind, Standing
from briefing.report import AgentDay, Report
from relay.chat.reply import Reply, Section
from relay.dates import day_name
from relay.text import Language, Text, counted, shortened

_ITEMS_PER_AGENT = 4
_MARKS = {Kind.done: "✓", Kind.decision: "◆", Kind.todo: "→", Kind.problem: "⚠", Kind.lesson: "✎", Kind.note: "·"}
_WITHOUT_ITEMS = {
    Standing.conversation_only: Text("Conversations only", "只有对话记录"),
    Standing.no_work: Text("No work", "无工作"),
    Standing.no_notes: Text("No notes", "没有笔记"),
}


def lay_out(report: Report, language: Language, today: date, *, late: bool = False) -> Reply:
    sections = [_agent_section(agent) for agent in report.agents if agent.notes.items]
    for standing, heading in _WITHOUT_ITEMS.items():
        if agent_ids := [agent.id for agent in report.agents if agent.notes.standing is standing]:
            sections.append(Section(heading[language], Text(", ", "、")[language].join(agent_ids)))
    if report.corrections:
        rules = "\n".join(f"{rule.id} {shortened(rule.text, 120)}" for rule in report.corrections)
        sections.append(Section(Text("Corrections", "纠正")[language], rules))
    skipped = [f"{agent.id}: {why[language]}" for agent in report.agents for why in agent.notes.skipped]
    remarks = "\n".join([*(problem[language] for problem in report.problems), *skipped])
    return Reply(remarks, _title(report, today, late=late)[language], tuple(sections))


def _title(report: Report, today: date, *, late: bool) -> Text:
    reported = sum(agent.notes.standing is not Standing.no_notes for agent in report.agents)
    total = len(report.agents)
    parts = [
        Text("Yesterday", "昨日简报") if report.day == today - timedelta(1) else Text("Briefing", "简报"),
        day_name(report.day),
        Text(f"{reported} of {counted(total, 'agent')} reported", f"{reported}/{total} 个 Agent 有记录"),
        *([Text("late", "补发")] if late else []),
    ]
    return Text(" · ".join(part.en for part in parts), " · ".join(part.zh for part in parts))


def _agent_section(agent: AgentDay) -> Section:
    items = agent.notes.items
    lines = [f"{_MARKS[item.kind]} {item.text}" for item in items[:_ITEMS_PER_AGENT]]
    if more := len(items[_ITEMS_PER_AGENT:]):
        lines.append(f"+{more}")
    return Section(f"{agent.id} {shortened(agent.name, 30)}".strip(), "\n".join(lines))


def as_markdown(reply: Reply) -> str:
    blocks = [f"# {reply.title}", reply.text]
    for section in reply.sections:
        blocks.append("\n".join([f"## {section.heading}", *(f"- {line}" for line in section.text.split("\n"))]))
    return "\n\n".join(filter(None, blocks))
