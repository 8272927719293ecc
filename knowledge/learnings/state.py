"""What we remember of each agent's `.learnings` between runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from relay.agents.team import Agent
from relay.store.database import put
from relay.store.tables.workspaces import learnings_read


@dataclass(frozen=True)
class LearningsState:
    digest: str = ""
    """The hash of the agent's own text when it was last searched for proposals. Empty before the first time."""
    settled: Sequence[str] = ()
    """Hashes of the entries and patterns that must not be proposed again."""
    made_file: bool = False
    made_folder: bool = False
    """A file or folder that we created is removed with our last entry."""


def load_state(db: Connection, agent: Agent) -> LearningsState:
    row = db.execute(select(learnings_read).filter_by(host=agent.host, agent=agent.id)).first()
    return LearningsState(row.digest, row.settled, row.made_file, row.made_folder) if row else LearningsState()


def store_state(db: Connection, agent: Agent, state: LearningsState) -> None:
    put(db, learnings_read, [{"host": agent.host, "agent": agent.id, **vars(state)}])
