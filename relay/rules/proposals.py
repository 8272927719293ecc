"""Proposed rules that wait for an owner's approval. Nothing here reaches an agent."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict
from sqlalchemy import Connection, Row, Select, exists, func, or_, select

from relay.rules.book import RuleBook
from relay.rules.rule import fingerprint
from relay.store.tables.rules import proposals, rules

_LIFETIME = timedelta(days=7)
_MAX_DECLINED = 1_000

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
    MCP = "mcp"
    UNVERIFIED = "unverified"
    """It would become an entry in one agent's memory, and not a rule."""


class ProposalDetails(BaseModel):
    """What a proposal that was heard in a chat knows besides its words. The field names are stored."""

    model_config = ConfigDict(frozen=True)

    said_to: str = ""
    """The agent whose conversation it comes from."""
    quote: str = ""
    """The words that it comes from, if they are not its own."""
    shared_once_approved: bool = False
    """It is private only because it was said in a private chat."""
    suggested_by: str = ""
    """The name of the colleague who said it, or of the MCP client."""
    ends_at: AwareDatetime | None = None
    replaces: str = ""
    """The text of a rule that it takes the place of. A number could name another rule after a restore."""
    setting: str = ""
    """An OpenClaw setting that does the same job."""
    unasked: bool = False
    """It was left for the briefing, so the owner may not know of it."""


@dataclass(frozen=True)
class Proposal:
    text: str
    source: ProposalSource
    where: str
    """The chat and message it was heard in, the agent and file it was found in, or its MCP client."""
    scope: tuple[str, ...] = ()
    private: bool = False
    """Who may see it while it waits."""
    number: int = 0
    details: ProposalDetails = field(default_factory=ProposalDetails)

    @property
    def id(self) -> str:
        return f"P{self.number}"

    @property
    def once_approved(self) -> "Proposal":
        """What an agent wrote down may come from a private chat, but is proposed for the whole team."""
        is_shared = self.details.shared_once_approved or self.source in (ProposalSource.LEARNINGS, ProposalSource.NOTES)
        return replace(self, private=False) if is_shared else self


class Proposals:
    """The stored proposals and their answers."""

    def __init__(self, db: Connection, now: datetime) -> None:
        self._db = db
        self._now = now
        self._is_waiting = proposals.c.answer.is_(None) & (proposals.c.made_at > now - _LIFETIME) & ~_GIVEN_SINCE

    def add(self, proposal: Proposal) -> Proposal | None:
        """The numbered proposal, or None if it would repeat one.

        An owner may say a thing again. Anything else is offered once ever, and not if it has been a rule.
        """
        text_key, book = fingerprint(proposal.text), RuleBook(self._db)
        same = select(proposals).where(
            proposals.c.fingerprint == text_key, proposals.c.source != ProposalSource.UNVERIFIED
        )
        if proposal.source is ProposalSource.HEARD:
            same = same.where(self._is_waiting, proposals.c.scope == ",".join(proposal.scope))
        elif book.ever_had(proposal.text):
            return None
        # Entries are de-duplicated where they are stored.
        if proposal.source is not ProposalSource.UNVERIFIED and self._unended(same):
            return None
        return self._insert(proposal)

    def add_repeat(self, proposal: Proposal) -> None:
        """Stores one that is never offered, so that `count_since` counts it like any other."""
        self._set(self._insert(proposal).number, answer="repeat")

    def waiting(self) -> list[Proposal]:
        return self._unended(select(proposals).where(self._is_waiting))

    def declined(self) -> list[Proposal]:
        """The latest that an owner said no to, oldest first."""
        latest = select(proposals).filter_by(answer="no").order_by(proposals.c.number.desc()).limit(_MAX_DECLINED)
        return [_proposal_from(row) for row in self._db.execute(latest)][::-1]

    def latest_from(self, chat: str, since: datetime) -> list[Proposal]:
        """The waiting proposals of this chat's last message that gave any, unless a rule has changed after it."""
        is_fresh = (proposals.c.made_at >= since) & (proposals.c.revision >= RuleBook(self._db).history.revision())
        here = select(proposals).where(
            self._is_waiting, is_fresh, proposals.c.where.startswith(f"{chat}#", autoescape=True)
        )
        found = self._unended(here)
        return [one for one in found if one.where == found[-1].where]

    def behind(self, number: int) -> Proposal | None:
        """The proposal that a rule came from, given the rule's number."""
        row = self._db.execute(select(proposals).where(proposals.c.became == number)).first()
        return _proposal_from(row) if row else None

    def get(self, number: int) -> Proposal | None:
        row = self._db.execute(select(proposals).filter_by(number=number)).first()
        return _proposal_from(row) if row else None

    def latest(self, limit: int) -> list[Proposal]:
        """Newest first, answered or not."""
        rows = self._db.execute(select(proposals).order_by(proposals.c.number.desc()).limit(limit))
        return [_proposal_from(row) for row in rows]

    def count_since(self, start: datetime, *sources: ProposalSource) -> int:
        """How many these sources have made from `start` until now."""
        made = proposals.c.made_at.between(start, self._now) & proposals.c.source.in_(sources)
        return self._db.execute(select(func.count()).where(made)).scalar_one()

    def was_dismissed(self, number: int) -> bool:
        return bool(self._db.execute(select(proposals.c.answer).filter_by(number=number)).scalar() == "no")

    def was_declined(self, text: str) -> bool:
        declined = select(proposals.c.number).filter_by(fingerprint=fingerprint(text), answer="no")
        return self._db.execute(declined.limit(1)).first() is not None

    def saved(self, number: int, rule_number: int | None = None) -> None:
        self._set(number, answer="yes", became=rule_number)

    def dismissed(self, proposal: Proposal) -> None:
        self._set(proposal.number, answer="no")

    def withdrawn(self, proposal: Proposal) -> None:
        """Its message no longer says it. Unlike one that was declined, it may be offered again."""
        self._set(proposal.number, answer="withdrawn")

    def _insert(self, proposal: Proposal) -> Proposal:
        number = self._db.execute(select(func.coalesce(func.max(proposals.c.number), 0) + 1)).scalar_one()
        row = {**vars(proposal), "number": number, "scope": ",".join(proposal.scope), "made_at": self._now}
        row |= {"fingerprint": fingerprint(proposal.text), "revision": RuleBook(self._db).history.revision()}
        row["details"] = proposal.details.model_dump(mode="json", exclude_defaults=True) or None
        self._db.execute(proposals.insert(), row)
        return replace(proposal, number=number)

    def _unended(self, query: Select[Any]) -> list[Proposal]:
        """Oldest first. One for a rule that would have ended by now has lapsed."""
        found = map(_proposal_from, self._db.execute(query.order_by(proposals.c.number)))
        return [one for one in found if not one.details.ends_at or one.details.ends_at > self._now]

    def _set(self, number: int, **values: object) -> None:
        self._db.execute(proposals.update().filter_by(number=number, answer=None), values)


def _proposal_from(row: Row[Any]) -> Proposal:
    scope = tuple(filter(None, row.scope.split(",")))
    details = ProposalDetails.model_validate(row.details or {})
    return Proposal(row.text, ProposalSource(row.source), row.where, scope, row.private, row.number, details)
