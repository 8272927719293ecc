"""Merges note lines into the distilled entries."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from sqlalchemy import Connection

from knowledge.notes.model import ItemKind
from relay.agents.team import Agent
from relay.base import UserError
from relay.rules.matcher import RuleMatcher
from relay.rules.proposals import Proposal, Proposals, ProposalSource
from relay.rules.rule import validate_rule_text
from relay.sync.distilled.entry import DistilledEntry, EntryState, Topic
from relay.sync.distilled.store import DistilledEntries
from upkeep.distill.matching import finishes, is_team_order, repeats, repeats_struck
from upkeep.distill.notes import NoteLine

_MAX_PROPOSALS = 10

# Further back only the very same words are a repeat, so that a night's work does not grow with the years.
_MAX_PAST_ENTRIES = 40


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    proposals: list[Proposal] = field(default_factory=list)


class EntryMerger:
    """Decides, inside one transaction, what becomes of each line: an entry, a proposal, or nothing."""

    def __init__(
        self, db: Connection, now: datetime, sharers: Sequence[Agent], rules: Sequence[RuleMatcher], tally: Tally
    ) -> None:
        self._entries = DistilledEntries(db)
        self._proposals = Proposals(db, now)
        self._sharers = sharers
        self._rules = rules
        self._tally = tally

    def archive_overruled(self) -> list[DistilledEntry]:
        """Archives the entries that repeat a rule. They are not struck, as the rule may be a mistake."""
        kept = self._entries.of(self._sharers, EntryState.KEPT)
        overruled = [entry for entry in kept if self._repeats_a_rule(entry.text, entry.topic)]
        for entry in overruled:
            self._entries.move(entry, EntryState.ARCHIVED)
        self._tally.counts["overruled"] += len(overruled)
        return overruled

    def merge(self, agent: Agent, day: date, lines: Sequence[NoteLine]) -> None:
        """`lines` are most important first."""
        done = [line.text for line in lines if line.kind is ItemKind.done and line.trusted and not line.topic]
        self._finish_follow_ups(day, done)
        untrusted = [line for line in lines if line.topic and not line.trusted]
        self._tally.counts["passed_over"] += len(untrusted[_MAX_PROPOSALS:])
        # Within a day the highest number comes first in the block, and is the last to leave it.
        wanted = [*(line for line in reversed(lines) if line.trusted), *untrusted[:_MAX_PROPOSALS]]
        known = self._entries_to_compare(day) if wanted else []
        for line in wanted:
            if not line.topic or self._repeats_a_rule(line.text, line.topic):
                continue
            if not (line.topic is Topic.FOLLOW_UP and any(finishes(work, line.text) for work in done)):
                draft = DistilledEntry(agent.host, agent.id, line.topic, line.text, day, line.source)
                known += filter(None, [self._merge_one(draft, known, trusted=line.trusted)])

    def _repeats_a_rule(self, text: str, topic: Topic) -> bool:
        """A task or a customer may well share a rule's subject."""
        loosely = topic not in (Topic.FOLLOW_UP, Topic.CUSTOMER)
        return any(rules.repeated_in(text, loosely=loosely) for rules in self._rules)

    def _finish_follow_ups(self, day: date, done: Sequence[str]) -> None:
        for entry in self._entries.of(self._sharers, EntryState.KEPT, until=day) if done else ():
            if entry.topic is Topic.FOLLOW_UP and any(finishes(work, entry.text) for work in done):
                self._entries.move(entry, EntryState.FINISHED, day)
                self._tally.counts["finished"] += 1

    def _entries_to_compare(self, day: date) -> list[DistilledEntry]:
        states = (EntryState.KEPT, EntryState.STRUCK, EntryState.HANDED_OVER)
        found = [entry for state in states for entry in self._entries.of(self._sharers, state)]
        found += self._entries.of(self._sharers, EntryState.ARCHIVED, day, day)
        for state in (EntryState.ARCHIVED, EntryState.FINISHED, EntryState.PROPOSED):
            found += self._entries.latest(self._sharers, state, _MAX_PAST_ENTRIES)
        return found

    def _merge_one(self, draft: DistilledEntry, known: list[DistilledEntry], *, trusted: bool) -> DistilledEntry | None:
        same = [*self._entries.with_text(self._sharers, draft.text), *(old for old in known if _is_same(draft, old))]
        # A task can come up again after it was finished.
        same = [old for old in same if not (old.finished_on and old.finished_on < draft.day)]
        if same and not (trusted and all(map(self._only_lacked_trust, same))):
            return None
        if is_team_order(draft.text, is_task=draft.topic is Topic.FOLLOW_UP):
            with suppress(UserError):
                self._propose(draft, validate_rule_text(draft.text), ProposalSource.NOTES, ())
            return None
        if not trusted:
            proposal = self._propose(draft, draft.text, ProposalSource.UNVERIFIED, (draft.agent,))
            if proposal is None:
                return None
            return self._entries.add(replace(draft, state=EntryState.PROPOSED, proposal=proposal.number))
        for proposal in self._proposals.waiting() if same else ():
            if any(proposal.number == old.proposal for old in same):
                self._proposals.dismissed(proposal)
        self._tally.counts["added"] += 1
        return self._entries.add(draft)

    def _only_lacked_trust(self, old: DistilledEntry) -> bool:
        return old.state is EntryState.PROPOSED and not (old.proposal and self._proposals.was_dismissed(old.proposal))

    def _propose(
        self, draft: DistilledEntry, text: str, source: ProposalSource, scope: tuple[str, ...]
    ) -> Proposal | None:
        proposal = self._proposals.add(Proposal(text, source, f"{draft.agent}/{draft.source}", scope, private=True))
        if proposal:
            self._tally.proposals.append(proposal)
            self._tally.counts["proposed"] += 1
        return proposal


def _is_same(new: DistilledEntry, old: DistilledEntry) -> bool:
    return repeats(new.text, old.text) or (old.state is EntryState.STRUCK and repeats_struck(new.text, old.text))
