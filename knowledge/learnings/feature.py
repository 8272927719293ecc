"""`.learnings` as the bus sees it: a chore, and a line in the status for each file in trouble."""

from sqlalchemy import Connection

from knowledge.learnings.sync import LearningsSync
from relay.base.text import format_cause
from relay.bus.events import RulesSynced, Subscription
from relay.bus.feature import Feature
from relay.bus.status import Finding
from relay.context import Context


def learnings_feature(context: Context) -> Feature:
    learnings = LearningsSync(context)

    def finding(_: Connection) -> Finding:
        data = {agent_id: cause[context.options.language] for agent_id, cause in learnings.problems.items()}
        return Finding(
            "learnings", data, [format_cause([agent_id], cause) for agent_id, cause in learnings.problems.items()]
        )

    return Feature(subscriptions=[Subscription(RulesSynced, lambda _: learnings.run())], findings=[finding])
