"""The entries that no longer fit or that a rule replaced. A file holds one month, so a night rewrites little."""

from collections.abc import Iterable
from datetime import date, timedelta
from urllib.parse import quote

from sqlalchemy import Connection

from relay.agents.team import Agent
from relay.base.options import Options
from relay.files.own_files import write_atomically
from relay.sync.distilled.block import entry_line
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries


def write_months_of(moved: Iterable[DistilledEntry], db: Connection, options: Options) -> None:
    """Called in the transaction that moves them, so that with a full disk they stay where they were."""
    for host, agent_id, first in {(entry.host, entry.agent, entry.day.replace(day=1)) for entry in moved}:
        path = options.home / "distilled" / quote(agent_id, safe="") / f"{first:%Y-%m}.md"
        entries = DistilledEntries(db).of(
            [Agent(host, agent_id, path.parent)], EntryState.ARCHIVED, first, _last_day(first)
        )
        write_atomically(path, "\n".join([f"# {agent_id}, {first:%Y-%m}", "", *map(entry_line, entries), ""]).encode())


def _last_day(first: date) -> date:
    return (first + timedelta(31)).replace(day=1) - timedelta(1)
