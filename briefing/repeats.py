"""Keeps the briefing from saying the same thing day after day, or twice in one day."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection, select

from briefing.report import BLOCKER, MAX_ACTION_ITEMS, MAX_PROPOSALS, ActionItem, Report
from knowledge.grounding.claims import flaw_in_claim
from relay.nlp.similarity import similarity, terms
from relay.store.database import put
from relay.store.tables.summaries import raised

_REMINDER_AFTER = timedelta(days=7)
_SAME_EVENT_SIMILARITY = 0.85


def with_repeats_marked(db: Connection, report: Report, *, posted: bool) -> Report:
    """Marks what the past week's briefings gave unchanged, and records what this one gives.

    For a briefing that is posted, only posted ones count: a look at `/brief` must not cost a group its news.
    """
    day = report.day
    earlier = select(raised.c.key).where(raised.c.day < day, raised.c.day > day - _REMINDER_AFTER)
    told = frozenset(db.scalars(earlier.filter_by(posted=True) if posted else earlier))
    items = [action.key for action in report.action_items if action.key not in told][:MAX_ACTION_ITEMS]
    proposals = [proposal.id for proposal in report.proposals if proposal.id not in told][:MAX_PROPOSALS]
    put(db, raised, [{"key": key, "day": day, "posted": posted} for key in (*items, *proposals)])
    if posted:
        db.execute(raised.delete().where(raised.c.day < day - 4 * _REMINDER_AFTER))
    return replace(report, told_before=told)


def one_for_each_event(actions: Sequence[ActionItem], snoozed: Sequence[ActionItem]) -> Iterator[ActionItem]:
    """Without an item that another gives in nearly the same words. Pass only what the reader may see."""
    seen = {one.words.en: terms(one.words.en) for one in snoozed if one.kind == BLOCKER}
    for action in actions:
        if action.kind == BLOCKER:
            words, own = action.words.en, terms(action.words.en)
            alike = (other for other, its in seen.items() if similarity(own, its) >= _SAME_EVENT_SIMILARITY)
            if any(flaw_in_claim(words, [other]) is None for other in alike):  # Another amount is another matter.
                continue
            seen[words] = own
        yield action
