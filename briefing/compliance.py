"""The briefing's part on rules kept and broken."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, tzinfo
from typing import Any

from sqlalchemy import Connection

from knowledge.compliance.breaches import Breach, Breaches, Count
from knowledge.compliance.checked_rules import CheckedRule, CheckStore
from knowledge.compliance.commands import breach_buttons
from knowledge.compliance.formatting import format_evidence, format_kept, format_trend
from relay.base import Text, counted, shortened
from relay.base.privacy import Audience
from relay.messaging.notifier import Choice
from relay.rules.marks import wording_key
from relay.rules.private import PrivateTexts

_RULE_CHARS = 40
_MAX_NAMED = 8


@dataclass(frozen=True)
class DayOfChecks:
    """How the rules that still stand were kept on one day."""

    day: date = date.min
    rules: Mapping[int, CheckedRule] = field(default_factory=dict)
    counts: tuple[Count, ...] = ()
    """Up to that day. For a Sunday they go back to each rule's start."""
    breaches: tuple[Breach, ...] = ()
    raised: frozenset[tuple[str, int]] = frozenset()
    has_trends: bool = False
    zone: tzinfo = UTC

    @classmethod
    def load(
        cls, db: Connection, day: date, zone: tzinfo, private: PrivateTexts, *, with_trends: bool
    ) -> "DayOfChecks":
        store = Breaches(db)
        if not (counts := store.counts(date.min if with_trends else day, day)):
            return cls(day)
        found = (
            replace(one, private=one.private or private.are_repeated_in(one.evidence)) for one in store.listed(day, day)
        )
        rules = {one.rule.number: one for one in CheckStore(db).active()}
        found = (one for one in found if one.rule in rules and one.wording == wording_key(rules[one.rule].rule))
        return cls(day, rules, tuple(counts), tuple(found), frozenset(store.raised()), with_trends, zone)

    def seen_by(self, audience: Audience, is_shown: Callable[[str], bool]) -> "DayOfChecks":
        rules = {
            number: one
            for number, one in self.rules.items()
            if audience.may_see(one.rule) and (not one.rule.scope or any(map(is_shown, one.rule.scope)))
        }
        counts = tuple(one for one in self.counts if one.rule in rules and is_shown(one.agent))
        breaches = tuple(one for one in self.breaches if one.rule in rules and is_shown(one.agent))
        return replace(self, rules=rules, counts=counts, breaches=breaches)

    @property
    def days_counts(self) -> list[Count]:
        return [one for one in self.counts if one.day == self.day and one.rule in self.rules]

    def summary(self) -> list[Text]:
        """Says how many rules were not checked, so that silence is not taken for obedience."""
        if not (counts := self.days_counts):
            return []
        totals, checked = format_kept(counts), [self.rules[rule] for rule in {one.rule for one in counts}]
        partly, unchecked = sum(map(_is_partial, checked)), len(self.rules) - len(checked)
        parts = [Text(f"{totals.en}.", f"{totals.zh}。")]
        parts += [Text(f"{counted(partly, 'rule')} only in part.", f"其中 {partly} 条规则只查了一部分。")] * bool(
            partly
        )
        rest = Text(f"{counted(unchecked, 'other rule')} had no check.", f"另有 {unchecked} 条规则没有检查到。")
        return [Text(" ", "").join(parts + [rest] * bool(unchecked))]

    def groups(self) -> list[list[Breach]]:
        """One for each agent and rule, newest first. Those that most often got through come first."""
        groups = defaultdict[tuple[str, int], list[Breach]](list)
        for breach in self.breaches:
            groups[breach.agent, breach.rule].append(breach)
        return sorted(groups.values(), key=lambda group: -sum(not one.outcome.is_stopped for one in group))

    def format_group(self, group: list[Breach], audience: Audience, *, interactive: bool) -> Text:
        breach, times = _example(group, audience), len(group)
        checked, stopped = self.rules[breach.rule], sum(one.outcome.is_stopped for one in group)
        rule, words = checked.rule.id, shortened(audience.redacted(checked.rule.text, is_rule=True), _RULE_CHARS)
        often = {1: "once", 2: "twice"}.get(times, f"{times} times")
        line = Text(
            f'{breach.agent} broke {rule} "{words}" {often}', f"{breach.agent} 违反 {rule}「{words}」{times} 次"
        )
        notes = [Text(f"{stopped} stopped", f"已拦下 {stopped} 次")] * bool(stopped)
        line = line.with_notes(notes + [Text("model-judged", "模型判定")] * breach.by_model)
        line = Text(": ", "：").join(filter(None, [line, format_evidence(breach, audience)]))
        if not interactive:
            return line
        if (breach.agent, breach.rule) in self.raised and checked.can_be_enforced and not checked.is_enforced:
            line = line.then(Text(f" · It keeps happening: /enforce {rule}", f" · 屡次发生，可发「强制 {rule}」"))
        return Text.verbatim(breach.id).then(line, " ")

    def buttons(self, audience: Audience) -> list[Choice]:
        """For the first line."""
        if not (groups := self.groups()):
            return []
        breach = _example(groups[0], audience)
        return breach_buttons(breach, self.rules[breach.rule], audience)

    def trends(self) -> list[Text]:
        """A line for each rule that has been broken, the most broken first, and one for all the others."""
        by_rule = defaultdict[int, list[Count]](list)
        for count in self.counts if self.has_trends else ():
            by_rule[count.rule].append(count)
        broken = {rule: sum(one.broken for one in counts) for rule, counts in by_rule.items()}
        lines = [
            Text.verbatim(f"R{rule}").then(format_trend(by_rule[rule], self.day), " ")
            for rule in sorted(filter(broken.get, broken), key=lambda rule: -broken[rule])
        ]
        clean = [rule for rule, counts in by_rule.items() if not any(one.broken or one.unsure for one in counts)]
        part = [Text("in part", "部分")]
        names = (
            Text(", ", "、")
            .join(
                Text.verbatim(f"R{rule}").with_notes(part * _is_partial(self.rules[rule]))
                for rule in sorted(clean)[:_MAX_NAMED]
            )
            .then(Text.verbatim(" …" if clean[_MAX_NAMED:] else ""))
        )
        return lines + [Text(f"{names.en}: kept in every check", f"{names.zh}：每次检查都遵守")] * bool(clean)

    def as_json(self) -> dict[str, Any]:
        counts = [
            {"rule": f"R{one.rule}", "agent": one.agent, "kept": one.kept, "broken": one.broken, "unsure": one.unsure}
            for one in self.days_counts
        ]
        return {"checks": counts, "breaches": [one.as_json(self.zone) for one in self.breaches]}


def _is_partial(checked: CheckedRule) -> bool:
    return bool(checked.checks) and not checked.complete


def _example(group: list[Breach], audience: Audience) -> Breach:
    return min(group, key=lambda one: (not audience.may_see(one), one.outcome.is_stopped))
