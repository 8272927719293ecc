"""Archives the entries that no longer fit or that a rule replaced, a file per month so that a run rewrites little."""

from collections.abc import Iterable
from datetime import timedelta
from urllib.parse import quote

from sqlalchemy import Connection

from relay.agents.team import Agent
from relay.base.options import Options
from relay.files.own_files import write_atomically
from relay.sync.distilled.block import entry_line
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries


def write_archive(moved: Iterable[DistilledEntry], db: Connection, options: Options) -> None:
    """Call it in the transaction that moves the entries, so that with a full disk they stay where they were."""
    for host, agent_id, first in {(entry.host, entry.agent, entry.day.replace(day=1)) for entry in moved}:
        path = options.home / "distilled" / quote(agent_id, safe="") / f"{first:%Y-%m}.md"
        last = (first + timedelta(31)).replace(day=1) - timedelta(1)
        entries = DistilledEntries(db).of([Agent(host, agent_id, path.parent)], EntryState.ARCHIVED, first, last)
        write_atomically(path, "\n".join([f"# {agent_id}, {first:%Y-%m}", "", *map(entry_line, entries), ""]).encode())
