"""Picks the rules that an agent's LEARNINGS.md lists."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, or_, select

from knowledge.learnings.template import Lesson
from relay.rules.history import rule_from
from relay.store.tables.rules import changes, rule_versions, rules

_MAX_LESSONS = 200

_LATEST = (
    select(rules)
    .where(rules.c.active, ~rules.c.private)
    .order_by(rules.c.last_change.desc(), rules.c.number.desc())
    .limit(_MAX_LESSONS)
)
_COUNTS = (
    select(rule_versions.c.number, rule_versions.c["count"], changes.c.said_at)
    .join_from(rule_versions, changes, rule_versions.c.change == changes.c.id)
    .where(rule_versions.c.number.in_(bindparam("wanted", expanding=True)))
    .order_by(changes.c.id)
)


def latest_lessons(db: Connection, agent_ids: Sequence[str], now: datetime) -> list[Lesson]:
    """The shared rules that changed last, oldest rule first, with times in the zone of `now`."""
    scope, expiry = rules.c.scope, rules.c.expires_at
    # Not LIKE, which ignores case in SQLite.
    applies = or_(scope == "", *(func.replace(scope, f",{agent_id},", "") != scope for agent_id in agent_ids))
    rows = db.execute(_LATEST.where(applies, expiry.is_(None) | (expiry > now)))
    latest = {rule.number: rule for rule in map(rule_from, rows)}
    # An edit or a pin is not an occurrence, and nor is a repeat that was undone.
    occurrences: dict[int, list[tuple[int, datetime]]] = defaultdict(list)
    for number, count, said_at in db.execute(_COUNTS, {"wanted": list(latest)}):
        seen = occurrences[number]
        while len(seen) > 1 and seen[-1][0] > count:
            seen.pop()
        if not seen or count > seen[-1][0]:
            seen.append((count, said_at.astimezone(now.tzinfo)))
    return [Lesson(latest[number], seen[0][1], seen[-1][1]) for number, seen in sorted(occurrences.items())]
