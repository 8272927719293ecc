"""Builds a day's report from the notes, the run history and our own records."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from briefing import needs
from briefing.discretion import PrivateMatters
from briefing.notes.files import Notebook
from briefing.notes.model import Day
from briefing.notes.reader import read_day
from briefing.options import BriefingOptions
from briefing.report import QUIET, AgentDay, Correction, Need, Report
from briefing.run_history import RunHistory, run_history
from briefing.snoozes import Snoozes
from briefing.subscriptions import subscribed_chats
from briefing.upkeep_news import upkeep_news
from relay.parts import Relay
from relay.privacy import Audience
from relay.rules.book import RuleBook
from relay.rules.proposals import Proposals
from relay.rules.rule import Rule

_SUNDAY = 6


def build_report(relay: Relay, options: BriefingOptions, day: date) -> Report:
    team, ends_week = relay.team.refresh(), day.weekday() == _SUNDAY
    week_start, start, end = (datetime.combine(day + timedelta(n), time(), relay.options.timezone) for n in (-6, 0, 1))
    history = run_history(relay, week_start if ends_week else start, end) if options.run_history else RunHistory()
    days_runs = [run for run in history.runs if run.started >= start]
    with relay.database.read() as db:
        book = RuleBook(db)
        is_private = PrivateMatters(db, relay.now()).told_in
        private_runs = frozenset(run.id for run in days_runs if is_private(f"{run.job} {run.cause}"))
        corrections = tuple(_corrections(book, start, end))
        week = tuple(_corrections(book, week_start, end)) if ends_week else None
        proposals = tuple(Proposals(db, relay.now()).waiting())
        found = list(needs.failed_jobs(days_runs, private_runs))
        found += needs.our_own(relay, db, subscribed_chats(db, options.targets))
        found += upkeep_news(db, end, relay.now())
    agents = []
    for agent in team:
        notebook = Notebook(agent.workspace)
        notes = _marked(read_day(notebook, day), is_private)
        agents.append(AgentDay(agent.id, agent.name, notes, tuple(run for run in days_runs if run.agent == agent.id)))
        found += needs.in_notes(agent, notebook, day, notes)
    today = relay.now().astimezone(relay.options.timezone).date()
    found = [need for need in found if need.kind != QUIET or day <= today]
    found = [_marked_need(need, is_private) for need in sorted(found, key=lambda need: -need.weight)]
    with relay.database.write() as db:
        shown, put_off = Snoozes(db, relay.now()).sort(found, min(day, today))
    pressing = tuple(need for need in shown if need.weight > 0)
    return Report(day, tuple(agents), history, pressing, tuple(put_off), proposals, corrections, week, private_runs)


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


def _marked(notes: Day, is_private: Callable[[str], bool]) -> Day:
    items = (replace(item, private=True) if is_private(item.text) else item for item in notes.items)
    return replace(notes, items=tuple(items))


def _marked_need(need: Need, is_private: Callable[[str], bool]) -> Need:
    return replace(need, private=True) if is_private(need.words.en) or (need.item and need.item.private) else need
