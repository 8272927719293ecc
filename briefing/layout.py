"""Lays a report out as a message: action items, what each agent did, and the day's corrections."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta, tzinfo
from typing import TypeVar

from briefing import lines as wording
from briefing import run_lines
from briefing.report import QUIET, ActionItem, AgentDay, Correction, Report
from knowledge.notes.model import DayStatus, ItemKind, NoteItem
from relay.agents.team import agent_id_of
from relay.base import Language, Text, counted, listed
from relay.base.privacy import Audience
from relay.chat.reply import Button, Reply, Section
from relay.messaging.offers import format_proposal
from relay.nlp.dates import day_name

# For seven agents: under Telegram's 4,096 characters and WeCom's 4,096 bytes, with room for markup.
_MAX_MESSAGE_BYTES = 3_600
_MAX_BUTTONS = 3
_MAX_LEADING_LINES = 3
_MAX_AGENT_LINES = 80

T = TypeVar("T")


@dataclass(frozen=True)
class SizeLimits:
    action_items: int
    lines: int
    """Lines for each agent, for proposals and for corrections."""
    width: int


UNLIMITED = SizeLimits(10**6, 10**6, 10**6)
_DECREASING_LIMITS = (
    SizeLimits(5, 3, 120),
    SizeLimits(5, 3, 90),
    SizeLimits(4, 2, 90),
    SizeLimits(4, 2, 70),
    SizeLimits(3, 2, 56),
    SizeLimits(3, 1, 56),
)


@dataclass(frozen=True)
class View:
    """Who reads a briefing, and how it is presented to them."""

    language: Language
    audience: Audience
    today: date
    zone: tzinfo
    title: str = ""
    late: bool = False
    interactive: bool = True
    """Whether its readers can answer; in a webhook's group they cannot."""
    lead: str = ""
    tightened: Mapping[NoteItem, str] = field(default_factory=dict)

    @property
    def yesterday(self) -> date:
        return self.today - timedelta(1)

    def join(self, separator: str, texts: list[Text], *, is_rule: bool = False) -> str:
        return self.audience.redacted(separator.join(text[self.language] for text in texts), is_rule=is_rule)

    def section(self, heading: Text, lines: list[Text], *, is_rule: bool = False) -> Section | None:
        return Section(heading[self.language], self.join("\n", lines, is_rule=is_rule)) if lines else None


def render_for_chat(report: Report, view: View) -> Reply:
    budget = _MAX_MESSAGE_BYTES * max(1, sum(bool(agent.notes.items) for agent in report.agents) / 7)
    for limits in _DECREASING_LIMITS:
        reply = Layout(report, view, limits).render()
        if len(reply.plain().encode()) <= budget:
            break
    return reply


