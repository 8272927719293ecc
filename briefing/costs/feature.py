"""What this package adds to the bus."""

from functools import partial

from briefing.costs.command import COST, compose_cost
from briefing.costs.hosts import answer_other_hosts
from relay.bus.feature import Feature
from relay.context import Context


def cost_feature(context: Context) -> Feature:
    return Feature(
        commands=[COST],
        composers={"cost": partial(compose_cost, context)},
        # On a thread of its own, as OpenClaw may take half a minute to count.
        model_tasks=[partial(answer_other_hosts, context)] if context.database.shared else [],
    )
