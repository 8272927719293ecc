"""Takes all that is ours out of this host's workspaces."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from knowledge.learnings.sync import Learnings
from relay.agents.team import Agent
from relay.base.errors import Problem
from relay.base.locks import locked
from relay.base.text import Text, blamed
from relay.context import Relay
from relay.files.document import Document
from relay.files.safe_write import read_file, refuse_linked_folder, remove_if_empty
from relay.store.hosts import forget_host
from relay.sync.deliveries import load_deliveries, outdate_deliveries
from relay.sync.distilled.block import entry_line
from relay.sync.distilled.entry import Fate
from relay.sync.distilled.store import Entries
from relay.sync.plan import MEMORY_FILE, MORE_RULES, OVERFLOW_FILES, READERS


def leave_workspaces(relay: Relay) -> list[Text]:
    """Returns why any file still holds something. `relay` must have learnings switched off."""
    host, causes = relay.options.host, defaultdict[Text, dict[str, None]](dict)
    with relay.database.read() as db:
        created = {place for place, one in load_deliveries(db).items() if one.created}
    relay.sync.withdraw()
    for agent in relay.team.agents:
        _remove_emptied(relay, agent, [file for file in READERS if (agent.host, agent.id, file) in created])
    learnings = Learnings(relay)
    learnings.run()
    for agent_id, cause in learnings.problems.items():
        causes[cause][agent_id] = None
    with relay.database.write() as db:
        for (where, agent_id, _), delivery in load_deliveries(db).items():
            if where == host and delivery.remark and any(agent.id == agent_id for agent in relay.team.agents):
                causes[delivery.remark][agent_id] = None
        _note_handed_over(Entries(db), relay.team.agents)
        outdate_deliveries(db, host)
        if relay.database.shared and not causes:
            forget_host(db, host)
    return [blamed(agent_ids, cause) for cause, agent_ids in causes.items()]


def former_agents(relay: Relay) -> list[str]:
    """Those that left the roster with rules in their files. We no longer know where those are."""
    with relay.database.read() as db:
        holders = {
            place[1] for place, one in load_deliveries(db).items() if place[0] == relay.options.host and one.numbers
        }
    return sorted(holders - {agent.id for agent in relay.team.agents})


def _remove_emptied(relay: Relay, agent: Agent, created: Sequence[str]) -> None:
    """The files and the folder of ours that a killed run had emptied and not yet removed."""
    # OpenClaw refuses to run an agent whose files have all vanished, so there an empty one stays.
    keeps_empty = agent.in_openclaw and relay.openclaw.tracks_provenance()
    folder = (agent.workspace / MORE_RULES).parent
    with suppress(Problem, OSError), locked(agent.workspace):
        for file in () if keeps_empty else created:
            with suppress(FileNotFoundError):
                remove_if_empty(agent.workspace / file, with_folder=False)
        refuse_linked_folder(folder)
        for file in OVERFLOW_FILES:
            with suppress(FileNotFoundError):
                remove_if_empty(agent.workspace / file, with_folder=False)
        folder.rmdir()


def _note_handed_over(entries: Entries, agents: Sequence[Agent]) -> None:
    for agent in agents:
        with suppress(Problem, OSError):
            theirs = Document.parse(read_file(agent.workspace / MEMORY_FILE).content or b"").theirs
            for entry in entries.of([agent], Fate.KEPT):
                if entry_line(entry).encode() in theirs:
                    entries.move(entry, Fate.HANDED_OVER)
