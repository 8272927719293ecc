"""Decides which rules go in which of an agent's files, when not all of them fit."""

import heapq
from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from relay.agents.runtime import (
    AGENTS_FILE,
    MEMORY_FILE,
    MORE_PRIVATE_RULES,
    OVERFLOW_FILES,
    OVERRIDE_FILE,
    SOUL_FILE,
    Runtime,
)
from relay.agents.team import Agent
from relay.base import utf16_length
from relay.base.privacy import Audience
from relay.files.block import framed, pointer_line, rule_line, with_mentions_escaped
from relay.rules.book import RuleBook
from relay.rules.history import Provenance
from relay.rules.rule import Rule

PRIVATE_FILES = (MEMORY_FILE, MORE_PRIVATE_RULES)
OPTIONAL_FILES = (SOUL_FILE, OVERRIDE_FILE)
"""We never create these, so a rule that is not in one is not missing."""


def readers_of(file: str, *agents: Agent) -> Audience:
    """Who may come to see this file of theirs."""
    return Audience.of_chat(private=file in PRIVATE_FILES and not any(agent.open_to_others for agent in agents))


def belongs_in(rule: Rule, agent: Agent, file: str) -> bool:
    wanted = rule.active and rule.applies_to(agent.id) and readers_of(file, agent).may_see(rule)
    return wanted and (rule.pinned or file != SOUL_FILE)


@dataclass(frozen=True)
class Block:
    lines: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()
    distilled: tuple[str, ...] = ()
    """The second block of MEMORY.md, which is written along with the first."""
    withdrawing: bool = False
    """On uninstalling: nothing of ours stays, and what was distilled becomes the agent's own text."""

    @property
    def all_lines(self) -> tuple[str, ...]:
        return self.lines + self.distilled

    def without(self, numbers: Collection[int]) -> "Block":
        ends = tuple(f" (R{number})" for number in numbers)
        kept = tuple(number for number in self.numbers if number not in numbers)
        lines = tuple(line for line in self.lines if not line.endswith(ends)) if kept or not numbers else ()
        return replace(self, lines=lines, numbers=kept)


class _RankedRule(NamedTuple):
    rank: tuple[bool, Provenance, int, int, int]
    """Pinned, then typed rather than imported, then repeated, then recent."""
    rule: Rule
    line: str
    size: int

    @property
    def is_typed(self) -> bool:
        return self.rank[1] is Provenance.TYPED


class _RuleGroup(NamedTuple):
    agent_id: str
    """Empty for the rules that are everyone's."""
    private: bool


