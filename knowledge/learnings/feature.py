"""`.learnings` as the bus sees it: a chore, and a line in the status for each file in trouble."""

from sqlalchemy import Connection

from knowledge.learnings.sync import Learnings
from relay.base.text import blamed
from relay.bus.feature import Feature
from relay.bus.status import Finding
from relay.context import Relay


def learnings_feature(relay: Relay) -> Feature:
    learnings = Learnings(relay)

    def finding(_: Connection) -> Finding:
        data = {agent_id: cause[relay.options.language] for agent_id, cause in learnings.problems.items()}
        return Finding("learnings", data, [blamed([agent_id], cause) for agent_id, cause in learnings.problems.items()])

    return Feature(follow_ups=[learnings.run], findings=[finding])
