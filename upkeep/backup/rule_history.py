"""Merges a saved rule history into the live one, which loses nothing and keeps its numbers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from relay.rules.book import RuleBook
from relay.rules.history import Origin, rule_from
from relay.rules.rule import Rule, identity_of
from relay.store.tables.rules import changes, rule_versions


@dataclass(frozen=True)
class Step:
    id: int
    kind: str
    origin: Origin
    rules: tuple[Rule, ...]
    undoes: int | None


def all_steps(db: Connection) -> list[Step]:
    versions = defaultdict[int, list[Rule]](list)
    for row in db.execute(select(rule_versions).order_by(rule_versions.c.number)):
        versions[row.change].append(rule_from(row))
    steps = []
    for row in db.execute(select(changes).order_by(changes.c.id)):
        origin = Origin(row.chat, row.message_id, row.sender, row.sender_name, row.said_at)
        steps.append(Step(row.id, row.kind, origin, tuple(versions[row.id]), row.undoes))
    return steps


class Merge:
    """Pairs saved changes and rules with the live ones, and applies those that are missing."""

    def __init__(self, db: Connection, saved: Sequence[Step]) -> None:
        self._book = RuleBook(db)
        live = all_steps(db)
        self._latest = _latest(live)
        self.ids: dict[int, int] = {}
        """Each saved change's id in the live database."""
        self.numbers: dict[int, int] = {}
        """Each saved rule's number in the live database."""
        self._pair(saved, live)
        self.missing = [step for step in saved if step.id not in self.ids]
        self._assign_numbers(_latest(saved))

    def outcome(self) -> list[Rule]:
        """Each rule that the merge touches, as it will stand. Whichever side changed it last decides."""
        rules = []
        for number, (step, saved) in _latest(self.missing).items():
            rule = replace(saved, number=self.numbers[number])
            if (live := self._latest.get(rule.number)) and live[0].origin.said_at >= step.origin.said_at:
                rule = replace(live[1], count=max(rule.count, live[1].count))
            rules.append(rule)
        return sorted(rules, key=lambda rule: rule.number)

    def apply(self, origin: Origin) -> None:
        for step in self.missing:
            rules = [replace(rule, number=self.numbers[rule.number]) for rule in step.rules]
            undoes = self.ids.get(step.undoes or 0)
            self.ids[step.id] = self._book.record(step.kind, step.origin, rules, undoes=undoes).id
        if overwritten := [rule for rule in self.outcome() if self._book.get(rule.number) != rule]:
            self._book.record("import", origin, overwritten)

    def _pair(self, saved: Sequence[Step], live: Sequence[Step]) -> None:
        """Ids differ between databases, so a change is known by who made it, where and when."""
        unpaired = defaultdict[tuple[str, Origin], list[Step]](list)
        for step in live:
            unpaired[step.kind, step.origin].append(step)
        for step in saved:
            if matches := unpaired[step.kind, step.origin]:
                match = matches.pop(0)
                self.ids[step.id] = match.id
                here = {identity_of(rule): rule.number for rule in match.rules}
                for rule in step.rules:
                    # A pushed rule may have had words masked, and is then known by its number.
                    self.numbers.setdefault(rule.number, here.get(identity_of(rule), rule.number))

    def _assign_numbers(self, saved: dict[int, tuple[Step, Rule]]) -> None:
        """A rule that was given again here is that rule. Any other keeps its number if that is free."""
        paired = set(self.numbers.values())
        live = sorted((rule for _, rule in self._latest.values()), key=lambda rule: rule.active)
        given_again = {identity_of(rule): rule.number for rule in live if rule.number not in paired}
        last = max([0, *saved, *self._latest])
        for _, rule in sorted(saved.values(), key=lambda one: (not one[1].active, one[1].number)):
            if rule.number in self.numbers:
                continue
            if identity_of(rule) in given_again:
                self.numbers[rule.number] = given_again.pop(identity_of(rule))
            elif rule.number in self._latest:
                self.numbers[rule.number] = last = last + 1
            else:
                self.numbers[rule.number] = rule.number


def _latest(steps: Sequence[Step]) -> dict[int, tuple[Step, Rule]]:
    return {rule.number: (step, rule) for step in steps for rule in step.rules}
