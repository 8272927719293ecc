"""Removes everything that sayonce wrote from this host's workspaces."""

from collections.abc import Sequence
from contextlib import suppress

from knowledge.learnings.sync import LearningsSync
from relay.agents.openclaw.runtime import LOADED_FILES
from relay.agents.runtime import MEMORY_FILE, MORE_RULES, OVERFLOW_FILES
from relay.agents.team import Agent
from relay.base import Text, UserError, format_causes, locked
from relay.context import Context
from relay.files.document import Document
from relay.files.safe_write import read_file, refuse_linked_folder, remove_if_empty
from relay.store.hosts import forget_host
from relay.sync.deliveries import load_deliveries, outdate_deliveries
from relay.sync.distilled.block import entry_line
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries


def clean_workspaces(context: Context) -> list[Text]:
    """Returns why any file still holds something. `context` must have learnings switched off."""
    host = context.options.host
    with context.database.read() as db:
        created = {place for place, one in load_deliveries(db).items() if one.created}
    context.sync.withdraw()
    for agent in context.team.agents:
        _remove_emptied(context, agent, [file for file in LOADED_FILES if (agent.host, agent.id, file) in created])
    learnings = LearningsSync(context)
    learnings.run()
    causes = [(cause, agent_id) for agent_id, cause in learnings.problems.items()]
    with context.database.write() as db:
        for (where, agent_id, _), delivery in load_deliveries(db).items():
            if where == host and delivery.remark and any(agent.id == agent_id for agent in context.team.agents):
                causes.append((delivery.remark, agent_id))
        _mark_handed_over(DistilledEntries(db), context.team.agents)
        outdate_deliveries(db, host)
        if context.database.shared and not causes:
            forget_host(db, host)
    return format_causes(causes)


def former_agents(context: Context) -> list[str]:
    """The agents that left the roster with rules in their files. We no longer know where those files are."""
    with context.database.read() as db:
        deliveries = load_deliveries(db).items()
    holders = {agent_id for (host, agent_id, _), one in deliveries if host == context.options.host and one.numbers}
    return sorted(holders - {agent.id for agent in context.team.agents})


def _remove_emptied(context: Context, agent: Agent, created: Sequence[str]) -> None:
    """Removes our files and folder that a killed run had emptied and not yet removed."""
    # OpenClaw refuses to run an agent whose files have all vanished, so there an empty one stays.
    keeps_empty = agent.in_openclaw and context.openclaw.tracks_provenance()
    folder = (agent.workspace / MORE_RULES).parent
    with suppress(UserError, OSError), locked(agent.workspace):
        for file in () if keeps_empty else created:
            with suppress(FileNotFoundError):
                remove_if_empty(agent.workspace / file, with_folder=False)
        refuse_linked_folder(folder)
        for file in OVERFLOW_FILES:
            with suppress(FileNotFoundError):
                remove_if_empty(agent.workspace / file, with_folder=False)
        folder.rmdir()


def _mark_handed_over(entries: DistilledEntries, agents: Sequence[Agent]) -> None:
    for agent in agents:
        with suppress(UserError, OSError):
            theirs = Document.parse(read_file(agent.workspace / MEMORY_FILE).content or b"").theirs
            for entry in entries.of([agent], EntryState.KEPT):
                if entry_line(entry).encode() in theirs:
                    entries.move(entry, EntryState.HANDED_OVER)
