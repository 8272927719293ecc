"""Finds the rules that may have outlived their use, and those for which an agent's file has no room."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE
from relay.agents.team import all_agents
from relay.base import Text, listed
from relay.nlp.past_dates import past_date_in
from relay.rules.marks import Mark, Marks, wording_key
from relay.rules.rule import Rule
from relay.store.tables.rules import changes, rule_versions
from relay.store.tables.rules import rules as rules_table
from relay.sync.deliveries import DeliveryState, load_deliveries
from relay.sync.plan import belongs_in

OLD_AFTER = timedelta(days=180)

_LAST_CHANGES = select(rules_table.c.number, rules_table.c.last_change).where(rules_table.c.active)
_FIRST_AND_LAST_SAID = (
    select(rules_table.c.number, func.min(changes.c.said_at), func.max(changes.c.said_at))
    .join_from(rules_table, rule_versions, rule_versions.c.number == rules_table.c.number)
    .join(changes, changes.c.id == rule_versions.c.change)
    .where(rules_table.c.active, rule_versions.c.text == rules_table.c.text)
    .group_by(rules_table.c.number)
)


class StaleRule(NamedTuple):
    rule: Rule
    kept_as: Mark
    """The mark that settles this reason."""
    reason: Text


def without_room(db: Connection, rules: Sequence[Rule]) -> dict[Rule, list[str]]:
    """The rules that did not fit in the file that loads them, each with the labels of those agents."""
    deliveries, last_change = load_deliveries(db), {row.number: row.last_change for row in db.execute(_LAST_CHANGES)}
    left_out = defaultdict[Rule, list[str]](list)
    for agent in all_agents(db):
        for file, private in ((AGENTS_FILE, False), (MEMORY_FILE, True)):
            delivery = deliveries.get((agent.host, agent.id, file))
            if delivery and delivery.state is DeliveryState.DELIVERED:
                held = {*delivery.numbers, *delivery.rejected}
                for rule in rules:
                    is_missing = rule.private == private and rule.number not in held and belongs_in(rule, agent, file)
                    if is_missing and delivery.revision >= last_change[rule.number]:
                        left_out[rule].append(agent.label)
    return dict(left_out)


def stale_rules(db: Connection, rules: Sequence[Rule], now: datetime) -> list[StaleRule]:
    """Each reason that the owner has not yet settled, the surest kind first. `now` is in the local zone."""
    marks = Marks(db)

    def is_settled(stale: StaleRule) -> bool:
        kept = marks.of(stale.kept_as).get(wording_key(stale.rule))
        return kept is not None and (stale.kept_as is not Mark.KEPT_OLD or now - kept.at < OLD_AFTER)

    return [stale for stale in _reasons(db, rules, now) if not is_settled(stale)]


def first_reasons(stale: Sequence[StaleRule]) -> list[StaleRule]:
    """One for each rule, so that it is asked about once."""
    first: dict[Rule, StaleRule] = {}
    for one in stale:
        first.setdefault(one.rule, one)
    return list(first.values())


def _reasons(db: Connection, rules: Sequence[Rule], now: datetime) -> Iterator[StaleRule]:
    team = {agent.id for agent in all_agents(db)}
    said = {number: (first, last) for number, first, last in db.execute(_FIRST_AND_LAST_SAID)}
    for rule in rules:
        # With no team at all, it is the roster that could not be read.
        if team and rule.scope and team.isdisjoint(rule.scope):
            who = listed(rule.scope)
            reason = Text(f"It is only for {who.en}, no longer in the team.", f"它只给 {who.zh}，而团队里已经没有了。")
            yield StaleRule(rule, Mark.KEPT_WITHOUT_AGENT, reason)
    for rule in rules:
        day = said[rule.number][0].astimezone(now.tzinfo).date()
        if not rule.expires_at and (words := past_date_in(rule.text, day, now.date())):
            reason = Text(
                f'It dates from {day}, and "{words}" has passed.', f"它是 {day} 记下的，「{words}」已经过去了。"
            )
            yield StaleRule(rule, Mark.KEPT_PAST_DATE, reason)
    for rule, labels in sorted(without_room(db, rules).items(), key=lambda item: item[0].number):
        who = Text("any agent", "所有 Agent") if set(labels) == team else listed(labels)
        reason = Text(
            f"It no longer fits in the file of {who.en}, so it may not be read.",
            f"{who.zh} 的文件里已经放不下它，它不一定会被读到。",
        )
        yield StaleRule(rule, Mark.KEPT_WITHOUT_ROOM, reason)
    for rule in rules:
        if not (rule.pinned or rule.expires_at) and (age := now - said[rule.number][1]) >= OLD_AFTER:
            months = age.days // 30
            yield StaleRule(
                rule, Mark.KEPT_OLD, Text(f"It is untouched for {months} months.", f"它已经 {months} 个月没动过了。")
            )
