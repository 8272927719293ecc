"""Builds a day's report from the notes, the run history and our own records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from briefing import needs
from briefing.notes.files import Notebook
from briefing.notes.model import Day
from briefing.notes.reader import read_day
from briefing.options import BriefingOptions
from briefing.report import AgentDay, Correction, Need, Report
from briefing.run_history import RunHistory, run_history
from briefing.snoozes import Snoozes
from briefing.subscriptions import subscribed_chats
from relay.parts import Relay
from relay.phrasing.likeness import terms
from relay.privacy import Audience
from relay.rules.book import RuleBook
from relay.rules.proposals import Proposals
from relay.rules.rule import Rule, fingerprint

_SUNDAY = 6
_SHARE_OF_A_SECRET = 0.75


def build_report(relay: Relay, options: BriefingOptions, day: date) -> Report:
    team, ends_week = relay.team.refresh(), day.weekday() == _SUNDAY
    week_start, start, end = (datetime.combine(day + timedelta(n), time(), relay.options.timezone) for n in (-6, 0, 1))
    history = run_history(relay, week_start if ends_week else start, end) if options.run_history else RunHistory()
    days_runs = [run for run in history.runs if run.started >= start]
    with relay.database.read() as db:
        book = RuleBook(db)
        is_private = _tells_on(book.private())
        corrections = tuple(_corrections(book, start, end))
        week = tuple(_corrections(book, week_start, end)) if ends_week else None
        proposals = tuple(Proposals(db, relay.now()).waiting())
        found = [*needs.failed_jobs(days_runs), *needs.our_own(relay, db, subscribed_chats(db, options.targets))]
    agents = []
    for agent in team:
        notebook = Notebook(agent.workspace)
        notes = _marked(read_day(notebook, day), is_private)
        agents.append(AgentDay(agent.id, agent.name, notes, tuple(run for run in days_runs if run.agent == agent.id)))
        found += needs.in_notes(agent, notebook, day, notes)
    found = [_marked_need(need, is_private) for need in sorted(found, key=lambda need: -need.weight)]
    with relay.database.write() as db:
        shown, put_off = Snoozes(db, relay.now()).sort(found, day)
    resting = frozenset(agent_id for need in put_off if need.kind == needs.QUIET for agent_id in need.agents)
    pressing = tuple(need for need in shown if need.weight > 0)
    return Report(day, tuple(agents), history, pressing, resting, proposals, corrections, week)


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


def _tells_on(private_rules: Sequence[Rule]) -> Callable[[str], bool]:
    """Agents write down what they were told, so a note's item that repeats a private rule is private too."""
    secrets = [(fingerprint(rule.text), terms(rule.text)) for rule in private_rules]

    def is_private(text: str) -> bool:
        if not secrets:
            return False
        mark, words = fingerprint(text), terms(text)
        return any(
            wording in mark or (len(subject) > 1 and len(subject & words) >= _SHARE_OF_A_SECRET * len(subject))
            for wording, subject in secrets
        )

    return is_private


def _marked(notes: Day, is_private: Callable[[str], bool]) -> Day:
    items = (replace(item, private=True) if is_private(item.text) else item for item in notes.items)
    return replace(notes, items=tuple(items))


def _marked_need(need: Need, is_private: Callable[[str], bool]) -> Need:
    return replace(need, private=True) if is_private(need.words.en) or (need.item and need.item.private) else need
