"""Finds the rule that a new one may repeat or contradict. Only the owner can tell which."""

from collections import Counter
from collections.abc import Container, Sequence

from sqlalchemy import Connection, bindparam, select

from relay.base.privacy import Audience
from relay.nlp.similarity import SIMILAR, similarity, terms
from relay.rules.history import rule_from
from relay.rules.rule import Rule, fingerprint
from relay.store.tables.rules import rule_terms, rules

_MAX_QUERY_TERMS = 24
_MAX_RULES_PER_TERM = 40
_MAX_SHORTLIST_RULES = 12

_INDEX = rule_terms.insert()
_UNINDEX = rule_terms.delete().where(rule_terms.c.number == bindparam("wanted"))
_NEWEST_WITH_TERM = (
    select(rule_terms.c.number)
    .where(rule_terms.c.term == bindparam("wanted"))
    .order_by(rule_terms.c.number.desc())
    .limit(_MAX_RULES_PER_TERM)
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
    """A search for similar rules, which caches each term and rule that it reads."""

    def __init__(self, db: Connection, audience: Audience) -> None:
        self._db = db
        self._audience = audience
        self._numbers_by_term: dict[str, Sequence[int]] = {}
        self._cache: dict[int, tuple[Rule, frozenset[str], str]] = {}

    def closest_to(self, rule: Rule, besides: Container[int]) -> Rule | None:
        own_terms, own_fingerprint = terms(rule.text), fingerprint(rule.text)
        shared: Counter[int] = Counter()
        for term in sorted(own_terms)[:_MAX_QUERY_TERMS]:
            if term not in self._numbers_by_term:
                self._numbers_by_term[term] = self._db.scalars(_NEWEST_WITH_TERM, {"wanted": term}).all()
            shared.update(number for number in self._numbers_by_term[term] if number not in besides)
        shortlist = [number for number, _ in shared.most_common(_MAX_SHORTLIST_RULES)]
        if uncached := [number for number in shortlist if number not in self._cache]:
            for row in self._db.execute(_NUMBERED, {"wanted": uncached}):
                self._cache[row.number] = rule_from(row), terms(row.text), fingerprint(row.text)
        scored = [
            (similarity(own_terms, its_terms) + (its_fingerprint == own_fingerprint), other.number, other)
            for other, its_terms, its_fingerprint in map(self._cache.__getitem__, shortlist)
            if self._audience.may_see(other) and (not rule.scope or any(map(other.applies_to, rule.scope)))
        ]
        return max(scored)[2] if scored and max(scored)[0] >= SIMILAR else None
