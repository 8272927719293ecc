"""The context in which an upkeep job runs, and its time limits."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from time import monotonic
from typing import TypeVar

from knowledge.run_history import RunHistory, fetch_runs, run_history
from relay.agents.team import Agent
from relay.base import UNEXPECTED, Text, UserError
from relay.base.model import Model
from relay.context import Context
from upkeep.options import UpkeepOptions

_MAX_PARALLEL_AGENTS = 8

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Deadline:
    """A time limit. A thread cannot be stopped from outside, so work checks it before each slow step or write."""

    seconds: float
    started: float = field(default_factory=monotonic)

    @property
    def left(self) -> float:
        return max(0.0, self.started + self.seconds - monotonic())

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
    """One run of one job: its inputs, and the failures and findings that it collects."""

    context: Context
    options: UpkeepOptions
    model: Model
    """Give it an agent's conversations or notes only through `for_agents`."""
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

    def each_agent(self, work: Callable[[Agent, Deadline], T], at_once: int = _MAX_PARALLEL_AGENTS) -> dict[Agent, T]:
        """Runs `work` for the agents in parallel, each within the time limit. One that fails is recorded instead."""
        team, results = self.context.team.refresh(), dict[Agent, T]()
        for first in range(0, len(team), at_once):
            running = []
            for agent in team[first : first + at_once]:
                deadline = Deadline(self.options.settings.time_limit)
                running.append((agent, deadline, _start(work, agent, deadline)))
            for agent, deadline, future in running:
                try:
                    if not wait([future], deadline.left).done:
                        raise UserError(deadline.missed)
                    results[agent] = future.result()
                except Exception as error:
                    self.fail(agent.id, failure_text(error))
        return results

    def span(self, day: date | None = None) -> tuple[datetime, datetime]:
        """The start and end of one day, or else of all the job's days."""
        first, last, zone = day or self.days[0], day or self.days[-1], self.context.options.timezone
        return datetime.combine(first, time(), zone), datetime.combine(last + timedelta(1), time(), zone)

    def run_history(self) -> RunHistory:
        """OpenClaw's job runs on the job's days. A dry run stores none of them, and may get later ones too."""
        start, end = self.span()
        return fetch_runs(self.context, start) if self.dry_run else run_history(self.context, start, end)


def _start(work: Callable[[Agent, Deadline], T], agent: Agent, deadline: Deadline) -> Future[T]:
    """Runs `work` on a daemon thread, so that one that hangs cannot keep the process from ending."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(agent, deadline))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name=f"upkeep-{agent.id}", daemon=True).start()
    return future


def failure_text(error: Exception) -> Text:
    if isinstance(error, UserError):
        return error.text
    if isinstance(error, OSError):
        return Text(f"{error}; check the path and the disk", f"{error}；请检查路径和磁盘")
    log.error("An upkeep job failed", exc_info=error)
    return UNEXPECTED
