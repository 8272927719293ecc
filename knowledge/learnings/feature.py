"""Registers `.learnings` with the bus: a sync after the rules sync, and a status line for each file with a problem."""

from sqlalchemy import Connection

from knowledge.learnings.sync import LearningsSync
from relay.base import format_cause
from relay.bus.events import RulesSynced, Subscription
from relay.bus.feature import Feature
from relay.bus.status import Finding
from relay.context import Context


def learnings_feature(context: Context) -> Feature:
    learnings = LearningsSync(context)

    def finding(_: Connection) -> Finding:
        problems = learnings.problems.items()
        data = {agent_id: cause[context.options.language] for agent_id, cause in problems}
        return Finding("learnings", data, [format_cause([agent_id], cause) for agent_id, cause in problems])

    return Feature(subscriptions=[Subscription(RulesSynced, lambda _: learnings.run())], findings=[finding])
