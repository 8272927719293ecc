"""`.learnings` as the bus sees it: a chore, and a line in the status for each file in trouble."""

from sqlalchemy import Connection

from relay.bus import Feature
from relay.learnings.keeper import Learnings
from relay.parts import Relay
from relay.status import Finding
from relay.text import blamed


def learnings_feature(relay: Relay) -> Feature:
    learnings = Learnings(relay)

    def finding(_: Connection) -> Finding:
        data = {agent_id: cause[relay.options.language] for agent_id, cause in learnings.problems.items()}
        return Finding("learnings", data, [blamed([agent_id], cause) for agent_id, cause in learnings.problems.items()])

    return Feature(follow_ups=[learnings.run], findings=[finding])
