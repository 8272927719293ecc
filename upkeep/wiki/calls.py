"""One run's calls to models: whose notes each model may read, and how many calls are left."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

from pydantic import BaseModel

from knowledge.recall.access import unshared_agents
from relay.agents.team import Agent
from relay.base.model import LONG_BATCH_BYTES, Model, in_batches
from relay.context import Context
from relay.sync.watched import workspaces_of

_USUAL_TEAM = 7

T = TypeVar("T")
Answer = TypeVar("Answer", bound=BaseModel)


def authors_of(context: Context) -> dict[Agent, list[Agent]]:
    """For each workspace that is shared with the team: the agent that its notes go by, and all that write there."""
    workspaces, unshared = workspaces_of(context.team.refresh()).values(), unshared_agents(context)
    return {sharers[0]: list(sharers) for sharers in workspaces if sharers[0].id not in unshared}


class ModelCalls:
    """Puts agents that share a model into groups. Only one group's notes may go into a call."""

    def __init__(self, model: Model, authors: Mapping[Agent, Sequence[Agent]], allowance: int) -> None:
        """The allowance is for up to seven agents, and grows with a larger team."""
        self._model = model
        self._writers = {agent.id: [one.id for one in sharers] for agent, sharers in authors.items()}
        self.left = max(allowance, allowance * len(authors) // _USUAL_TEAM)
        groups = list[tuple[str, ...]]()
        for agent in (agent for agent in self._writers if self._model_for([agent])):
            joined = next((group for group in groups if self._model_for([*group, agent])), ())
            groups = [*(group for group in groups if group != joined), (*joined, agent)]
        self._groups = {agent: group for group in groups for agent in group}

    def group_of(self, agent: str) -> tuple[str, ...]:
        """The agents whose notes go to the same model as this one's. Empty if no model may read them."""
        return self._groups.get(agent, ())

    def batches(
        self, items: Iterable[T], agent: Callable[[T], str], payload: Callable[[T], object], max_items: int | None
    ) -> Iterator[list[T]]:
        """Batches for as long as calls are left. Groups take turns, starting with that of the first item."""
        by_group = defaultdict[tuple[str, ...], list[T]](list)
        for item in items:
            by_group[self.group_of(agent(item))].append(item)
        queues = (in_batches(its, payload, max_items, LONG_BATCH_BYTES) for group, its in by_group.items() if group)
        return (batch for turn in zip_longest(*queues) for batch in turn if batch and self.left > 0)

    def ask(
        self, agents: Iterable[str], task: str, data: object, answer_type: type[Answer], *, use_cache: bool = True
    ) -> Answer | None:
        self.left -= 1
        return self._model_for(sorted(set(agents))).ask(task, data, answer_type, use_cache=use_cache)

    def _model_for(self, agents: Iterable[str]) -> Model:
        return self._model.for_agents(writer for agent in agents for writer in self._writers[agent])
