"""Keeps every agent's files in step with the database."""

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.team import Agent, Team
from relay.base.errors import UserError
from relay.base.locks import locked
from relay.base.options import Options
from relay.base.text import Text
from relay.files.block import ENTRY_LINE
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts
from relay.store.database import Database
from relay.store.hosts import note_reached, wait_for_others
from relay.sync.deliveries import Delivery, DeliveryState, Place, load_deliveries, store_deliveries
from relay.sync.distilled.block import block_lines, entry_line
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries
from relay.sync.drift import DriftMonitor, was_ours
from relay.sync.identity import Identity, load_identity
from relay.sync.plan import AGENTS_FILE, MEMORY_FILE, OVERFLOW_FILES, READERS, SOUL_FILE, Block, Planner
from relay.sync.watched import WatchedFile, files_of
from relay.sync.writer import BlockWriter, WriteResult, WriteTask, failure

_WORKSPACES_AT_ONCE = 8
_PATIENCE_WITH_HOSTS = 3.0
# OpenClaw keeps the first 45% of an overlong AGENTS.md and the first 75% of other files.
_SHARE_OF_PROMPT_LIMIT = {AGENTS_FILE: 0.4, MEMORY_FILE: 0.5, SOUL_FILE: 0.25}


class Sync:
    def __init__(
        self, database: Database, options: Options, team: Team, openclaw: OpenClaw, drift_monitor: DriftMonitor
    ) -> None:
        self._database = database
        self._host = options.host
        self._lock_file = options.home / "sync.lock"
        self._budgets = options.budgets
        self._team = team
        self._openclaw = openclaw
        self._drift_monitor = drift_monitor
        self._writer = BlockWriter(openclaw, self._was_ours)
        self._planner = Planner()
        self._turn = threading.Lock()
        self._workers = ThreadPoolExecutor(_WORKSPACES_AT_ONCE, "workspace")
        self._agents: tuple[Agent, ...] = ()
        self._watched: list[WatchedFile] = []
        self._reached = -1
        self._distilled: dict[Agent, tuple[str, ...]] = {}
        self._distilled_at: tuple[int, ...] = ()
        self._leaving = False

    def run(self) -> None:
        """Write whatever is out of date. While nothing is, this costs three queries and one `stat` a file."""
        with self._turn:
            self._run(READERS)

    @property
    def is_stirring(self) -> bool:
        """Someone has changed a file, and the next run will see whether it holds still."""
        return any(watched.is_stirring for watched in self._watched)

    def write_overflow(self) -> None:
        """These files can be large and are seldom read, so receipts do not wait for them."""
        with self._turn:
            self._run(OVERFLOW_FILES)

    def reach(self, revision: int) -> None:
        """Return once every file that agents load has been tried at this revision or a later one."""
        with self._turn:
            if self._reached < revision:
                self._run(READERS)
        wait_for_others(self._database, self._host, _PATIENCE_WITH_HOSTS, lambda _, other: other.reached >= revision)

    def withdraw(self) -> None:
        """Take our blocks out of every file. This instance writes none again."""
        with self._turn:
            self._leaving, self._agents = True, ()
            self._run((*READERS, *OVERFLOW_FILES))

    def close(self) -> None:
        self._workers.shutdown()

    def _run(self, files: Collection[str]) -> None:
        if (agents := self._team.refresh()) != self._agents:
            self._agents, self._watched, self._distilled_at = agents, files_of(agents), ()
        # The rules are read under the lock, or a slower process could write older ones over newer.
        with locked(self._lock_file):
            with self._database.read() as db:
                self._planner.catch_up(RuleBook(db))
                self._catch_up_distilled(db)
                revision = self._planner.revision
                due = [watched for watched in self._watched if watched.file in files and watched.is_due(revision)]
                known = (load_identity(db), load_deliveries(db)) if due else None
            if known:
                self._update(due, *known)
        if files is READERS and self._reached != revision:
            if self._database.shared:
                with self._database.write() as db:
                    note_reached(db, self._host, revision)
            self._reached = revision

    def _catch_up_distilled(self, db: Connection) -> None:
        entries, any_is_open = DistilledEntries(db), any(agent.open_to_others for agent in self._agents)
        # An agent's notes may repeat a private rule, so what an open one is shown changes with the rules too.
        revisions = (entries.revision(), self._planner.revision if any_is_open else 0)
        if not revisions[0] or revisions == self._distilled_at:
            return
        identity, private = load_identity(db).own, PrivateTexts(db) if any_is_open else None
        for watched in (watched for watched in self._watched if watched.file == MEMORY_FILE):
            shown = entries.shown(watched.agents, self._budgets)
            if private and watched.agents[0].open_to_others:
                shown = [entry for entry in shown if not private.are_repeated_in(entry.text)]
            lines = block_lines(identity, shown)
            if lines != self._distilled.get(watched.agents[0], ()):
                self._distilled[watched.agents[0]] = lines
                watched.outdate()
        self._distilled_at = revisions

    def _update(self, due: Sequence[WatchedFile], identity: Identity, stored: Mapping[Place, Delivery]) -> None:
        revision, tracked = self._planner.revision, self._openclaw.tracks_provenance()
        tasks, outcomes, disturbed = [], {}, set()
        by_workspace: dict[Path, list[WriteTask]] = defaultdict(list)
        for watched in due:
            agent, block = watched.agents[0], self._planned(watched.agents, watched.file, identity)
            last = stored.get((agent.host, agent.id, watched.file), Delivery())
            task = WriteTask(
                agent, watched.file, watched.path, block, revision, identity, tracked and agent.in_openclaw, last
            )
            tasks.append(task)
            if not watched.is_untouched():
                disturbed.add(task.path)
            elif block == watched.block and last.state is DeliveryState.DELIVERED:
                outcomes[task.path] = WriteResult(replace(last, revision=revision, dropped=()), watched.signature or ())
                continue
            by_workspace[watched.folder].append(task)
        for written in self._workers.map(self._write_workspace, by_workspace, by_workspace.values()):
            outcomes |= written
        results = [(watched, task, outcomes[task.path]) for watched, task in zip(due, tasks, strict=True)]
        self._record(results, stored, disturbed)
        for watched, task, outcome in results:
            watched.dealt_with(revision, task.block, outcome)

    def _was_ours(self, line: str) -> bool:
        if line in self._planner.lines:
            return True
        with self._database.read() as db:
            if found := ENTRY_LINE.fullmatch(line):
                # Merging two databases can have given it another number.
                that_day = (
                    one
                    for one in DistilledEntries(db).dated(self._host, found["day"])
                    if one.state is not EntryState.HANDED_OVER
                )
                return any(entry_line(replace(entry, number=int(found["number"]))) == line for entry in that_day)
            return was_ours(RuleBook(db), line)

    def _planned(self, agents: Sequence[Agent], file: str, identity: Identity) -> Block:
        if self._leaving:
            return Block(last=True)
        limit = agents[0].prompt_limit
        if file in OVERFLOW_FILES:
            blocks = {loaded: self._planned(agents, loaded, identity) for loaded in (AGENTS_FILE, MEMORY_FILE)}
            return self._planner.overflow(identity.own, agents, file, blocks)
        budget = min(self._budgets[file], int(limit * _SHARE_OF_PROMPT_LIMIT[file])) if limit else self._budgets[file]
        block = self._planner.block(identity.own, agents, file, budget)
        distilled = self._distilled.get(agents[0]) if file == MEMORY_FILE else None
        return replace(block, distilled=distilled) if distilled else block

    def _write_workspace(self, folder: Path, tasks: Sequence[WriteTask]) -> dict[Path, WriteResult]:
        try:
            if not folder.is_dir():
                if not tasks[0].agent.in_openclaw:
                    raise _missing(folder)
                if not any(task.block.all_lines for task in tasks):
                    return {task.path: self._writer.write(task) for task in tasks}
                folder.mkdir(parents=True)
            with locked(folder):
                return {task.path: self._writer.write(task) for task in tasks}
        except (UserError, OSError) as error:
            return {task.path: WriteResult(failure(task, error)) for task in tasks}

    def _record(
        self,
        results: Sequence[tuple[WatchedFile, WriteTask, WriteResult]],
        stored: Mapping[Place, Delivery],
        disturbed: set[Path],
    ) -> None:
        changed = {
            place: outcome.delivery
            for watched, task, outcome in results
            for place in ((agent.host, agent.id, task.file) for agent in watched.agents)
            if outcome.delivery != stored.get(place)
        }
        seen = [(task, one.found) for _, task, one in results if one.found and task.path in disturbed]
        if changed or seen:
            with self._database.write() as db:
                store_deliveries(db, changed)
                self._drift_monitor.warn(db, [(task, outcome.delivery) for _, task, outcome in results])
                self._drift_monitor.inspect(db, seen)


def _missing(folder: Path) -> UserError:
    return UserError(
        Text(
            f"the folder {folder} does not exist; create it, or correct `workspace` in config.toml",
            f"目录 {folder} 不存在；请创建它，或改正 config.toml 里的 `workspace`",
        )
    )
