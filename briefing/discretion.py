"""Agents write down what they were told, so whatever repeats a private rule or proposal is private too."""

from datetime import datetime

from sqlalchemy import Connection, select

from relay.phrasing.likeness import terms
from relay.rules.proposals import Proposals
from relay.rules.rule import fingerprint
from relay.store.tables.rules import rule_versions, rules

_SHARE_OF_A_SECRET = 0.75
# Every wording that a rule has had, forgotten or not: the notes still hold them.
_PRIVATE_WORDINGS = (
    select(rule_versions.c.text).join(rules, rules.c.number == rule_versions.c.number).where(rules.c.private).distinct()
)


class PrivateMatters:
    def __init__(self, db: Connection, now: datetime) -> None:
        proposed = (proposal.text for proposal in Proposals(db, now).waiting() if proposal.private)
        self._secrets = [(fingerprint(text), terms(text)) for text in {*db.scalars(_PRIVATE_WORDINGS), *proposed}]

    def told_in(self, text: str) -> bool:
        if not self._secrets:
            return False
        mark, words = fingerprint(text), terms(text)
        return any(
            wording in mark or (len(subject) > 1 and len(subject & words) >= _SHARE_OF_A_SECRET * len(subject))
            for wording, subject in self._secrets
        )