class Layout:
    """Renders a report for one view, within size limits."""

    def __init__(self, report: Report, view: View, limits: SizeLimits) -> None:
        self._report = report
        self._view = view
        self._limits = limits
        self._actions = report.action_items[: limits.action_items]
        covered = (*self._actions, *(() if limits is UNLIMITED else report.snoozed))
        self._covered = {(action.agents[0], action.item) for action in covered if action.item}

    def render(self) -> Reply:
        report, view = self._report, self._view
        active = [agent for agent in report.agents if agent.notes.items]
        active.sort(key=lambda agent: not any(agent.id in action.agents for action in self._actions))
        sections = [self._action_section(), *map(self._agent_section, active)]
        sections += [self._corrections_section(), self._week_section()]
        if not any(sections):
            nothing = Text("Nothing needs you.", "没有需要你处理的事。")
            return Reply(self._view.join(" ", [nothing, *self._remarks()]), self._title())
        sections.insert(1 + len(active), view.section(Text("Also", "其他"), self._remarks()))
        buttons = tuple(
            Button(Text(f"Dismiss {action.id}", f"不再提醒 {action.id}")[view.language], f"/dismiss {action.id}")
            for action in self._actions[: _MAX_BUTTONS * view.interactive]
        )
        return Reply(view.lead, self._title(), tuple(filter(None, [*sections, self._footer(active)])), buttons)

    def render_agent(self, agent: AgentDay) -> Reply:
        items = [item for item in agent.notes.items if (agent.id, item) not in self._covered]
        sections = [
            self._action_section(),
            self._view.section(Text("Notes", "笔记"), self._top_lines(items, _MAX_AGENT_LINES, self._note_line)),
            self._view.section(run_lines.format_runs(agent.runs), list(run_lines.format_jobs(agent.runs))),
        ]
        title = self._view.join(" · ", [Text.verbatim(wording.agent_name(agent)), day_name(self._report.day)])
        return Reply(self._view.join("\n", self._remarks()), title, tuple(filter(None, sections)))

    def _title(self) -> str:
        report, view = self._report, self._view
        reported = sum(agent.notes.standing is not DayStatus.no_notes for agent in report.agents)
        total = len(report.agents)
        default_title = Text("Yesterday", "昨日简报") if report.day == view.yesterday else Text("Briefing", "简报")
        parts = [
            Text.verbatim(view.title) if view.title else default_title,
            day_name(report.day),
            Text(f"{reported} of {counted(total, 'agent')} reported", f"{reported}/{total} 个 Agent 有记录"),
            *run_lines.format_totals(report.history, report.day, view.zone),
            *([Text("late", "补发")] if view.late else []),
        ]
        return self._view.join(" · ", parts)

    def _action_section(self) -> Section | None:
        lines = [self._action_line(action) for action in self._actions]
        if more := len(self._report.action_items) - len(lines):
            lines.append(Text(f"+{more} more", f"另有 {more} 项"))
        questions = [Text("Save?", "待确认").then(format_proposal(one), " ") for one in self._report.proposals]
        lines += self._top_lines(questions, self._limits.lines, self._truncate)
        if hidden := self._report.hidden_proposals:
            lines.append(
                Text(
                    f"{counted(hidden, 'proposal')} from your private chats: send /proposals there",
                    f"私聊里还有 {hidden} 条建议：请私聊发「建议」",
                )
            )
        return self._view.section(Text("Needs you", "需要你处理"), lines)

    def _action_line(self, action: ActionItem) -> Text:
        # A fault of sayonce itself gets the most room, because its fix comes at the end of the line.
        words = self._truncate(action.words, 1.4 if action.item or action.kind in ("job", "error") else 3)
        who = listed(action.agents, 4)
        line = Text(f"{who.en}: {words.en}", f"{who.zh}：{words.zh}") if action.agents else words
        return Text.verbatim(action.id if self._view.interactive else "•").then(line, " ")

    def _agent_section(self, agent: AgentDay) -> Section | None:
        remaining = [item for item in agent.notes.items if (agent.id, item) not in self._covered]
        items = _highlights_first(remaining, self._limits.lines)
        heading = Text.verbatim(wording.agent_name(agent))
        heading = heading.then(run_lines.format_runs(agent.runs), " · ") if agent.runs else heading
        return self._view.section(heading, self._top_lines(items, self._limits.lines, self._note_line))

    def _note_line(self, item: NoteItem) -> Text:
        words = self._truncate(Text.verbatim(self._view.tightened.get(item, item.text)))
        return Text.verbatim(wording.MARKS[item.kind]).then(words, " ")

    def _remarks(self) -> list[Text]:
        """The idle agents, and whatever could not be read."""
        agents = self._report.agents
        snoozed = {action.agents[0] for action in self._report.snoozed if action.kind == QUIET}
        idle = [agent for agent in agents if not (agent.notes.items or agent.id in snoozed)]
        remarks = []
        for status, label in wording.IDLE_LABELS.items():
            if group := [agent for agent in idle if agent.notes.standing is status]:
                remarks.append(wording.format_agents(label, group))
        remarks += [Text.verbatim(agent.id).then(why, ": ") for agent in agents for why in agent.notes.skipped]
        if why := self._report.history.missing:
            remarks.append(Text(f"Run history is missing: {why.en}.", f"缺少运行记录：{why.zh}。"))
        return [*remarks, *self._report.gaps]

    def _corrections_section(self) -> Section | None:
        ordered = sorted(self._report.corrections, key=lambda one: not (one.repeats or one.newly_pinned))
        limit = self._limits.lines + 1
        lines = self._top_lines(ordered, limit, lambda one: wording.format_correction(one, self._rule(one)))
        return self._view.section(Text("Corrections", "纠正"), lines, is_rule=True)

    def _rule(self, correction: Correction) -> Text:
        return self._truncate(Text.verbatim(correction.rule.text), is_rule=True)

    def _week_section(self) -> Section | None:
        if self._report.week is None:
            return None
        repeated = sorted((one for one in self._report.week if one.repeats), key=lambda one: -one.repeats)
        lines = self._top_lines(repeated, self._limits.lines, lambda one: wording.format_repeat(one, self._rule(one)))
        bars = run_lines.week_bars(self._report.day, self._report.history.runs, self._view.zone)
        return self._view.section(Text("The week", "上周"), [*bars, *lines], is_rule=True)

    def _footer(self, active: list[AgentDay]) -> Section | None:
        hints = []
        if longer := next((agent for agent in active if len(agent.notes.items) > self._limits.lines), None):
            when = "" if self._report.day == self._view.yesterday else f" {self._report.day}"
            which = f"{agent_id_of(longer.id)}{when}"
            hints.append(Text(f"The rest: /brief {which}", f"看全部：简报 {which}"))
        if self._actions:
            hints.append(Text(f"Later: /snooze {self._actions[0].id} 7d", f"稍后提醒：暂缓 {self._actions[0].id} 7天"))
        if self._report.proposals:
            hints.append(Text("Answer: /proposals", "确认：建议"))
        is_useful = self._view.interactive and self._limits is not UNLIMITED
        return Section("", self._view.join(" · ", hints)) if hints and is_useful else None

    def _top_lines(self, items: Sequence[T], limit: int, line_for: Callable[[T], Text]) -> list[Text]:
        lines = list(map(line_for, items[:limit]))
        if more := len(items) - len(lines):
            lines[-1] = lines[-1].then(Text.verbatim(f"+{more}"), "  ")
        return lines

    def _truncate(self, text: Text, stretch: float = 1, *, is_rule: bool = False) -> Text:
        """Redacts, then truncates: half a phone number is no longer recognised."""
        words = self._view.audience.redacted(text[self._view.language], is_rule=is_rule)
        return Text.verbatim(wording.truncate(words, int(self._limits.width * stretch)))


def _highlights_first(items: list[NoteItem], lines: int) -> list[NoteItem]:
    """Problems are under "Needs you" too, so only one leads, and never in place of work done."""
    problems = [item for item in items if item.kind is ItemKind.problem]
    items = [*problems[:1], *(item for item in items if item.kind is not ItemKind.problem), *problems[1:]]
    last = min(lines, _MAX_LEADING_LINES) - 1
    _move_up(items, last, ItemKind.done)
    if last and all(item.kind in (ItemKind.done, ItemKind.note) for item in items[: last + 1]):
        # What was decided, learnt or left says more than a third thing done.
        if all(item.kind is ItemKind.note for item in items[:last]):
            _move_up(items, 0, ItemKind.done)
        _move_up(items, last, ItemKind.decision, ItemKind.lesson, ItemKind.todo)
    return items


def _move_up(items: list[NoteItem], place: int, *kinds: ItemKind) -> None:
    index = next((index for index, item in enumerate(items) if item.kind in kinds), 0)
    if index > place:
        items.insert(place, items.pop(index))
