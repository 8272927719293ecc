"""Takes all that is ours out of this host's workspaces."""

from collections import defaultdict

from relay.hosts.roll import forget_host
from relay.learnings.keeper import Learnings
from relay.parts import Relay
from relay.text import Text, blamed
from relay.workspace.deliveries import State, load_deliveries, outdate_deliveries
from relay.workspace.distilled.entry import Fate
from relay.workspace.distilled.store import Entries
from relay.workspace.plan import MEMORY_FILE
from upkeep.distill.archive import write_months_of


def leave_workspaces(relay: Relay) -> list[Text]:
    """Returns why any file still holds something. `relay` must have learnings switched off."""
    host, causes = relay.options.host, defaultdict[Text, dict[str, None]](dict)
    relay.sync.withdraw()
    learnings = Learnings(relay)
    learnings.run()
    for agent_id, cause in learnings.problems.items():
        causes[cause][agent_id] = None
    with relay.database.write() as db:
        read_back, entries = load_deliveries(db), Entries(db)
        for (where, agent_id, _), delivery in read_back.items():
            if where == host and delivery.remark and any(agent.id == agent_id for agent in relay.team.agents):
                causes[delivery.remark][agent_id] = None
        # They are the agent's text now, and a later `serve` must not add them a second time.
        for agent in relay.team.agents:
            if read_back[host, agent.id, MEMORY_FILE].state is State.DELIVERED:
                handed_over = entries.of([agent], Fate.KEPT)
                for entry in handed_over:
                    entries.move(entry, Fate.ARCHIVED)
                write_months_of(handed_over, db, relay.options)
        outdate_deliveries(db, host)
        if relay.database.shared and not causes:
            forget_host(db, host)
    return [blamed(agent_ids, cause) for cause, agent_ids in causes.items()]
