"""Finds the rule that a new one may repeat or contradict. Only the owner can tell which."""

from collections import Counter
from collections.abc import Container, Sequence

from sqlalchemy import Connection, bindparam, select

from relay.base.privacy import Audience
from relay.nlp.similarity import SIMILAR, similarity, terms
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
    return SimilarRules(db, audience).closest_to(rule, besides)


class SimilarRules:
    """Reads each term and each rule once, however many rules it is asked about."""

    def __init__(self, db: Connection, audience: Audience) -> None:
        self._db = db
        self._audience = audience
        self._with_term: dict[str, Sequence[int]] = {}
        self._read: dict[int, tuple[Rule, frozenset[str], str]] = {}

    def closest_to(self, rule: Rule, besides: Container[int]) -> Rule | None:
        own, own_print = terms(rule.text), fingerprint(rule.text)
        shared: Counter[int] = Counter()
        for term in sorted(own)[:_TERMS_ASKED]:
            if term not in self._with_term:
                self._with_term[term] = self._db.scalars(_NEWEST_WITH_TERM, {"wanted": term}).all()
            shared.update(number for number in self._with_term[term] if number not in besides)
        shortlist = [number for number, _ in shared.most_common(_SHORTLIST)]
        if unread := [number for number in shortlist if number not in self._read]:
            for row in self._db.execute(_NUMBERED, {"wanted": unread}):
                self._read[row.number] = rule_from(row), terms(row.text), fingerprint(row.text)
        scored = [
            (similarity(own, its_terms) + (its_print == own_print), other.number, other)
            for other, its_terms, its_print in map(self._read.__getitem__, shortlist)
            if self._audience.may_see(other) and (not rule.scope or any(map(other.applies_to, rule.scope)))
        ]
        return max(scored)[2] if scored and max(scored)[0] >= SIMILAR else None
