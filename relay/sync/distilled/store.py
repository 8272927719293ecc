"""Stores the distilled entries. None is deleted, so that none can come back as new."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import date

from sqlalchemy import ColumnElement, Connection, func, select

from relay.agents.team import Agent
from relay.rules.rule import fingerprint
from relay.store.tables.workspaces import distilled
from relay.sync.distilled.block import entries_within
from relay.sync.distilled.entry import DistilledEntry, EntryState, Topic

DISTILLED_BUDGET = "distilled"
"""Its key in `Options.budgets`."""

# With the rules' half, still inside the part of an overlong MEMORY.md that OpenClaw keeps.
_SHARE_OF_PROMPT_LIMIT = 0.25

_REVISION = select(func.coalesce(func.max(distilled.c.revision), 0))
_LAST_NUMBER = select(func.coalesce(func.max(distilled.c.number), 0))
_COLUMNS = [distilled.c[field.name] for field in fields(DistilledEntry)]
_NEWEST_FIRST = select(*_COLUMNS).order_by(distilled.c.day.desc(), distilled.c.number.desc())


class DistilledEntries:
    """Reads and changes the entries. `agents` are always those that share one workspace, and so one MEMORY.md."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def revision(self) -> int:
        """Grows with every change to any entry."""
        return int(self._db.execute(_REVISION).scalar_one())

    def get(self, number: int) -> DistilledEntry | None:
        return next(iter(self._where(distilled.c.number == number)), None)

    def for_proposal(self, proposal_number: int) -> DistilledEntry | None:
        return next(iter(self._where(distilled.c.proposal == proposal_number)), None)

    def of(
        self, agents: Sequence[Agent], state: EntryState, since: date = date.min, until: date = date.max
    ) -> list[DistilledEntry]:
        """Newest first."""
        return self._where(_owned_by(agents), distilled.c.state == state, distilled.c.day.between(since, until))

    def on_day(self, host: str, written_day: str) -> list[DistilledEntry]:
        try:
            day = date.fromisoformat(written_day)
        except ValueError:
            return []
        return self._where(distilled.c.host == host, distilled.c.day == day)

    def latest(self, agents: Sequence[Agent], state: EntryState, limit: int) -> list[DistilledEntry]:
        return self._where(_owned_by(agents), distilled.c.state == state, limit=limit)

    def with_text(self, agents: Sequence[Agent], text: str) -> list[DistilledEntry]:
        # Not narrowed in SQL, which would tempt it to go through all that the agent has ever had.
        places = {(agent.host, agent.id) for agent in agents}
        found = self._where(distilled.c.fingerprint == fingerprint(text))
        return [entry for entry in found if (entry.host, entry.agent) in places]

    def shown(self, agents: Sequence[Agent], budgets: Mapping[str, int]) -> list[DistilledEntry]:
        """What the block holds."""
        budget, limit = budgets.get(DISTILLED_BUDGET, 0), agents[0].prompt_limit
        room = min(budget, int(limit * _SHARE_OF_PROMPT_LIMIT)) if limit else budget
        return entries_within(self.of(agents, EntryState.KEPT), room)

    def add(self, entry: DistilledEntry) -> DistilledEntry:
        entry = replace(entry, number=self._db.execute(_LAST_NUMBER).scalar_one() + 1)
        row = {**vars(entry), "fingerprint": fingerprint(entry.text), "revision": self.revision() + 1}
        self._db.execute(distilled.insert(), row)
        return entry

    def move(self, entry: DistilledEntry, state: EntryState, finished_on: date | None = None) -> None:
        values = {"state": state, "finished_on": finished_on, "revision": self.revision() + 1}
        self._db.execute(distilled.update().where(distilled.c.number == entry.number), values)

    def _where(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[DistilledEntry]:
        rows = self._db.execute(_NEWEST_FIRST.where(*conditions).limit(limit))
        return [
            DistilledEntry(host, agent, Topic(topic), text, day, source, EntryState(state), *rest)
            for host, agent, topic, text, day, source, state, *rest in rows
        ]


def _owned_by(agents: Sequence[Agent]) -> ColumnElement[bool]:
    return (distilled.c.host == agents[0].host) & distilled.c.agent.in_([agent.id for agent in agents])
