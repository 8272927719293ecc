"""Decides which memories are ours, and which writes make a scope hold the shared rules."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from knowledge.memory_bank.client import Memory, Place, Write
from relay.base.privacy import Audience
from relay.base.redaction import holds_credential
from relay.detection.clause import sentences_in
from relay.nlp.similarity import terms
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts
from relay.rules.rule import Rule
from relay.store.tables.rules import rule_versions
from relay.sync.identity import load_identity

# Only the id tells whose a memory is: Google's consolidation may replace both its text and its metadata.
_MIRRORED_ID = re.compile(r"sayonce-(?P<identity>[0-9a-f]{6})-r[0-9]+-(?P<digest>[0-9a-f]{12})")


def identity_in(memory: Memory) -> str | None:
    """The database that wrote it, if sayonce did."""
    found = _MIRRORED_ID.fullmatch(memory.id)
    return found["identity"] if found else None


def rules_to_mirror(db: Connection, now: datetime) -> list[Rule]:
    """Every agent on the plugin reads the whole scope, so a rule for only some agents stays out."""
    private = PrivateTexts(db)
    return [
        rule
        for rule in RuleBook(db).active()
        if Audience.SHARED.may_see(rule)
        and not (rule.scope or (rule.expires_at and rule.expires_at <= now))
        and not (holds_credential(rule.text) or private.are_repeated_in(rule.text))
    ]


class Plan:
    """What one place should hold of ours."""

    def __init__(self, db: Connection, place: Place, rules: Iterable[Rule]) -> None:
        self._place = place
        self._identity = load_identity(db)
        self._wanted = {self._digest(rule.text, rule.expires_at): rule for rule in rules}
        versions = db.execute(select(rule_versions.c.text, rule_versions.c.expires_at).distinct())
        self._wordings = {self._digest(text, expires_at): text for text, expires_at in versions}

    def writes(self, memories: Sequence[Memory], tried: set[Write]) -> list[Write]:
        """Changes to existing memories come first: a rule that was withdrawn matters more than one that is late."""
        missing, writes, present = dict(self._wanted), [], {memory.id for memory in memories}
        for memory, digest in self._ours(memories):
            rule = missing.pop(digest, None)
            if rule and memory.fact.strip() == rule.text:
                continue
            rescue = self._rescue(memory.fact, self._wordings.get(digest, memory.fact))
            if rescue and rescue.memory_id not in present and rescue not in tried:
                writes.append(rescue)
            else:
                writes.append(Write("PATCH", memory.id, {"fact": rule.text}) if rule else Write("DELETE", memory.id))
        return writes + [self._creation(digest, rule) for digest, rule in missing.items()]

    def _ours(self, memories: Iterable[Memory]) -> Iterator[tuple[Memory, str]]:
        """An adopted database may still be in use elsewhere, so of its memories only those of our rules are ours."""
        for memory in sorted(memories, key=lambda one: one.id):
            identity, digest = identity_in(memory), memory.id.rpartition("-")[2]
            is_adopted = identity in self._identity.known and digest in self._wordings
            if (identity == self._identity.own or is_adopted) and memory.scope == self._place.scope:
                yield memory, digest

    def _rescue(self, fact: str, wording: str) -> Write | None:
        """Gives the sentences that were merged into our memory one of their own, which is not ours.

        If no sentence has a word of the rule, it may all be the rule in other words, and a copy would outlive it.
        """
        sentences = [one for one in sentences_in(fact) if terms(one)]
        theirs = [one for one in sentences if one not in wording and terms(one).isdisjoint(terms(wording))]
        if not 0 < len(theirs) < len(sentences):
            return None
        text = " ".join(theirs)
        return Write("POST", f"kept-{self._digest(text, None)}", {"fact": text, "scope": self._place.scope})

    def _creation(self, digest: str, rule: Rule) -> Write:
        # With its end date, Google ends it on time even while we are stopped.
        ends = {"expireTime": f"{rule.expires_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"} if rule.expires_at else {}
        memory_id = f"sayonce-{self._identity.own}-r{rule.number}-{digest}"
        return Write("POST", memory_id, {"fact": rule.text, "scope": self._place.scope, **ends})

    def _digest(self, text: str, expires_at: datetime | None) -> str:
        """It covers the scope, because an id is unique in the whole bank and a memory cannot change its scope."""
        content = json.dumps([self._place.scope, text, expires_at and int(expires_at.timestamp())], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:12]
