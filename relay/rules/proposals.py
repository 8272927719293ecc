"""Proposed rules that wait for an owner's approval. Nothing here reaches an agent."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, exists, func, or_, select

from relay.rules.book import RuleBook
from relay.rules.rule import fingerprint
from relay.store.tables.rules import proposals, rules

_LIFETIME = timedelta(days=7)

# The same words for another agent are another matter.
_GIVEN_SINCE = exists().where(
    rules.c.fingerprint == proposals.c.fingerprint,
    rules.c.last_change > proposals.c.revision,
    or_(rules.c.scope == "", proposals.c.scope == "", rules.c.scope.contains("," + proposals.c.scope + ",")),
)


class ProposalSource(StrEnum):
    HEARD = "heard"
    BLOCK = "block"
    LEARNINGS = "learnings"
    NOTES = "notes"
    UNVERIFIED = "unverified"
    """It would become an entry in one agent's memory, and not a rule."""


@dataclass(frozen=True)
class Proposal:
    text: str
    source: ProposalSource
    where: str
    """The chat and message it was heard in, or the agent and file it was found in."""
    scope: tuple[str, ...] = ()
    private: bool = False
    """Who may see it while it waits."""
    number: int = 0

    @property
    def id(self) -> str:
        return f"P{self.number}"

    @property
    def once_approved(self) -> "Proposal":
        """What an agent wrote down may come from a private chat, but is proposed for the whole team."""
        return replace(self, private=False) if self.source in (ProposalSource.LEARNINGS, ProposalSource.NOTES) else self


class Proposals:
    """The stored proposals and their answers."""

    def __init__(self, db: Connection, now: datetime) -> None:
        self._db = db
        self._now = now
        self._is_waiting = proposals.c.answer.is_(None) & (proposals.c.made_at > now - _LIFETIME) & ~_GIVEN_SINCE

    def add(self, proposal: Proposal) -> Proposal | None:
        """The numbered proposal, or None if it would repeat one.

        An owner may say a thing again. What is found in files is offered once ever, and not if it has been a rule.
        """
        text_key, book = fingerprint(proposal.text), RuleBook(self._db)
        same = select(proposals.c.number).where(
            proposals.c.fingerprint == text_key, proposals.c.source != ProposalSource.UNVERIFIED
        )
        if proposal.source is ProposalSource.HEARD:
            same = same.where(self._is_waiting, proposals.c.scope == ",".join(proposal.scope))
        elif book.ever_had(proposal.text):
            return None
        # Entries are de-duplicated where they are stored.
        if proposal.source is not ProposalSource.UNVERIFIED and self._db.execute(same.limit(1)).first():
            return None
        number = self._db.execute(select(func.coalesce(func.max(proposals.c.number), 0) + 1)).scalar_one()
        row = {**vars(proposal), "number": number, "scope": ",".join(proposal.scope), "fingerprint": text_key}
        self._db.execute(proposals.insert(), {**row, "made_at": self._now, "revision": book.history.revision()})
        return replace(proposal, number=number)

    def waiting(self) -> list[Proposal]:
        rows = self._db.execute(select(proposals).where(self._is_waiting).order_by(proposals.c.number))
        return [_proposal_from(row) for row in rows]

    def behind(self, number: int) -> Proposal | None:
        """The proposal that a rule came from, given the rule's number."""
        row = self._db.execute(select(proposals).where(proposals.c.became == number)).first()
        return _proposal_from(row) if row else None

    def was_dismissed(self, number: int) -> bool:
        return bool(self._db.execute(select(proposals.c.answer).filter_by(number=number)).scalar() == "no")

    def reword(self, proposal: Proposal, text: str) -> None:
        self._set(proposal.number, text=text, fingerprint=fingerprint(text))

    def saved(self, number: int, rule_number: int | None = None) -> None:
        self._set(number, answer="yes", became=rule_number)

    def dismissed(self, proposal: Proposal) -> None:
        self._set(proposal.number, answer="no")

    def _set(self, number: int, **values: object) -> None:
        self._db.execute(proposals.update().filter_by(number=number, answer=None), values)


def _proposal_from(row: Row[Any]) -> Proposal:
    scope = tuple(filter(None, row.scope.split(",")))
    return Proposal(row.text, ProposalSource(row.source), row.where, scope, row.private, row.number)