class Planner:
    """Chooses each block's rules. They stay ranked in memory, so a change costs the same with ten or ten thousand."""

    def __init__(self) -> None:
        self.revision = -1
        self.lines: set[str] = set()
        """Every rule line that this process has known."""
        self._entries: dict[int, _RankedRule] = {}
        self._groups: dict[_RuleGroup, list[_RankedRule]] = defaultdict(list)
        self._cache: dict[tuple[object, ...], Block] = {}

    def catch_up(self, book: RuleBook) -> None:
        if (revision := book.history.revision()) == self.revision:
            return
        imported = book.history.imported(self.revision)
        for change_id, rule in book.changed_since(self.revision):
            if old := self._entries.pop(rule.number, None):
                for group in _groups_of(old.rule):
                    self._groups[group].remove(old)
            self.lines.add(line := rule_line(rule))
            if rule.active:
                source = imported.get(rule.number, Provenance.TYPED)
                rank = (not rule.pinned, source, -rule.count, -change_id, -rule.number)
                entry = self._entries[rule.number] = _RankedRule(rank, rule, line, block_size([line]))
                for group in _groups_of(rule):
                    insort(self._groups[group], entry)
        self.revision, self._cache = revision, {}

    def block(self, identity: str, agents: Sequence[Agent], file: str, budget: int, raised: frozenset[int]) -> Block:
        """The block for one file. Agents that share a workspace share its files, and so each other's rules.

        The `raised` rules, which these agents keep breaking, come right after the pinned ones.
        """
        groups, runtime = self._groups_for(agents, file), agents[0].runtime
        if (key := (groups, file, budget, raised, runtime)) not in self._cache:
            block = self._fill(identity, groups, file, budget, raised, runtime)
            if runtime.imports_mentions:
                block = replace(block, lines=tuple(map(with_mentions_escaped, block.lines)))
            self._cache[key] = block
        return self._cache[key]

    def overflow(self, identity: str, agents: Sequence[Agent], file: str, blocks: dict[str, Block]) -> Block:
        """The rules that are missing from a block where they belong."""
        private = file == MORE_PRIVATE_RULES
        placed = set(blocks.get(MEMORY_FILE, blocks[AGENTS_FILE]).numbers)
        placed &= placed if private else set(blocks[AGENTS_FILE].numbers)
        groups = tuple(group for group in self._groups_for(agents, file) if group.private == private)
        if (key := (groups, frozenset(placed))) not in self._cache:
            left = [entry for entry in self._ranked(groups) if entry.rule.number not in placed]
            # Without numbers: thousands of them would be loaded with every delivery record.
            self._cache[key] = Block(_block(identity, left, [], frozenset()).lines)
        return self._cache[key]

    def _groups_for(self, agents: Sequence[Agent], file: str) -> tuple[_RuleGroup, ...]:
        audience, agent_ids = readers_of(file, *agents), [agent.id for agent in agents]
        groups = (_RuleGroup(agent_id, private) for agent_id in ("", *agent_ids) for private in (False, True))
        return tuple(group for group in groups if self._groups.get(group) and audience.may_see(group))

    def _ranked(self, groups: Sequence[_RuleGroup]) -> Iterator[_RankedRule]:
        """Best first. A rule that is in several of the groups comes once."""
        return (entry for entry, _ in groupby(heapq.merge(*(self._groups[group] for group in groups))))

    def _fill(
        self,
        identity: str,
        groups: Sequence[_RuleGroup],
        file: str,
        budget: int,
        raised: frozenset[int],
        runtime: Runtime,
    ) -> Block:
        room = budget - block_size(framed(identity, [""]))
        chosen: list[_RankedRule] = []
        ranked: Iterable[_RankedRule] = self._ranked(groups)
        for entry in sorted(ranked, key=lambda entry: _tier(entry, raised)) if raised else ranked:
            if file == SOUL_FILE and not (entry.rule.pinned and entry.size <= room):
                break
            if entry.size > room:
                pointers = self._make_room_for_pointers(groups, chosen, room, runtime)
                return _block(identity, chosen, pointers, raised)
            chosen.append(entry)
            room -= entry.size
        return _block(identity, chosen, [], raised)

    def _make_room_for_pointers(
        self, groups: Sequence[_RuleGroup], chosen: list[_RankedRule], room: int, runtime: Runtime
    ) -> list[str]:
        while True:
            placed = {entry.rule.number for entry in chosen}
            left = {
                group.private
                for group in groups
                if any(entry.rule.number not in placed for entry in reversed(self._groups[group]))
            }
            pointers = [pointer_line(runtime.pointer_to(OVERFLOW_FILES[private])) for private in sorted(left)]
            if block_size(pointers) > room and chosen and chosen[-1].is_typed:
                # Not even the pointer to imported rules takes a typed rule's place.
                left = {
                    group.private
                    for group in groups
                    if any(entry.is_typed and entry.rule.number not in placed for entry in self._groups[group])
                }
                pointers = [pointer_line(runtime.pointer_to(OVERFLOW_FILES[private])) for private in sorted(left)]
            if block_size(pointers) <= room or not chosen:
                return pointers
            room += chosen.pop().size


def _groups_of(rule: Rule) -> list[_RuleGroup]:
    return [_RuleGroup(agent_id, rule.private) for agent_id in rule.scope or ("",)]


def block_size(lines: Sequence[str]) -> int:
    return sum(utf16_length(line) + 1 for line in lines)


def _tier(entry: _RankedRule, raised: frozenset[int]) -> tuple[bool, bool]:
    return not entry.rule.pinned, entry.rule.number not in raised


def _block(identity: str, entries: Sequence[_RankedRule], pointers: Sequence[str], raised: frozenset[int]) -> Block:
    """Pinned and raised rules come first, and the rest by number, so that a change moves no other line."""
    ordered = sorted(entries, key=lambda entry: (_tier(entry, raised), entry.rule.number))
    lines = framed(identity, [*(entry.line for entry in ordered), *pointers])
    return Block(lines, tuple(entry.rule.number for entry in ordered))
