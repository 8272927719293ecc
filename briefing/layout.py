"""Lays a report out as a message: action items, what each agent did, rules broken, and the day's corrections."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from functools import partial
from typing import TypeVar

from briefing import run_lines
from briefing.highlights import highlights
from briefing.lines import (
    IDLE_LABELS,
    MARKS,
    agent_name,
    format_agents,
    format_correction,
    format_repeat,
    format_sources,
    format_subjects,
    format_unchanged,
    idle_label,
    truncate,
)
from briefing.repeats import one_for_each_event
from briefing.report import BLOCKER, MAX_ACTION_ITEMS, MAX_PROPOSALS, QUIET, ActionItem, AgentDay, Correction, Report
from knowledge.notes.model import NoteItem
from relay.agents.team import agent_id_of
from relay.base import Language, Text, counted, listed
from relay.base.privacy import Audience
from relay.chat.reply import Button, Reply, Section
from relay.messaging.offers import format_proposal
from relay.nlp.dates import day_name

# For seven agents: under Telegram's 4,096 characters and WeCom's 4,096 bytes, with room for markup.
_MAX_MESSAGE_BYTES = 3_600
_MAX_BUTTONS = 3
_MAX_AGENT_LINES = 80
_MAX_ITEMS_ASKED_FOR = 40
_NEEDS_YOU = Text("Needs you", "需要你处理")
_STILL_OPEN = Text("Still open", "仍未处理")
_ALSO = Text("Also", "其他")
_CORRECTIONS = Text("Corrections", "纠正")
_RULES = Text("Rules", "规则遵守")
_WEEK = Text("The week", "上周")
OWN_HEADINGS = {
    words for one in (_NEEDS_YOU, _STILL_OPEN, _ALSO, _CORRECTIONS, _RULES, _WEEK) for words in (one.en, one.zh)
}
"""Those of the sections that are not about one agent."""

T = TypeVar("T")


@dataclass(frozen=True)
class SizeLimits:
    action_items: int
    proposals: int
    lines: int
    """Lines for each agent, and for corrections."""
    width: int


UNLIMITED = SizeLimits(10**6, 10**6, 10**6, 10**6)
_DECREASING_LIMITS = tuple(
    SizeLimits(MAX_ACTION_ITEMS, MAX_PROPOSALS, lines, width) for lines, width in ((3, 120), (2, 120), (2, 90), (1, 70))
)


@dataclass(frozen=True)
class BriefingView:
    """Who reads a briefing, and how it is presented to them."""

    language: Language
    audience: Audience
    today: date
    zone: tzinfo
    title: str = ""
    late: bool = False
    interactive: bool = True
    """Whether its readers can answer; in a webhook's group they cannot."""
    has_buttons: bool = True
    """An OpenClaw chat would show each as one more line."""
    posted: bool = False
    """It comes unasked, so what is unchanged since an earlier one is only counted."""
    is_first: bool = False
    """It is the first that is posted to its chat, so it says how to stop them."""

    @property
    def yesterday(self) -> date:
        return self.today - timedelta(1)

    def join(self, separator: str, texts: list[Text], *, is_rule: bool = False) -> str:
        return self.audience.redacted(separator.join(text[self.language] for text in texts), is_rule=is_rule)

    def section(self, heading: Text, lines: list[Text], *, is_rule: bool = False) -> Section | None:
        return Section(heading[self.language], self.join("\n", lines, is_rule=is_rule)) if lines else None


def render_for_chat(report: Report, view: BriefingView) -> Reply:
    budget = _MAX_MESSAGE_BYTES * max(1, sum(bool(agent.notes.items or agent.outcome) for agent in report.agents) / 7)
    for limits in _DECREASING_LIMITS:
        reply = Layout(report, view, limits).render()
        if len(reply.plain().encode()) <= budget:
            break
    return reply


