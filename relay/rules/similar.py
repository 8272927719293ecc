"""Finds the rule that a new one may repeat or contradict. Only the owner can tell which."""

from collections import Counter

from sqlalchemy import Connection, bindparam, select

from relay.phrasing.likeness import SIMILAR, likeness, terms
from relay.privacy import Audience
from relay.rules.history import rule_from
from relay.rules.rule import Rule, fingerprint
from relay.store.tables.rules import rule_terms, rules

_TERMS_ASKED, _RULES_PER_TERM, _SHORTLIST = 24, 40, 12

_INDEX, _UNINDEX = rule_terms.insert(), rule_terms.delete().where(rule_terms.c.number == bindparam("wanted"))
_NEWEST_WITH_TERM = (
    select(rule_terms.c.number)
    .where(rule_terms.c.term == bindparam("wanted"))
    .order_by(rule_terms.c.number.desc())
    .limit(_RULES_PER_TERM)
)
_NUMBERED = select(rules).where(rules.c.number.in_(bindparam("wanted", expanding=True)))


def index_terms(db: Connection, rule: Rule, *, is_new: bool) -> None:
    if not is_new:
        db.execute(_UNINDEX, {"wanted": rule.number})
    if rule.active and (found := terms(rule.text)):
        db.execute(_INDEX, [{"term": term, "number": rule.number} for term in found])


def most_similar(db: Connection, rule: Rule, audience: Audience, besides: set[int]) -> Rule | None:
    own = terms(rule.text)
    shared: Counter[int] = Counter()
    for term in sorted(own)[:_TERMS_ASKED]:
        shared.update(number for number in db.scalars(_NEWEST_WITH_TERM, {"wanted": term}) if number not in besides)
    shortlist = map(
        rule_from, db.execute(_NUMBERED, {"wanted": [number for number, _ in shared.most_common(_SHORTLIST)]})
    )
    scored = [
        (likeness(own, terms(other.text)) + (fingerprint(other.text) == fingerprint(rule.text)), other.number, other)
        for other in shortlist
        if audience.may_see(other) and (not rule.scope or any(map(other.applies_to, rule.scope)))
    ]
    return max(scored)[2] if scored and max(scored)[0] >= SIMILAR else None
