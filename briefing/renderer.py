"""Turns a day's report into the briefing for one chat."""

import threading
import time
from dataclasses import replace
from datetime import date, timedelta
from itertools import filterfalse

from briefing.archive import Archive
from briefing.gather import build_report
from briefing.layout import OWN_HEADINGS, UNLIMITED, BriefingView, Layout, render_for_chat
from briefing.lines import truncate
from briefing.options import BriefingOptions, Target
from briefing.recipients import record_posting
from briefing.report import Report
from knowledge.notes.model import DayStatus
from knowledge.recall.access import listed_agents, unshared_agents
from relay.agents.team import agent_id_of
from relay.base import OPENCLAW, Chat, Text
from relay.base.privacy import Audience
from relay.chat.reply import Reply, Section
from relay.context import Context
from relay.messaging.outbox import Outbox
from relay.rules.private import PrivateTexts

_CACHE_SECONDS = 300
_MODEL_SECONDS = 300
_MAX_ARCHIVED_LINES = 4
_MAX_ARCHIVED_CHARS = 300
_WITHHELD = Text(
    "Those notes are not shown in this chat. Ask me in a private chat.", "这些笔记不在这个聊天里显示，请私聊问我。"
)


class Renderer:
    """Builds, archives and renders briefings, each with only what its audience may see."""

    def __init__(self, context: Context, options: BriefingOptions) -> None:
        self._context = context
        self._options = options
        self.archive = Archive(context.options.home / "briefings")
        self._lock = threading.Lock()
        self._cached: tuple[str, float, Report] | None = None

    def today(self) -> date:
        return self._context.local_now().date()

    def report(self, day: date, *, posted: bool = False) -> Report:
        is_settled = day < self.today() - timedelta(1) and self.archive.read(day) is not None
        model_seconds = 0 if is_settled else _MODEL_SECONDS
        return build_report(self._context, self._options, day, model_seconds=model_seconds, posted=posted)

    def report_for_posting(self, occasion: str, day: date) -> Report:
        """The report to post. It is built and archived once, however many chats it goes to."""
        with self._lock:
            if not (self._cached and self._cached[0] == occasion and time.monotonic() < self._cached[1]):
                report = self.report(day, posted=True)
                self._cached = (occasion, time.monotonic() + _CACHE_SECONDS, report)
                if day < self.today() and self._archived(report) is None:
                    shared = report.seen_by(Audience.SHARED)
                    # Item numbers, "yesterday" and redaction depend on the reader, so the archive has none of them.
                    view = replace(self._view(Audience.OWNER), today=day, interactive=False)
                    self.archive.save(day, Layout(shared, view, UNLIMITED).render())
            return self._cached[2]

    def in_full(self, report: Report, only: tuple[str, ...]) -> Reply:
        """The whole briefing without size limits, for the terminal."""
        view = self._view(Audience.OWNER)
        if only:
            return self._about_agents(report, view, only)
        if archived := self._archived(report):
            return archived
        return Layout(report.seen_by(view.audience), view, UNLIMITED).render()

    def compose(
        self, day: str, chat: str, audience: str, occasion: str = "", agent: str = "", late: bool = False
    ) -> Reply:
        target, asked_day = self._target(Chat.parse(chat)), date.fromisoformat(day)
        report = self.report_for_posting(occasion, asked_day) if occasion else self.report(asked_day)
        view = replace(self._view(Audience(audience), target), late=late)
        allowed = self._allowed(report, view.audience, target.chat)
        if agent:
            asked = self._context.agent_names.scope_of([agent])
            shown = asked if allowed is None or view.audience is Audience.OWNER else tuple(allowed.intersection(asked))
            return self._about_agents(report, view, shown) if shown else Reply(_WITHHELD[view.language])
        is_default = allowed is None and view.language == self._context.options.language
        # Archived lines were cut before they could be checked for a group, so the notes are used while there are any.
        may_use_archive = view.audience is Audience.OWNER or _notes_are_gone(report)
        if is_default and may_use_archive and not occasion and (archived := self._archived(report)):
            return _shortened(self._without_private(view.audience, archived), view.audience)
        if occasion:
            with self._context.database.write() as db:
                view = replace(view, posted=True, is_first=record_posting(db, target.chat, self._context.now()))
        return render_for_chat(report.seen_by(view.audience, allowed), view)

    def _allowed(self, report: Report, audience: Audience, chat: Chat) -> frozenset[str] | None:
        """The agents that the chat's target names, or else those that share. None means all."""
        with self._context.database.read() as db:
            listed = listed_agents(self._context, db, chat)
        unshared = unshared_agents(self._context).union(
            agent_id_of(agent.id) for agent in report.agents if not agent.shares
        )
        if listed is not None or audience is Audience.OWNER or not unshared:
            return listed
        return frozenset(agent.id for agent in self._context.team.everyone) - unshared

    def _archived(self, report: Report) -> Reply | None:
        """Yesterday's notes may still grow, so its archived briefing is used only once they are gone."""
        is_past = report.day < self.today() - timedelta(1)
        is_gone = _notes_are_gone(report)
        archived = self.archive.read(report.day) if is_gone or is_past else None
        return archived if archived and ((is_past and is_gone) or _holds_notes(archived)) else None

    def _without_private(self, audience: Audience, archived: Reply) -> Reply:
        """Drops the lines that have been made private since they were archived."""
        if audience is Audience.OWNER:
            return archived
        with self._context.database.read() as db:
            is_private = PrivateTexts(db, self._context.now()).are_repeated_in
        kept = ((one, "\n".join(filterfalse(is_private, one.text.split("\n")))) for one in archived.sections)
        return replace(archived, sections=tuple(replace(section, text=text) for section, text in kept if text))

    def _about_agents(self, report: Report, view: BriefingView, agent_ids: tuple[str, ...]) -> Reply:
        report = report.seen_by(view.audience, agent_ids)
        actions = tuple(action for action in report.action_items if action.agents)
        report = replace(report, action_items=actions, proposals=(), hidden_proposals=0, snoozed=())
        layout = Layout(report, view, UNLIMITED)
        return layout.render_agent(report.agents[0]) if len(report.agents) == 1 else layout.render()

    def _target(self, chat: Chat) -> Target:
        with self._context.database.read() as db:
            matching = [one for one in self._options.targets if Outbox(db).current_address(one.chat) == chat]
        return matching[-1] if matching else Target(chat)

    def _view(self, audience: Audience, target: Target | None = None) -> BriefingView:
        options = self._context.options
        view = BriefingView(options.language, audience, self.today(), options.timezone, self._options.title)
        if target is None:
            return view
        view = replace(view, language=target.language or view.language, title=target.title or view.title)
        has_bot = target.chat.platform in options.platforms
        return replace(view, interactive=has_bot or target.chat.platform == OPENCLAW, has_buttons=has_bot)


def _notes_are_gone(report: Report) -> bool:
    return all(agent.notes.standing is DayStatus.no_notes for agent in report.agents)


def _holds_notes(archived: Reply) -> bool:
    return any(section.heading not in OWN_HEADINGS for section in archived.sections)


def _shortened(archived: Reply, audience: Audience) -> Reply:
    def cut(section: Section) -> Section:
        lines = [truncate(line, _MAX_ARCHIVED_CHARS) for line in audience.redacted(section.text).split("\n")]
        more = len(lines[_MAX_ARCHIVED_LINES:]) if "█" not in section.text else 0
        return Section(section.heading, "\n".join(lines[: len(lines) - more]) + (f"  +{more}" if more else ""))

    return Reply(audience.redacted(archived.text), archived.title, tuple(map(cut, archived.sections)))
