"""Turns a day's report into the edition that one chat reads."""

import threading
import time
from dataclasses import replace
from datetime import date, timedelta
from itertools import filterfalse

from briefing.archive import Archive
from briefing.gather import build_report
from briefing.layout import Layout, for_a_phone
from briefing.lines import MARKS, narrowed
from briefing.options import BriefingOptions, Target
from briefing.report import Report
from briefing.summary import Summary, summarise
from briefing.view import UNLIMITED, View
from knowledge.grounding.check import SourceLine
from knowledge.notes.model import DayStatus
from knowledge.recall.access import listed_agents, unshared_agents
from relay.agents.names import AgentNames
from relay.agents.team import id_in
from relay.base.address import Chat
from relay.base.privacy import Audience
from relay.base.text import Language, Text
from relay.chat.reply import Reply, Section
from relay.context import Context
from relay.messaging.outbox import Outbox
from relay.rules.private import PrivateTexts

_FRESH_SECONDS = 300
_LINES_TO_POLISH, _ARCHIVED_LINES, _ARCHIVED_WIDTH = 3, 4, 120
_WITHHELD = Text(
    "Those notes are not shown in this chat. Ask me in a private chat.", "这些笔记不在这个聊天里显示，请私聊问我。"
)


class Renderer:
    def __init__(self, context: Context, options: BriefingOptions) -> None:
        self._context = context
        self._options = options
        self.archive = Archive(context.options.home / "briefings")
        self._turn = threading.Lock()
        self._posted: tuple[str, float, Report] | None = None
        self._polished: dict[tuple[Language, tuple[SourceLine, ...]], Summary | None] = {}

    def today(self) -> date:
        return self._context.now().astimezone(self._context.options.timezone).date()

    def report(self, day: date) -> Report:
        return build_report(self._context, self._options, day)

    def for_posting(self, occasion: str, day: date) -> Report:
        """Built and archived once, however many chats it goes to."""
        with self._turn:
            if not (self._posted and self._posted[0] == occasion and time.monotonic() < self._posted[1]):
                self._posted, self._polished = (occasion, time.monotonic() + _FRESH_SECONDS, self.report(day)), {}
                if day < self.today() and self._archived(self._posted[2]) is None:
                    shared = self._posted[2].seen_by(Audience.SHARED)
                    # Numbers, "yesterday" and contact details suit some readers and not others, so they wait for one.
                    view = replace(self._view(Audience.OWNER), today=day, interactive=False)
                    self.archive.keep(day, Layout(shared, view, UNLIMITED).whole())
            return self._posted[2]

    def in_full(self, report: Report, only: tuple[str, ...]) -> Reply:
        """For the terminal, which has room."""
        view = self._view(Audience.OWNER)
        if only:
            return self._about_one(report, view, only)
        if archived := self._archived(report):
            return archived
        return Layout(report, replace(self._with_lead(report, view), tightened={}), UNLIMITED).whole()

    def compose(
        self, day: str, chat: str, audience: str, occasion: str = "", agent: str = "", late: bool = False
    ) -> Reply:
        target, asked_day = self._target(Chat.parse(chat)), date.fromisoformat(day)
        report = self.for_posting(occasion, asked_day) if occasion else self.report(asked_day)
        view = replace(self._view(Audience(audience), target), late=late)
        allowed = self._allowed(report, view.audience, target.chat)
        if agent:
            asked = self._scope([agent])
            shown = asked if allowed is None or view.audience is Audience.OWNER else tuple(allowed.intersection(asked))
            return self._about_one(report, view, shown) if shown else Reply(_WITHHELD[view.language])
        is_usual = allowed is None and view.language == self._context.options.language
        # Its lines were cut before they could be checked for a group, so the notes are used while there are any.
        is_fit = view.audience is Audience.OWNER or _notes_are_gone(report)
        if is_usual and is_fit and not occasion and (archived := self._archived(report)):
            return _shortened(self._fit_for(view.audience, archived), view.audience)
        report = report.seen_by(view.audience, allowed)
        return for_a_phone(report, self._with_lead(report, view))

    def _allowed(self, report: Report, audience: Audience, chat: Chat) -> frozenset[str] | None:
        """The agents that the chat's target names, or else those that share. None means all."""
        with self._context.database.read() as db:
            listed = listed_agents(self._context, db, chat)
        unshared = unshared_agents(self._context).union(id_in(agent.id) for agent in report.agents if not agent.shares)
        if listed is not None or audience is Audience.OWNER or not unshared:
            return listed
        return frozenset(agent.id for agent in self._context.team.everyone) - unshared

    def _archived(self, report: Report) -> Reply | None:
        """Yesterday's notes may still grow, so its archived briefing is used only once they are gone."""
        is_past = report.day < self.today() - timedelta(1)
        is_gone = _notes_are_gone(report)
        archived = self.archive.read(report.day) if is_gone or is_past else None
        return archived if archived and ((is_past and is_gone) or _holds_notes(archived)) else None

    def _fit_for(self, audience: Audience, archived: Reply) -> Reply:
        """A matter may have been made private since it was archived."""
        if audience is Audience.OWNER:
            return archived
        with self._context.database.read() as db:
            is_private = PrivateTexts(db, self._context.now()).are_repeated_in
        kept = (
            replace(one, text="\n".join(filterfalse(is_private, one.text.split("\n")))) for one in archived.sections
        )
        return replace(archived, sections=tuple(section for section in kept if section.text))

    def _about_one(self, report: Report, view: View, agent_ids: tuple[str, ...]) -> Reply:
        report = report.seen_by(view.audience, agent_ids)
        report = replace(report, needs=tuple(need for need in report.needs if need.agents), proposals=(), put_off=())
        page = Layout(report, view, UNLIMITED)
        return page.of_one(report.agents[0]) if len(report.agents) == 1 else page.whole()

    def _target(self, chat: Chat) -> Target:
        with self._context.database.read() as db:
            matching = [one for one in self._options.targets if Outbox(db).current_address(one.chat) == chat]
        return matching[-1] if matching else Target(chat)

    def _scope(self, names: tuple[str, ...] | list[str]) -> tuple[str, ...]:
        return AgentNames(self._context.team.everyone, self._context.options.groups).scope_of(names)

    def _view(self, audience: Audience, target: Target | None = None) -> View:
        options = self._context.options
        view = View(options.language, audience, self.today(), options.timezone, self._options.title)
        if target is None:
            return view
        has_bot = target.chat.platform in options.platforms
        return replace(
            view, language=target.language or view.language, title=target.title or view.title, interactive=has_bot
        )

    def _with_lead(self, report: Report, view: View) -> View:
        """The model is shown only what this audience may see, and nothing that repeats a private rule."""
        model, redacted = self._context.options.model, view.audience.redacted
        # Every agent's first item before anyone's second, because the prompt takes only so many.
        ranks = range(_LINES_TO_POLISH)
        items = [(agent.id, item) for at in ranks for agent in report.agents for item in agent.notes.items[at : at + 1]]
        put_off = {(need.agents[0], need.item) for need in report.put_off if need.item}
        items = [entry for entry in items if entry not in put_off]
        with self._context.database.read() as db:
            private = PrivateTexts(db)
        items = [
            (agent_id, item) for agent_id, item in items if model and not private.are_repeated_in(item.text, item.whole)
        ]
        if not items:
            return view
        troubles = [
            need
            for need in report.needs[:_LINES_TO_POLISH]
            if not (need.item or need.private) and len(need.agents) == 1
        ]
        lines = (
            *(SourceLine(need.agents[0], "problem", redacted(need.words[view.language])) for need in troubles),
            *(SourceLine(agent_id, item.kind, redacted(item.text)) for agent_id, item in items),
        )
        with self._turn:
            if (view.language, lines) not in self._polished:
                self._polished[view.language, lines] = summarise(model, view.language, lines)
            polished = self._polished[view.language, lines]
        if polished is None:
            return view
        tightened = {
            items[at - len(troubles)][1]: text for at, text in polished.tightened.items() if at >= len(troubles)
        }
        return replace(view, lead=polished.lead, tightened=tightened)


def _notes_are_gone(report: Report) -> bool:
    return all(agent.notes.standing is DayStatus.no_notes for agent in report.agents)


def _holds_notes(archived: Reply) -> bool:
    return any(section.text.startswith(tuple(MARKS.values())) for section in archived.sections)


def _shortened(archived: Reply, audience: Audience) -> Reply:
    def cut(section: Section) -> Section:
        lines = [narrowed(line, _ARCHIVED_WIDTH) for line in audience.redacted(section.text).split("\n")]
        more = len(lines[_ARCHIVED_LINES:]) if "█" not in section.text else 0
        return Section(section.heading, "\n".join(lines[: len(lines) - more]) + (f"  +{more}" if more else ""))

    return Reply(audience.redacted(archived.text), archived.title, tuple(map(cut, archived.sections)))
