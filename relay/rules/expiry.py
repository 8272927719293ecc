"""Ends the rules whose time is up, and brings back those that a wrong clock ended too soon."""

from dataclasses import replace
from datetime import datetime

from relay.rules.book import RuleBook
from relay.rules.history import CLOCK, Origin
from relay.rules.rule import MAX_ACTIVE_RULES, Rule
from relay.store.database import Database


def end_expired_rules(database: Database, now: datetime, host: str = "") -> bool:
    """Returns whether any rule has changed."""
    with database.read() as db:
        book = RuleBook(db)
        if not (book.expired(now) or _ended_too_soon(book, now, host)):
            return False
    with database.write() as db:
        book, origin = RuleBook(db), Origin(CLOCK, host, CLOCK, "", now)
        if ended := [replace(rule, active=False) for rule in book.expired(now)]:
            book.record("expire", origin, ended)
        while early := _ended_too_soon(book, now, host):
            book.record("undo", origin, [early[1]], undoes=early[0])
    return True


def _ended_too_soon(book: RuleBook, now: datetime, host: str) -> tuple[int, Rule] | None:
    """A rule that expired too soon, if any: the id of the change that ended it, and the rule as it was.

    Only the host that ended a rule brings it back, or two whose clocks differ would undo each other for ever.
    """
    for ended in book.ended_early(now):
        *earlier, last = book.history.of_rule(ended.number)
        rule = replace(ended, active=True)
        # Before the rule was even given, it is the present time that is wrong.
        is_ours = last.origin.message_id in (host, "") and earlier and earlier[0].origin.said_at <= now
        if is_ours and book.given(rule) is rule and book.count() < MAX_ACTIVE_RULES:
            return last.id, rule
    return None
