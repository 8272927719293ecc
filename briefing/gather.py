"""Builds a day's report from the notes, the run history and our own records."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime

from briefing import action_items, job_items
from briefing.compliance import DayOfChecks
from briefing.day_summary import DaySummary
from briefing.host_days import all_host_parts
from briefing.item_store import ItemStore
from briefing.options import BriefingOptions
from briefing.repeats import with_repeats_marked
from briefing.report import QUIET, ActionItem, AgentDay, Correction, Report, span_of
from briefing.subscriptions import subscribed_chats
from knowledge.notes.model import NoteItem
from knowledge.run_history import RunHistory
from relay.base.privacy import Audience
from relay.context import Context
from relay.messaging.owners import Owners
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposals
from relay.rules.rule import Rule


def build_report(
    context: Context, options: BriefingOptions, day: date, *, model_seconds: float, posted: bool
) -> Report:
    """Calls to a model may start within `model_seconds`."""
    span, (parts, gaps) = span_of(day, context.options.timezone), all_host_parts(context, options, day, model_seconds)
    history = RunHistory.merged([part.history for part in parts])
    days_runs = [run for run in history.runs if run.started >= span.start]
    with context.database.read() as db:
        book = RuleBook(db)
        private = PrivateTexts(db, context.now())
        private_runs = frozenset(run.id for run in days_runs if private.are_repeated_in(f"{run.job} {run.cause}"))
        private_runs |= {one.job_id for one in history.missed if private.are_repeated_in(one.job)}
        corrections = tuple(_corrections(book, span.start, span.end))
        week = tuple(_corrections(book, span.week_start, span.end)) if span.week_start else None
        proposals = tuple(Proposals(db, context.now()).waiting())
        checks = DayOfChecks.load(db, day, context.options.timezone, private, with_trends=bool(span.week_start))
        found = list(job_items.about_jobs(history, span, private))
        chats = subscribed_chats(db, options.targets)
        reaches_owner = any(chats.values()) or bool(Owners(db, context.options).private_chats())
        found += action_items.delivery_problems(context, db, chats)
        found += action_items.upkeep_results(db, span.end, context.now(), reaches_owner=reaches_owner)
        found += action_items.model_cap(db, day)
    agents = tuple(_mark_agent(agent, private) for part in parts for agent in part.agents)
    found += (action for part in parts for action in part.needs)
    today = context.local_now().date()
    found = [action for action in found if action.kind != QUIET or day <= today]
    found = [_mark_action(action, private) for action in sorted(found, key=lambda action: -action.weight)]
    with context.database.write() as db:
        shown, snoozed = ItemStore(db, context.now()).partition(found, min(day, today))
        raised = tuple(action for action in shown if action.weight > 0)
        report = Report(
            day,
            agents,
            history,
            raised,
            tuple(snoozed),
            proposals,
            corrections,
            week,
            private_runs,
            tuple(gaps),
            checks=checks,
        )
        return with_repeats_marked(db, report, posted=posted) if day <= today else report


def _corrections(book: RuleBook, start: datetime, end: datetime) -> Iterator[Correction]:
    """The shared rules that were given, repeated or pinned in that time, and still stand."""
    first_change, last_version = dict[int, int](), dict[int, Rule]()
    for change in book.history.between(start, end):
        for rule in change.rules:
            first_change.setdefault(rule.number, change.id)
            last_version[rule.number] = rule
    for number, after in sorted(last_version.items()):
        before, now = book.history.version_before(number, first_change[number]), book.get(number)
        repeats, pinned = after.count - (before.count if before else 1), after.pinned and not (before and before.pinned)
        if now and now.active and Audience.SHARED.may_see(now) and (before is None or repeats > 0 or pinned):
            yield Correction(replace(now, count=after.count), before is None, repeats, pinned)


def _mark_agent(agent: AgentDay, private: PrivateTexts) -> AgentDay:
    items = tuple(_mark_note(item, private) for item in agent.notes.items)
    agent = replace(agent, notes=replace(agent.notes, items=items))
    if not (agent.summary and (outcome := agent.summary.outcome)):
        return agent
    # Lines can give a matter away together, and another host may have read them before it became private.
    telling = {source for one in outcome if private.are_repeated_in(one.whole) for source in one.sources}
    shared = tuple(sentence for sentence in outcome if telling.isdisjoint(sentence.sources))
    if shared == outcome:
        return agent
    own = agent.private_summary or DaySummary(outcome)
    return replace(agent, summary=replace(agent.summary, outcome=shared or None), private_summary=own)


def _mark_note(item: NoteItem, private: PrivateTexts) -> NoteItem:
    whole = f"{item.subject.title} {item.whole or item.text}" if item.subject else ""
    return replace(item, private=True) if private.are_repeated_in(item.text, item.whole, whole) else item


def _mark_action(action: ActionItem, private: PrivateTexts) -> ActionItem:
    item = action.item and _mark_note(action.item, private)
    is_private = action.private or bool(item and item.private) or private.are_repeated_in(action.words.en, action.whole)
    return replace(action, item=item, private=is_private)