class Layout:
    """Renders a report for one view, within size limits."""

    def __init__(self, report: Report, view: BriefingView, limits: SizeLimits) -> None:
        self._report = report
        self._view = view
        self._limits = limits
        distinct = list(one_for_each_event(report.action_items, report.snoozed))
        self._new = [action for action in distinct if action.key not in report.told_before]
        self._unchanged = [action for action in distinct if action.key in report.told_before]
        self._max_actions = limits.action_items if view.posted else max(limits.action_items, _MAX_ITEMS_ASKED_FOR)
        self._actions = self._new[: self._max_actions]
        covered = (*report.action_items, *(() if limits is UNLIMITED else report.snoozed))
        self._covered = {(action.agents[0], action.item) for action in covered if action.item}

    def render(self) -> Reply:
        report, view = self._report, self._view
        lines = {agent.id: self._agent_lines(agent) for agent in report.agents}
        active = [agent for agent in report.agents if lines[agent.id]]
        active.sort(key=lambda agent: not any(agent.id in action.agents for action in self._actions))
        remarks = [*self._idle([agent for agent in report.agents if not lines[agent.id]]), *self._remarks()]
        first = [self._action_section(), *(view.section(self._heading(agent), lines[agent.id]) for agent in active)]
        last = [self._unchanged_section(), self._rules_section(), self._corrections_section(), self._week_section()]
        if not any([*first, *last]):
            is_clear = not (report.action_items or report.proposals)
            nothing = (
                Text("Nothing needs you.", "没有需要你处理的事。")
                if is_clear
                else Text("Nothing new needs you.", "没有新的事需要你处理。")
            )
            words = view.join(Text(" ", "")[view.language], [nothing, *remarks])
            return Reply("\n".join([words, *(one[view.language] for one in self._how_to_stop())]), self._title())
        has_buttons = view.interactive and view.has_buttons
        buttons = tuple(
            Button(Text(f"Dismiss {action.id}", f"不再提醒 {action.id}")[view.language], f"/dismiss {action.id}")
            for action in self._actions[: _MAX_BUTTONS * has_buttons]
        )
        choices = report.checks.buttons(view.audience) if has_buttons else ()
        buttons += tuple(Button(label[view.language], command) for label, command in choices)
        sections = [*first, view.section(_ALSO, remarks), *last, self._footer(lines)]
        return Reply("", self._title(), tuple(filter(None, sections)), buttons)

    def render_agent(self, agent: AgentDay) -> Reply:
        view, items = self._view, self._uncovered(agent)
        missed = run_lines.format_missed(self._report.history, self._report.day, view.zone)
        sections = [
            view.section(_NEEDS_YOU, list(map(self._action_line, self._report.action_items))),
            view.section(Text("Notes", "笔记"), self._top_lines(items, _MAX_AGENT_LINES, self._note_line)),
            view.section(run_lines.format_runs(agent.runs), [*run_lines.format_jobs(agent.runs), *missed]),
            self._rules_section(),
        ]
        outcome = [
            one.words.with_notes([format_sources(one.sources)] * bool(one.sources)) for one in agent.outcome or ()
        ]
        idle = self._idle([] if agent.notes.items or outcome else [agent])
        title = view.join(" · ", [Text.verbatim(agent_name(agent)), day_name(self._report.day)])
        return Reply(view.join("\n", [*outcome, *idle, *self._remarks()]), title, tuple(filter(None, sections)))

    def _title(self) -> str:
        report, view = self._report, self._view
        reported = sum(agent.has_reported for agent in report.agents)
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
        if more := len(self._new) - len(lines):
            how = [Text.verbatim("/brief")] * (self._view.posted and self._view.interactive)
            lines.append(Text(f"+{more} more", f"另有 {more} 项").with_notes(how))
        new = (one for one in self._report.proposals if one.id not in self._report.told_before)
        questions = [Text("Save?", "待确认").then(format_proposal(one), " ") for one in new]
        lines += self._top_lines(questions, self._limits.proposals, self._truncate)
        if hidden := self._report.hidden_proposals:
            lines.append(
                Text(
                    f"{counted(hidden, 'proposal')} from your private chats: send /proposals there",
                    f"私聊里还有 {hidden} 条建议：请私聊发「建议」",
                )
            )
        return self._view.section(_NEEDS_YOU, lines)

    def _unchanged_section(self) -> Section | None:
        actions = [] if self._view.posted else self._unchanged
        return self._view.section(_STILL_OPEN, self._top_lines(actions, self._max_actions, self._action_line))

    def _action_line(self, action: ActionItem) -> Text:
        # A decision's options and a fault's fix come at the end of the line, so those get the most room.
        is_brief = action.item or (action.kind == "job" and not action.jobs)
        words = self._truncate(action.full_words, 1.4 if is_brief else 4)
        who = listed(action.agents, 4)
        line = Text(f"{who.en}: {words.en}", f"{who.zh}：{words.zh}") if action.agents else words
        return Text.verbatim(action.id if self._view.interactive else "•").then(line, " ")

    def _heading(self, agent: AgentDay) -> Text:
        heading = Text.verbatim(agent_name(agent))
        return heading.then(run_lines.format_runs(agent.runs), " · ") if agent.runs else heading

    def _agent_lines(self, agent: AgentDay) -> list[Text]:
        if agent.outcome is not None:
            return [sentence.words for sentence in agent.outcome[: self._limits.lines]]
        subjects, quoted = highlights(self._uncovered(agent))
        return [*format_subjects(subjects), *map(self._note_line, quoted)][: self._limits.lines]

    def _uncovered(self, agent: AgentDay) -> list[NoteItem]:
        return [item for item in agent.notes.items if (agent.id, item) not in self._covered]

    def _note_line(self, item: NoteItem) -> Text:
        return Text.verbatim(f"{MARKS[item.kind]} {item.text}")

    def _idle(self, agents: Sequence[AgentDay]) -> list[Text]:
        """Names the agents that have no section, by the reason."""
        skipped = {action.agents[0] for action in self._report.snoozed if action.kind == QUIET}
        blocked = (action for action in self._report.action_items if action.kind == BLOCKER)
        skipped.update(one for action in blocked if action.key not in self._report.told_before for one in action.agents)
        reasons = [(idle_label(agent), agent) for agent in agents if agent.id not in skipped]
        groups = {label: [agent for reason, agent in reasons if reason == label] for label in IDLE_LABELS}
        return [format_agents(label, group) for label, group in groups.items() if group]

    def _remarks(self) -> list[Text]:
        """Whatever could not be read, and how much is left from earlier briefings."""
        report = self._report
        remarks = [Text.verbatim(agent.id).then(why, ": ") for agent in report.agents for why in agent.notes.skipped]
        if waiting := [agent.id for agent in report.agents if agent.awaits_model]:
            names = listed(waiting)
            remarks.append(Text(f"The model gave no summary for {names.en}.", f"模型没有给出 {names.zh} 的总结。"))
        if why := report.history.missing:
            remarks.append(Text(f"Run history is missing: {why.en}.", f"缺少运行记录：{why.zh}。"))
        items = len(self._unchanged) if self._view.posted else 0
        proposals = sum(proposal.id in report.told_before for proposal in report.proposals)
        return [*remarks, *report.gaps, *format_unchanged(items, proposals, interactive=self._view.interactive)]

    def _rules_section(self) -> Section | None:
        checks, view = self._report.checks, self._view
        line_for = partial(checks.format_group, audience=view.audience, interactive=view.interactive)
        lines = [*checks.summary(), *self._top_lines(checks.groups(), self._limits.lines, line_for)]
        return view.section(_RULES, lines, is_rule=True)

    def _corrections_section(self) -> Section | None:
        ordered = sorted(self._report.corrections, key=lambda one: not (one.repeats or one.newly_pinned))
        limit = self._limits.lines + 1
        lines = self._top_lines(ordered, limit, lambda one: format_correction(one, self._rule(one)))
        return self._view.section(_CORRECTIONS, lines, is_rule=True)

    def _rule(self, correction: Correction) -> Text:
        return self._truncate(Text.verbatim(correction.rule.text), is_rule=True)

    def _week_section(self) -> Section | None:
        if self._report.week is None:
            return None
        repeated = sorted((one for one in self._report.week if one.repeats), key=lambda one: -one.repeats)
        lines = self._top_lines(repeated, self._limits.lines, lambda one: format_repeat(one, self._rule(one)))
        bars = run_lines.week_bars(self._report.day, self._report.history.runs, self._view.zone)
        lines += self._top_lines(self._report.checks.trends(), 2 * self._limits.lines, lambda line: line)
        return self._view.section(_WEEK, [*bars, *lines], is_rule=True)

    def _footer(self, lines: Mapping[str, list[Text]]) -> Section | None:
        hints = []
        if asked := next(
            (action for action in self._actions if len(action.agents) == 1 and action.kind == BLOCKER), None
        ):
            hints.append(Text(f"To answer, reply: {asked.id} …", f"要答复就回：{asked.id} …"))
        if longer := next((one for one in self._report.agents if self._has_more(one, lines[one.id])), None):
            when = "" if self._report.day == self._view.yesterday else f" {self._report.day}"
            which = f"{agent_id_of(longer.id)}{when}"
            hints.append(Text(f"The rest: /brief {which}", f"看全部发「简报 {which}」"))
        if len(self._report.checks.breaches) > 1:
            hints.append(Text("Every breach: /breaches", "看违规记录发「违规」"))
        if self._actions:
            first = self._actions[0].id
            hints.append(Text(f"Later: /snooze {first} 7d", f"稍后提醒发「暂缓 {first} 7天」"))
        if any(proposal.id not in self._report.told_before for proposal in self._report.proposals):
            hints.append(Text("Answer: /proposals", "要确认发「建议」"))
        hints += self._how_to_stop()
        is_useful = self._view.interactive and self._limits is not UNLIMITED
        return Section("", self._view.join(" · ", hints)) if hints and is_useful else None

    def _how_to_stop(self) -> list[Text]:
        hint = Text("To stop the briefing here: /brief off", "不想在这里收简报就发「简报 关闭」")
        return [hint] if self._view.is_first and self._view.interactive else []

    def _has_more(self, agent: AgentDay, lines: list[Text]) -> bool:
        items = self._uncovered(agent)
        return len(items) > len(lines) or (agent.outcome is None and any(item.subject for item in items))

    def _top_lines(self, items: Sequence[T], limit: int, line_for: Callable[[T], Text]) -> list[Text]:
        lines = list(map(line_for, items[:limit]))
        if more := len(items) - len(lines):
            lines[-1] = lines[-1].then(Text.verbatim(f"+{more}"), "  ")
        return lines

    def _truncate(self, text: Text, stretch: float = 1, *, is_rule: bool = False) -> Text:
        """Redacts, then truncates: half a phone number is no longer recognised."""
        words = self._view.audience.redacted(text[self._view.language], is_rule=is_rule)
        return Text.verbatim(truncate(words, int(self._limits.width * stretch)))
