"""Merges candidates into the distilled entries, and archives the entries whose time is over."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from relay.agents.team import Agent
from relay.rules.matcher import RuleMatcher
from relay.rules.proposals import Proposals
from relay.rules.rule import fingerprint
from relay.sync.distilled.entry import DistilledEntry, EntryState, Topic
from relay.sync.distilled.store import DistilledEntries
from upkeep.distill.candidate import DistillCandidate
from upkeep.distill.matching import is_said_in, repeats, repeats_struck

# Further back only the very same words are a repeat, so that a night's work does not grow with the years.
_MAX_PAST_ENTRIES = 40
_FOLLOW_UP_LIFETIME = timedelta(days=7)


class EntryMerger:
    """Changes one workspace's entries inside one transaction. `now` is local, and `memory` is the agent's own text."""

    def __init__(
        self,
        db: Connection,
        now: datetime,
        sharers: Sequence[Agent],
        rules: Sequence[RuleMatcher],
        memory: Sequence[str],
    ) -> None:
        self._entries = DistilledEntries(db)
        self._proposals = Proposals(db, now)
        self._today = now.date()
        self._sharers = sharers
        self._rules = rules
        self._memory = memory
        self.counts = Counter[str]()
        self.archived = list[DistilledEntry]()

    def archive(self, entries: Iterable[DistilledEntry], reason: str) -> None:
        for entry in entries:
            self._entries.move(entry, EntryState.ARCHIVED)
            self.archived.append(entry)
            self.counts[reason] += 1

    def archive_outdated(self) -> None:
        """Archives repeats of rules, old follow-ups and replaced entries. None is struck: a rule may be a mistake."""
        self.archive([one for one in self._kept() if self._repeats_a_rule(one.text, one.topic)], "overruled")
        oldest = self._today - _FOLLOW_UP_LIFETIME
        self.archive([one for one in self._kept() if one.topic is Topic.FOLLOW_UP and one.day < oldest], "archived")
        for entry in self._kept():
            if entry.proposal and (approved := self._proposals.get(entry.proposal)):
                outdated = self._kept_as(approved.details.replaces)
                self.archive([old for old in outdated if (old.day, old.number) < (entry.day, entry.number)], "replaced")

    def merge(self, agent: Agent, candidates: Sequence[DistillCandidate]) -> list[DistillCandidate]:
        """Adds the trusted ones that are new, and returns those that need the owner's yes. The best come first."""
        to_propose = []
        # Within a day the highest number comes first in the block, and is the last to leave it.
        for candidate in reversed(candidates):
            if not self.is_new(candidate):
                # The agent often writes the newer fact down itself, and ours would then contradict it.
                if candidate.trusted and self._is_in_memory(candidate.text):
                    outdated = (old for old in self._kept_as(candidate.replaces) if old.day <= candidate.day)
                    self.archive(outdated, "replaced")
            elif candidate.topic and candidate.trusted:
                self._add(candidate.entry_for(agent, candidate.topic), self._kept_as(candidate.replaces))
            else:
                to_propose.append(candidate)
        return to_propose[::-1]

    def is_new(self, candidate: DistillCandidate) -> bool:
        text, replaced = candidate.text, self._kept_as(candidate.replaces)
        if self._repeats_a_rule(text, candidate.topic) or any(old.day > candidate.day for old in replaced):
            return False
        if any(rules.repeated_in(line, loosely=False) for rules in self._rules for line in candidate.evidence):
            return False
        if any(_revives(candidate, struck) for struck in self._entries.of(self._sharers, EntryState.STRUCK)):
            return False
        is_for_others = not candidate.scope or not set(candidate.scope) <= {agent.id for agent in self._sharers}
        if not candidate.topic and is_for_others:  # What this agent knows may be news to them.
            return True
        # A fact that replaces another may be one that held before.
        same = [old for old in self._same_as(candidate) if not (replaced and _was_archived_before(old, candidate))]
        if not all(candidate.trusted and self._only_lacked_trust(old) for old in same):
            return False
        return not self._is_in_memory(text)

    def _is_in_memory(self, text: str) -> bool:
        return any(is_said_in(text, line) for line in self._memory)

    def _add(self, entry: DistilledEntry, replaced: Sequence[DistilledEntry]) -> None:
        proposed = self._entries.latest(self._sharers, EntryState.PROPOSED, _MAX_PAST_ENTRIES)
        settled = {old.proposal for old in proposed if repeats(entry.text, old.text)}
        for proposal in self._proposals.waiting() if settled else ():
            if proposal.number in settled:
                self._proposals.withdrawn(proposal)
        self.archive(replaced, "replaced")
        self._entries.add(entry)
        self.counts["added"] += 1

    def _kept(self) -> list[DistilledEntry]:
        return self._entries.of(self._sharers, EntryState.KEPT)

    def _kept_as(self, text: str) -> list[DistilledEntry]:
        return [entry for entry in self._kept() if entry.text == text] if text else []

    def _repeats_a_rule(self, text: str, topic: Topic | None) -> bool:
        """A task or a customer may well share a rule's subject."""
        loosely = topic not in (Topic.FOLLOW_UP, Topic.CUSTOMER)
        return any(rules.repeated_in(text, loosely=loosely) for rules in self._rules)

    def _same_as(self, candidate: DistillCandidate) -> list[DistilledEntry]:
        others = [*self._kept(), *self._entries.of(self._sharers, EntryState.HANDED_OVER)]
        others += self._entries.of(self._sharers, EntryState.ARCHIVED, candidate.day, candidate.day)
        for state in (EntryState.ARCHIVED, EntryState.PROPOSED):
            others += self._entries.latest(self._sharers, state, _MAX_PAST_ENTRIES)
        # "By air, not by sea" has the words of the entry that it replaces.
        alike = [old for old in others if old.text != candidate.replaces and repeats(candidate.text, old.text)]
        return [*self._entries.with_text(self._sharers, candidate.text), *alike]

    def _only_lacked_trust(self, old: DistilledEntry) -> bool:
        return old.state is EntryState.PROPOSED and not (old.proposal and self._proposals.was_dismissed(old.proposal))


def _was_archived_before(old: DistilledEntry, candidate: DistillCandidate) -> bool:
    return old.state is EntryState.ARCHIVED and old.day < candidate.day


def _revives(candidate: DistillCandidate, struck: DistilledEntry) -> bool:
    """Whether it would bring a struck entry back. A model can reword one, so the cited lines count too."""
    if candidate.evidence and candidate.source == struck.source:
        return True
    texts = (candidate.text, *candidate.evidence)
    return any(repeats_struck(text, struck.text) or fingerprint(text) == fingerprint(struck.text) for text in texts)
