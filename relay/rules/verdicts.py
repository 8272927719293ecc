"""The model's stored verdicts on whether two rules repeat or contradict each other."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property

from sqlalchemy import Connection, select

from relay.rules.marks import wording_key
from relay.rules.rule import Rule
from relay.store.database import put
from relay.store.tables.review import rule_pairs

Pair = tuple[Rule, Rule]
"""The old rule and the new one."""


class Verdict(StrEnum):
    SAME = "same"
    OPPOSITE = "opposite"
    UNRELATED = "unrelated"


class Verdicts:
    """What the model has said of pairs of wordings."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def on(self, pair: Pair) -> Verdict | None:
        return self._all.get(wording_key(*pair))

    def among(self, rules: Sequence[Rule]) -> Iterator[tuple[Pair, Verdict]]:
        """The repeats and contradictions between those of these rules that have an agent in common."""
        by_key: dict[str, list[Rule]] = {}
        for rule in rules:
            by_key.setdefault(wording_key(rule), []).append(rule)
        for key, verdict in self._all.items():
            first, second = (by_key.get(one, ()) for one in key.split())
            pairs = ((a, b) if a.number < b.number else (b, a) for a in first for b in second if a is not b)
            if verdict is not Verdict.UNRELATED:
                yield from ((pair, verdict) for pair in dict.fromkeys(pairs) if share_an_agent(*pair))

    def store(self, verdicts: Mapping[Pair, Verdict]) -> None:
        by_key = {wording_key(*pair): verdict for pair, verdict in verdicts.items()}
        rows = [
            {"first": key.split()[0], "second": key.split()[1], "verdict": verdict.value}
            for key, verdict in by_key.items()
        ]
        put(self._db, rule_pairs, rows)
        self._all.update(by_key)

    @cached_property
    def _all(self) -> dict[str, Verdict]:
        return {f"{row.first} {row.second}": Verdict(row.verdict) for row in self._db.execute(select(rule_pairs))}


def share_an_agent(one: Rule, other: Rule) -> bool:
    return not one.scope or any(map(other.applies_to, one.scope))
