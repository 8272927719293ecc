"""Keeps every agent's files in step with the database."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from relay.locks import locked
from relay.options import Options
from relay.rules.book import RuleBook
from relay.store.database import Database
from relay.text import Text
from relay.workspace import files
from relay.workspace.deliveries import Delivery, State, load_deliveries, store_deliveries
from relay.workspace.identity import load_identity
from relay.workspace.plan import READERS, rules_for
from relay.workspace.team import Agent, Team
from relay.workspace.writer import BlockWriter, Outcome, Task, failed

_RETRY_SECONDS = 3.0
_WORKSPACES_AT_ONCE = 8

Warn = Callable[[Connection, Agent, Text], None]


@dataclass
class _Watched:
    """One file, and how things stood when we last dealt with it."""

    path: Path
    agents: Sequence[Agent]
    revision: int = -1
    signature: files.Signature = ()
    retry_at: float | None = None
    glimpsed: files.Signature | None = None

    def is_due(self, revision: int) -> bool:
        if revision != self.revision or (self.retry_at is not None and time.monotonic() >= self.retry_at):
            return True
        # Someone else changed it. Act once it holds still, or we might catch their write half done.
        previous, self.glimpsed = self.glimpsed, files.signature(self.path)
        return self.glimpsed != self.signature and self.glimpsed == previous


class Sync:
    def __init__(self, database: Database, options: Options, team: Team, writer: BlockWriter, warn: Warn) -> None:
        self._database = database
        self._lock_file = options.home / "sync.lock"
        self._team = team
        self._writer = writer
        self._warn = warn
        self._turn = threading.Lock()
        self._workers = ThreadPoolExecutor(_WORKSPACES_AT_ONCE, "workspace")
        self._agents: tuple[Agent, ...] = ()
        self._watched: list[_Watched] = []
        self._revision = -1

    def run(self) -> None:
        """Write whatever is out of date. While nothing is, this costs one query and one `stat` a file."""
        with self._turn:
            self._run()

    def reach(self, revision: int) -> None:
        """Return once every file has been tried at this revision or a later one."""
        with self._turn:
            if self._revision < revision:
                self._run()

    def close(self) -> None:
        self._workers.shutdown()

    def _run(self) -> None:
        if (agents := self._team.refresh()) != self._agents:
            self._agents, self._watched = agents, _files_of(agents)
        # The rules are read under the lock, or a slower process could write older ones over newer.
        with locked(self._lock_file):
            with self._database.read() as db:
                book = RuleBook(db)
                revision = book.history.revision()
                due = [watched for watched in self._watched if watched.is_due(revision)]
                if not due:
                    self._revision = revision
                    return
                rules, identity, before = book.active(), load_identity(db), load_deliveries(db)
            by_workspace: dict[Path, list[Task]] = defaultdict(list)
            for watched in due:
                agent, file = watched.agents[0], watched.path.name
                wanted = rules_for(rules, [one.id for one in watched.agents], file)
                last = before.get((agent.host, agent.id, file), Delivery())
                by_workspace[watched.path.parent].append(Task(agent, watched.path, wanted, revision, identity, last))
            outcomes: dict[Path, Outcome] = {}
            for written in self._workers.map(self._write_workspace, by_workspace.values()):
                outcomes |= written
            self._record([(watched, outcomes[watched.path]) for watched in due], before, revision)

    def _write_workspace(self, tasks: Sequence[Task]) -> dict[Path, Outcome]:
        agent, folder = tasks[0].agent, tasks[0].path.parent
        try:
            if not folder.is_dir():
                if not agent.in_openclaw:
                    return {task.path: failed(task, _missing(folder)) for task in tasks}
                if not any(task.rules for task in tasks):
                    return {task.path: self._writer.write(task) for task in tasks}
                folder.mkdir(parents=True)
            with locked(folder):
                return {task.path: self._writer.write(task) for task in tasks}
        except OSError as error:
            return {task.path: failed(task, files.explained(error, task.path.name)) for task in tasks}

    def _record(
        self, results: Sequence[tuple[_Watched, Outcome]], before: dict[tuple[str, str, str], Delivery], revision: int
    ) -> None:
        changed = {
            (agent, watched.path.name): outcome.delivery
            for watched, outcome in results
            for agent in watched.agents
            if outcome.delivery != before.get((agent.host, agent.id, watched.path.name))
        }
        if changed:
            with self._database.write() as db:
                store_deliveries(db, {(agent.host, agent.id, file): one for (agent, file), one in changed.items()})
                for (agent, _), delivery in changed.items():
                    if delivery.state is State.DELIVERED and delivery.remark:
                        self._warn(db, agent, delivery.remark)
        for watched, outcome in results:
            watched.revision, watched.signature, watched.glimpsed = revision, outcome.signature, None
            watched.retry_at = None if outcome.delivery.state is State.DELIVERED else time.monotonic() + _RETRY_SECONDS
        self._revision = revision


def _files_of(agents: Iterable[Agent]) -> list[_Watched]:
    sharing: dict[Path, list[Agent]] = defaultdict(list)
    # OpenClaw's own agent speaks for a shared folder, so that MEMORY.md takes the safe route.
    for agent in sorted(agents, key=lambda agent: not agent.in_openclaw):
        sharing[Path(os.path.realpath(agent.workspace))].append(agent)
    return [_Watched(folder / file, sharers) for folder, sharers in sharing.items() for file in READERS]


def _missing(folder: Path) -> Text:
    return Text(
        f"the folder {folder} does not exist; create it, or correct `workspace` in config.toml",
        f"目录 {folder} 不存在；请创建它，或改正 config.toml 里的 `workspace`",
    )
