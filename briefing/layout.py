"""Lays a report out: what needs you, what each agent did, what they were taught."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from briefing import lines as wording
from briefing.highlights import most_telling_first
from briefing.report import ActionItem, AgentDay, Correction, Report
from briefing.view import UNLIMITED, SizeLimits, View
from knowledge.notes.model import DayStatus, NoteItem
from relay.agents.team import id_in
from relay.base.text import Text, counted, listed
from relay.chat.reply import Button, Reply, Section
from relay.messaging.offers import proposal_line
from relay.nlp.dates import day_name

# In UTF-8 bytes for seven agents: under Telegram's 4,096 characters and WeCom's 4,096 bytes, with room for markup.
_ONE_MESSAGE = 3_600
_MOST_BUTTONS = 3
_MOST_LINES_FOR_ONE_AGENT = 80

T = TypeVar("T")

_SHRINKING = (
    SizeLimits(5, 3, 120),
    SizeLimits(5, 3, 90),
    SizeLimits(4, 2, 90),
    SizeLimits(4, 2, 70),
    SizeLimits(3, 2, 56),
    SizeLimits(3, 1, 56),
)


def for_a_phone(report: Report, view: View) -> Reply:
    budget = _ONE_MESSAGE * max(1, sum(bool(agent.notes.items) for agent in report.agents) / 7)
    for room in _SHRINKING:
        reply = Layout(report, view, room).whole()
        if len(reply.plain().encode()) <= budget:
            break
    return reply


class Layout:
    def __init__(self, report: Report, view: View, room: SizeLimits) -> None:
        self._report = report
        self._view = view
        self._room = room
        self._needs = report.needs[: room.needs]
        told = (*self._needs, *(() if room is UNLIMITED else report.put_off))
        self._told = {(need.agents[0], need.item) for need in told if need.item}

    def whole(self) -> Reply:
        report, view = self._report, self._view
        busy = [agent for agent in report.agents if agent.notes.items]
        busy.sort(key=lambda agent: not any(agent.id in need.agents for need in self._needs))
        sections = [self._needs_you(), *map(self._agent, busy), self._corrections(), *self._week()]
        if not any(sections):
            nothing = Text("Nothing needs you.", "没有需要你处理的事。")
            return Reply(self._view.said(" ", [nothing, *self._idle(), *self._remarks()]), self._title())
        rest = self._view.section(Text("Also", "其他"), [*self._idle(), *self._remarks()])
        sections.insert(1 + len(busy), rest)
        buttons = tuple(
            Button(Text(f"Dismiss {need.id}", f"不再提醒 {need.id}")[view.language], f"/dismiss {need.id}")
            for need in self._needs[: _MOST_BUTTONS * view.interactive]
        )
        return Reply(view.lead, self._title(), tuple(filter(None, [*sections, self._footer(busy)])), buttons)

    def of_one(self, agent: AgentDay) -> Reply:
        """All of one agent's day."""
        items = [item for item in agent.notes.items if (agent.id, item) not in self._told]
        sections = [
            self._needs_you(),
            self._view.section(Text("Notes", "笔记"), self._first(items, _MOST_LINES_FOR_ONE_AGENT, self._item)),
            self._view.section(wording.tally(agent.runs), list(wording.jobs(agent.runs))),
        ]
        title = self._view.said(" · ", [Text.verbatim(wording.agent_name(agent)), day_name(self._report.day)])
        return Reply(self._view.said("\n", [*self._idle(), *self._remarks()]), title, tuple(filter(None, sections)))

    def _title(self) -> str:
        report, view = self._report, self._view
        reported = sum(agent.notes.standing is not DayStatus.no_notes for agent in report.agents)
        total, runs = len(report.agents), wording.runs_on(report.day, report.history.runs, view.zone)
        usual = Text("Yesterday", "昨日简报") if report.day == view.yesterday else Text("Briefing", "简报")
        parts = [
            Text.verbatim(view.title) if view.title else usual,
            day_name(report.day),
            Text(f"{reported} of {counted(total, 'agent')} reported", f"{reported}/{total} 个 Agent 有记录"),
            *([wording.tally(runs, timed=False)] if runs else []),
            *([Text("late", "补发")] if view.late else []),
        ]
        return self._view.said(" · ", parts)

    def _needs_you(self) -> Section | None:
        lines = [self._need(need) for need in self._needs]
        if more := len(self._report.needs) - len(lines):
            lines.append(Text(f"+{more} more", f"另有 {more} 项"))
        asking = Text("Save?", "待确认")
        lines += self._first(
            self._report.proposals, self._room.others, lambda one: self._cut(asking.then(proposal_line(one), " "))
        )
        return self._view.section(Text("Needs you", "需要你处理"), lines)

    def _need(self, need: ActionItem) -> Text:
        # A fault of ours is cut last, because its fix comes at its end.
        words = self._cut(need.words, 1.4 if need.item or need.kind in ("job", "error") else 3)
        who = listed(need.agents, 4)
        line = Text(f"{who.en}: {words.en}", f"{who.zh}：{words.zh}") if need.agents else words
        return Text.verbatim(need.id if self._view.interactive else "•").then(line, " ")

    def _agent(self, agent: AgentDay) -> Section | None:
        untold = [item for item in agent.notes.items if (agent.id, item) not in self._told]
        items = most_telling_first(untold, self._room.others)
        heading = Text.verbatim(wording.agent_name(agent))
        heading = heading.then(wording.tally(agent.runs), " · ") if agent.runs else heading
        return self._view.section(heading, self._first(items, self._room.others, self._item))

    def _item(self, item: NoteItem) -> Text:
        words = self._cut(Text.verbatim(self._view.tightened.get(item, item.text)))
        return Text.verbatim(wording.MARKS[item.kind]).then(words, " ")

    def _idle(self) -> list[Text]:
        idle = [one for one in self._report.agents if not (one.notes.items or one.id in self._report.resting)]
        groups = ((label, [one for one in idle if one.notes.standing is kind]) for kind, label in wording.IDLE.items())
        return [wording.naming(label, agents) for label, agents in groups if agents]

    def _remarks(self) -> list[Text]:
        remarks = [
            Text.verbatim(agent.id).then(why, ": ") for agent in self._report.agents for why in agent.notes.skipped
        ]
        if why := self._report.history.missing:
            remarks.append(Text(f"Run history is missing: {why.en}.", f"缺少运行记录：{why.zh}。"))
        return [*remarks, *self._report.gaps]

    def _corrections(self) -> Section | None:
        ordered = sorted(self._report.corrections, key=lambda one: not (one.repeats or one.newly_pinned))
        lines = self._first(ordered, self._room.others + 1, lambda one: wording.correction(one, self._rule(one)))
        return self._view.section(Text("Corrections", "纠正"), lines, is_rule=True)

    def _rule(self, correction: Correction) -> Text:
        return self._cut(Text.verbatim(correction.rule.text), is_rule=True)

    def _week(self) -> list[Section | None]:
        if self._report.week is None:
            return []
        repeated = sorted((one for one in self._report.week if one.repeats), key=lambda one: -one.repeats)
        lines = self._first(repeated, self._room.others, lambda one: wording.said_again(one, self._rule(one)))
        bars = wording.bars(self._report.day, self._report.history.runs, self._view.zone)
        return [self._view.section(Text("The week", "上周"), [*bars, *lines], is_rule=True)]

    def _footer(self, busy: list[AgentDay]) -> Section | None:
        hints = []
        if longer := next((agent for agent in busy if len(agent.notes.items) > self._room.others), None):
            when = "" if self._report.day == self._view.yesterday else f" {self._report.day}"
            which = f"{id_in(longer.id)}{when}"
            hints.append(Text(f"The rest: /brief {which}", f"看全部：简报 {which}"))
        if self._needs:
            hints.append(Text(f"Later: /snooze {self._needs[0].id} 7d", f"稍后提醒：暂缓 {self._needs[0].id} 7天"))
        if self._report.proposals:
            hints.append(Text("Answer: /proposals", "确认：建议"))
        is_useful = self._view.interactive and self._room is not UNLIMITED
        return Section("", self._view.said(" · ", hints)) if hints and is_useful else None

    def _first(self, things: Sequence[T], most: int, line_for: Callable[[T], Text]) -> list[Text]:
        lines = list(map(line_for, things[:most]))
        if more := len(things) - len(lines):
            lines[-1] = lines[-1].then(Text.verbatim(f"+{more}"), "  ")
        return lines

    def _cut(self, text: Text, stretch: float = 1, *, is_rule: bool = False) -> Text:
        """Masked first: half a phone number is no longer recognised."""
        words = self._view.audience.redacted(text[self._view.language], is_rule=is_rule)
        return Text.verbatim(wording.narrowed(words, int(self._room.width * stretch)))
