"""Finds, by words alone, the rule that a new one may repeat or contradict."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from relay.base.privacy import Audience
from relay.nlp.similarity import SIMILAR, SIMILAR_WHEN_NAMED, replaced_terms, similarity, terms
from relay.rules.history import rule_from
from relay.rules.marks import Mark, Marks, wording_key
from relay.rules.rule import Rule, fingerprint
from relay.rules.verdicts import Verdict, Verdicts, share_an_agent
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


def look_alike(one: Rule, other: Rule) -> bool:
    """Whether their words alone are reason to ask the owner."""
    return _likeness(_wording(one.text), _wording(other.text)) > 0


class _Wording(NamedTuple):
    terms: frozenset[str]
    replaced: Sequence[frozenset[str]]
    fingerprint: str


@lru_cache(maxsize=1024)
def _wording(text: str) -> _Wording:
    return _Wording(terms(text), replaced_terms(text), fingerprint(text))


def _likeness(a: _Wording, b: _Wording) -> float:
    """Zero if it is too little to ask about."""
    score = similarity(a.terms, b.terms) + (a.fingerprint == b.fingerprint)
    is_named = any(named <= other.terms for one, other in ((a, b), (b, a)) for named in one.replaced)
    return score if score >= (SIMILAR_WHEN_NAMED if is_named else SIMILAR) else 0


class SimilarRules:
    """A search for similar rules, which caches each term and rule that it reads.

    It passes over the pairs that the owner has kept, and those that the model has found unrelated.
    """

    def __init__(self, db: Connection, audience: Audience) -> None:
        self._db = db
        self._audience = audience
        self._marks, self._verdicts = Marks(db), Verdicts(db)
        self._numbers_by_term: dict[str, Sequence[int]] = {}
        self._cache: dict[int, tuple[Rule, _Wording]] = {}

    def closest_to(self, rule: Rule, besides: Container[int]) -> Rule | None:
        own = _wording(rule.text)
        shared: Counter[int] = Counter()
        for term in sorted(own.terms)[:_MAX_QUERY_TERMS]:
            if term not in self._numbers_by_term:
                self._numbers_by_term[term] = self._db.scalars(_NEWEST_WITH_TERM, {"wanted": term}).all()
            shared.update(number for number in self._numbers_by_term[term] if number not in besides)
        shortlist = [number for number, _ in shared.most_common(_MAX_SHORTLIST_RULES)]
        if uncached := [number for number in shortlist if number not in self._cache]:
            for row in self._db.execute(_NUMBERED, {"wanted": uncached}):
                self._cache[row.number] = rule_from(row), _wording(row.text)
        scored = [
            (score, other.number, other)
            for other, wording in map(self._cache.__getitem__, shortlist)
            if self._audience.may_see(other) and share_an_agent(rule, other) and (score := _likeness(own, wording))
        ]
        return next((other for *_, other in sorted(scored, reverse=True) if not self._is_settled(other, rule)), None)

    def pairs_for(self, rules: Iterable[Rule]) -> list[tuple[Rule, Rule]]:
        """Each rule with its closest. Each pair once, the newer rule first."""
        found = ((rule, other) for rule in rules if (other := self.closest_to(rule, {rule.number})))
        return list(dict.fromkeys((a, b) if a.number > b.number else (b, a) for a, b in found))

    def _is_settled(self, old: Rule, new: Rule) -> bool:
        return wording_key(old, new) in self._marks.of(Mark.KEPT) or self._verdicts.on((old, new)) is Verdict.UNRELATED
