"""One run of one job: what it is given, how it goes through the agents, and what it reports."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import date
from typing import Generic, TypeVar

from relay.agents.team import Agent
from relay.base.errors import UNEXPECTED, UserError
from relay.base.model import Model
from relay.base.text import Text
from relay.context import Context
from upkeep.options import UpkeepOptions

_AGENTS_AT_ONCE = 8

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Deadline:
    """A thread cannot be stopped from outside, so work asks before each slow step and before it writes."""

    seconds: float
    started: float = field(default_factory=time.monotonic)

    @property
    def left(self) -> float:
        return max(0.0, self.started + self.seconds - time.monotonic())

    @property
    def missed(self) -> Text:
        return Text(
            f"not finished in {self.seconds:g} s; raise `upkeep.time_limit`",
            f"{self.seconds:g} 秒内没有完成；可调高 `upkeep.time_limit`",
        )

    def check(self) -> None:
        if not self.left:
            raise UserError(self.missed)


@dataclass
class JobContext:
    context: Context
    options: UpkeepOptions
    model: Model
    days: tuple[date, ...]
    """Oldest first."""
    dry_run: bool = False
    """Say what would be done, and change nothing anywhere."""
    progress: Callable[[Text], None] = lambda _: None
    failures: list[tuple[str, Text]] = field(default_factory=list)
    """An agent's id, or "" for the job as a whole, and a clause that names the cause."""
    findings: list[Text] = field(default_factory=list)
    """For the owner's next briefing."""

    def fail(self, agent_id: str, cause: Text) -> None:
        self.failures.append((agent_id, cause))
        self.progress(Text.verbatim(f"✗ {agent_id}: " if agent_id else "✗ ").then(cause))

    def each_agent(self, work: Callable[[Agent, Deadline], T]) -> dict[Agent, T]:
        """Side by side, each within the time limit. An agent that fails is recorded, and left out of the result."""
        team, results = self.context.team.refresh(), dict[Agent, T]()
        for first in range(0, len(team), _AGENTS_AT_ONCE):
            batch = team[first : first + _AGENTS_AT_ONCE]
            for turn in [_AgentThread(agent, work, Deadline(self.options.settings.time_limit)) for agent in batch]:
                try:
                    results[turn.agent] = turn.result()
                except Exception as error:
                    self.fail(turn.agent.id, failure_text(error))
        return results


class _AgentThread(Generic[T]):
    """On a daemon thread, so that one that hangs cannot keep the process from ending."""

    def __init__(self, agent: Agent, work: Callable[[Agent, Deadline], T], deadline: Deadline) -> None:
        self.agent = agent
        self._deadline = deadline
        self._outcome: Future[T] = Future()
        threading.Thread(target=self._run, args=(work,), name=f"upkeep-{agent.id}", daemon=True).start()

    def _run(self, work: Callable[[Agent, Deadline], T]) -> None:
        try:
            self._outcome.set_result(work(self.agent, self._deadline))
        except Exception as error:
            self._outcome.set_exception(error)

    def result(self) -> T:
        if not wait([self._outcome], self._deadline.left).done:
            raise UserError(self._deadline.missed)
        return self._outcome.result()


def failure_text(error: Exception) -> Text:
    if isinstance(error, UserError):
        return error.text
    if isinstance(error, OSError):
        return Text(f"{error}; check the path and the disk", f"{error}；请检查路径和磁盘")
    log.error("An upkeep job failed", exc_info=error)
    return UNEXPECTED
