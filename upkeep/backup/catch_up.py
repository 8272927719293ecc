"""Updates a restored database from the surviving blocks, so that a restore undoes no later change by the owner."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from relay.agents.runtime import MEMORY_FILE
from relay.agents.team import Agent
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.rule import Rule, fingerprint
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DISTILLED_BUDGET, DistilledEntries
from relay.sync.plan import PRIVATE_FILES
from upkeep.backup.entries import merge_entries
from upkeep.backup.records import SavedRecords
from upkeep.backup.surviving_blocks import SurvivingBlock


@dataclass(frozen=True)
class CaughtUp:
    imported: Sequence[Rule] = ()
    withdrawn: Sequence[Rule] = ()
    struck: Sequence[DistilledEntry] = ()


def merge_and_catch_up(
    context: Context, db: Connection, origin: Origin, records: SavedRecords, blocks: Sequence[SurvivingBlock]
) -> CaughtUp:
    book = RuleBook(db)
    # A live database that knows the id has written those blocks itself, so they say nothing about the saved one.
    was_lost, given_here = records.is_unknown_to(db), {rule.number for _, rule in book.changed_since(0)}
    numbers = records.merge_into(db, origin, context.options.host)
    if not was_lost:
        return CaughtUp()
    active = {rule.number: rule for rule in book.active() if rule.number not in given_here}
    restored = {old: active[new] for old, new in numbers.items() if new in active}
    wordings = defaultdict[int, set[str]](set)
    for number, text in (line for one in blocks for line in one.rules.items()):
        wordings[number].add(text)
    # A private rule also leaves an agent that others can talk to, without having been forgotten.
    exposed = {agent.id for agent in context.team.agents if agent.open_to_others}
    private = {number for number, rule in restored.items() if rule.private}
    dropped_per_block = (one.dropped_rules() - (private if one.agent in exposed else set()) for one in blocks)
    dropped = set[int]().union(*dropped_per_block) - wordings.keys()
    gone = {fingerprint(rule.text) for _, rule in book.changed_since(0) if not rule.active}
    withdrawn = [replace(restored[number], active=False) for number in sorted(dropped & restored.keys())]
    reworded = [rule for rule in _reworded(book, restored, wordings) if fingerprint(rule.text) not in gone]
    for kind, rules in (("forget", withdrawn), ("edit", reworded)):
        if rules:
            book.record(kind, origin, rules)
    unsaved = (rule for rule in _rules_in_blocks(blocks, exposed) if rule.number not in numbers)
    if new := book.unknown(rule for rule in unsaved if fingerprint(rule.text) not in gone):
        book.record("import", origin, new)
    return CaughtUp([*reworded, *new], withdrawn, _catch_up_entries(context, db, records.entries, blocks))


def _reworded(book: RuleBook, restored: Mapping[int, Rule], wordings: Mapping[int, set[str]]) -> Iterator[Rule]:
    """Rules whose blocks all agree on a wording that the rule has never had."""
    for number, (text, *others) in sorted(wordings.items()):
        if (rule := restored.get(number)) and not others:
            past = {fingerprint(version.text) for version in book.history.versions(rule.number)}
            if fingerprint(text) not in past:
                yield replace(rule, text=text)


def _rules_in_blocks(blocks: Sequence[SurvivingBlock], exposed: set[str]) -> Iterator[Rule]:
    """The rules in the blocks: each for its agents (all, if none lacks it), private if no shared file has it."""
    holders = defaultdict[tuple[int, str], list[SurvivingBlock]](list)
    for one in blocks:
        for line in one.rules.items():
            holders[line].append(one)
    for (number, text), holding in sorted(holders.items()):
        private, scope = all(one.file in PRIVATE_FILES for one in holding), {one.agent for one in holding}
        seen = {one.agent for one in blocks if not private or (one.file in PRIVATE_FILES and one.agent not in exposed)}
        yield Rule(number, text, () if seen and seen <= scope else tuple(sorted(scope)), private)


def _catch_up_entries(
    context: Context, db: Connection, saved: Sequence[DistilledEntry], blocks: Sequence[SurvivingBlock]
) -> list[DistilledEntry]:
    """Adds the entries that only the blocks have, and strikes those that left them. Returns the struck ones."""
    host, store, by_number = context.options.host, DistilledEntries(db), {entry.number: entry for entry in saved}
    memories = [one for one in blocks if one.file == MEMORY_FILE]
    newer = {entry.number: entry for one in memories for entry in one.entries(host) if entry.number not in by_number}
    merge_entries(db, list(newer.values()), host, {})
    struck = []
    for one in memories:
        for old in (by_number[number] for number in sorted(one.dropped_entries() & by_number.keys())):
            owner = Agent(host, old.agent, Path())
            if not one.may_have_crowded_out(old, context.options.budgets.get(DISTILLED_BUDGET, 0)):
                matches = [match for match in store.with_text([owner], old.text) if match.state is EntryState.KEPT]
                for match in matches:
                    store.move(match, EntryState.STRUCK)
                struck += matches
    return struck
