"""Which rules go in which of an agent's files, when not all of them fit."""

import heapq
from bisect import insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relay.agents.team import Agent
from relay.base.privacy import Audience
from relay.base.text import utf16_length
from relay.files.block import framed, pointer_line, rule_line
from relay.rules.book import RuleBook
from relay.rules.rule import Rule

AGENTS_FILE, MEMORY_FILE, SOUL_FILE = "AGENTS.md", "MEMORY.md", "SOUL.md"
MORE_RULES, MORE_PRIVATE_RULES = "sayonce/rules.md", "sayonce/private-rules.md"

# OpenClaw loads MEMORY.md only in private chats, and the other two in group and cron runs as well.
READERS = {AGENTS_FILE: Audience.SHARED, MEMORY_FILE: Audience.OWNER, SOUL_FILE: Audience.SHARED}
OVERFLOW_FILES = (MORE_RULES, MORE_PRIVATE_RULES)
PRIVATE_FILES = (MEMORY_FILE, MORE_PRIVATE_RULES)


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
    last: bool = False
    """We are leaving: nothing of ours stays, and what was distilled becomes the agent's own text."""

    @property
    def all_lines(self) -> tuple[str, ...]:
        return self.lines + self.distilled


class _RankedRule(NamedTuple):
    rank: tuple[bool, int, int, int]
    """Pinned, then repeated, then recent."""
    rule: Rule
    line: str
    size: int


class _RuleGroup(NamedTuple):
    agent_id: str
    """Empty for the rules that are everyone's."""
    private: bool


class Planner:
    """Keeps the rules ranked in memory, so that a change costs the same with ten rules as with ten thousand."""

    def __init__(self) -> None:
        self.revision = -1
        self.lines: set[str] = set()
        """Every rule line that this process has known."""
        self._entries: dict[int, _RankedRule] = {}
        self._shelves: dict[_RuleGroup, list[_RankedRule]] = defaultdict(list)
        self._planned: dict[tuple[object, ...], Block] = {}

    def catch_up(self, book: RuleBook) -> None:
        if (revision := book.history.revision()) == self.revision:
            return
        for change_id, rule in book.changed_since(self.revision):
            if old := self._entries.pop(rule.number, None):
                for shelf in _groups_of(old.rule):
                    self._shelves[shelf].remove(old)
            self.lines.add(line := rule_line(rule))
            if rule.active:
                rank = (not rule.pinned, -rule.count, -change_id, -rule.number)
                entry = self._entries[rule.number] = _RankedRule(rank, rule, line, utf16_length(line) + 1)
                for shelf in _groups_of(rule):
                    insort(self._shelves[shelf], entry)
        self.revision, self._planned = revision, {}

    def block(self, identity: str, agents: Sequence[Agent], file: str, budget: int) -> Block:
        """Agents that share a workspace share its files, and so each other's rules."""
        shelves = self._stocked(agents, file)
        if (key := (shelves, file, budget)) not in self._planned:
            self._planned[key] = self._fill(identity, shelves, file, budget)
        return self._planned[key]

    def overflow(self, identity: str, agents: Sequence[Agent], file: str, blocks: dict[str, Block]) -> Block:
        """The rules that are missing from a block where they belong."""
        private = file == MORE_PRIVATE_RULES
        placed = set(blocks[MEMORY_FILE].numbers)
        placed &= placed if private else set(blocks[AGENTS_FILE].numbers)
        shelves = tuple(shelf for shelf in self._stocked(agents, file) if shelf.private == private)
        if (key := (shelves, frozenset(placed))) not in self._planned:
            left = [entry for entry in self._ranked(shelves) if entry.rule.number not in placed]
            # Without numbers: thousands of them would be loaded with every delivery record.
            self._planned[key] = Block(_block(identity, left, []).lines)
        return self._planned[key]

    def _stocked(self, agents: Sequence[Agent], file: str) -> tuple[_RuleGroup, ...]:
        audience, agent_ids = readers_of(file, *agents), [agent.id for agent in agents]
        shelves = (_RuleGroup(agent_id, private) for agent_id in ("", *agent_ids) for private in (False, True))
        return tuple(shelf for shelf in shelves if self._shelves.get(shelf) and audience.may_see(shelf))

    def _ranked(self, shelves: Sequence[_RuleGroup]) -> Iterator[_RankedRule]:
        previous = None
        for entry in heapq.merge(*(self._shelves[shelf] for shelf in shelves)):
            if entry is not previous:
                yield entry
            previous = entry

    def _fill(self, identity: str, shelves: Sequence[_RuleGroup], file: str, budget: int) -> Block:
        room = budget - _size(framed(identity, [""]))
        chosen: list[_RankedRule] = []
        for entry in self._ranked(shelves):
            if file == SOUL_FILE and not (entry.rule.pinned and entry.size <= room):
                break
            if entry.size > room:
                return self._with_pointers(identity, shelves, chosen, room)
            chosen.append(entry)
            room -= entry.size
        return _block(identity, chosen, [])

    def _with_pointers(
        self, identity: str, shelves: Sequence[_RuleGroup], chosen: list[_RankedRule], room: int
    ) -> Block:
        while True:
            placed = {entry.rule.number for entry in chosen}
            left = {shelf.private for shelf in shelves if self._shelves[shelf][-1].rule.number not in placed}
            pointers = [pointer_line(OVERFLOW_FILES[private]) for private in sorted(left)]
            if _size(pointers) <= room or not chosen:
                return _block(identity, chosen, pointers)
            room += chosen.pop().size


def _groups_of(rule: Rule) -> list[_RuleGroup]:
    return [_RuleGroup(agent_id, rule.private) for agent_id in rule.scope or ("",)]


def _size(lines: Sequence[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def _block(identity: str, entries: Sequence[_RankedRule], pointers: Sequence[str]) -> Block:
    """Pinned rules come first, and the rest by number, so that a change moves no other line."""
    ordered = sorted(entries, key=lambda entry: (not entry.rule.pinned, entry.rule.number))
    lines = framed(identity, [*(entry.line for entry in ordered), *pointers])
    return Block(lines, tuple(entry.rule.number for entry in ordered))
