"""Ends the rules whose time is up."""

from dataclasses import replace
from datetime import datetime

from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.store.database import Database


def end_expired_rules(database: Database, now: datetime) -> bool:
    with database.read() as db:
        if not RuleBook(db).expired(now):
            return False
    with database.write() as db:
        book = RuleBook(db)
        if ended := [replace(rule, active=False) for rule in book.expired(now)]:
            book.record("expire", Origin("sayonce:clock", "", "sayonce:clock", "", now), ended)
    return True
