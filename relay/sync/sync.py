"""Keeps every agent's files in step with the database."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection, select

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE, OVERFLOW_FILES, OVERRIDE_FILE, SOUL_FILE, ConnectedRuntime
from relay.agents.team import Agent, Team
from relay.base import Text, UserError, locked
from relay.base.options import Options
from relay.files.block import ENTRY_LINE
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts
from relay.store.database import Database
from relay.store.hosts import record_reached, wait_for_others
from relay.store.tables.compliance import raised_rules
from relay.sync.deliveries import Delivery, DeliveryState, Place, forget_deliveries, load_deliveries, store_deliveries
from relay.sync.distilled.block import block_lines, entry_line
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries
from relay.sync.drift import DriftMonitor, was_ours
from relay.sync.identity import Identity, load_identity
from relay.sync.plan import Block, Planner
from relay.sync.watched import WatchedFile, files_of
from relay.sync.writer import BlockWriter, WriteResult, WriteTask, failed_delivery

_MAX_PARALLEL_WORKSPACES = 8
_HOSTS_TIMEOUT_SECONDS = 3.0
_LOADED_FILES = (AGENTS_FILE, MEMORY_FILE, SOUL_FILE, OVERRIDE_FILE)
# OpenClaw keeps the first 45% of an overlong AGENTS.md and the first 75% of other files.
_SHARE_OF_PROMPT_LIMIT = {AGENTS_FILE: 0.4, MEMORY_FILE: 0.5, SOUL_FILE: 0.25}


@dataclass(eq=False, repr=False)
class Sync:
    """Plans each file's block, writes those that are out of date, and records what was read back."""

    _database: Database
    _options: Options
    _team: Team
    _openclaw: OpenClaw
    _drift_monitor: DriftMonitor

    def __post_init__(self) -> None:
        self._host = self._options.host
        self._budgets = self._options.budgets
        self._writer = BlockWriter(self._openclaw, self._was_ours)
        self._planner = Planner()
        self._lock = threading.Lock()
        self._workers = ThreadPoolExecutor(_MAX_PARALLEL_WORKSPACES, "workspace")
        self._agents: tuple[Agent, ...] = ()
        self._watched: list[WatchedFile] = []
        self._synced_revision = -1
        self._distilled: dict[Agent, tuple[str, ...]] = {}
        self._distilled_revisions: tuple[int, ...] = ()
        self._raised: set[tuple[str, int]] = set()
        self._raised_query = select(raised_rules.c.agent, raised_rules.c.rule).filter_by(host=self._host)
        self._withdrawing = False

    def run(self) -> None:
        """Write whatever is out of date. While nothing is, this costs four queries and one `stat` a file."""
        with self._lock:
            self._run(_LOADED_FILES)

    @property
    def has_pending_change(self) -> bool:
        """Whether someone has changed a file. The next run repairs it if it has stopped changing."""
        return any(watched.has_pending_change for watched in self._watched)

    def write_overflow(self) -> None:
        """Write the overflow files. They can be large and are seldom read, so receipts do not wait for them."""
        with self._lock:
            self._run(OVERFLOW_FILES)

    def ensure_revision(self, revision: int) -> None:
        """Return once every file that agents load has been tried at this revision or a later one."""
        with self._lock:
            if self._synced_revision < revision:
                self._run(_LOADED_FILES)
        wait_for_others(self._database, self._host, _HOSTS_TIMEOUT_SECONDS, lambda _, host: host.reached >= revision)

    def withdraw(self) -> None:
        """Take our blocks out of every file. This instance writes none again."""
        with self._lock:
            self._withdrawing, self._agents = True, ()
            self._run((*_LOADED_FILES, *OVERFLOW_FILES))

    def disconnect(self, agent: Agent, forget: Callable[[], None]) -> list[Text]:
        """Take our blocks out of one agent's files, and `forget` it before another process can write them again.

        Returns why any file still holds a block. Then it is not forgotten.
        """
        with self._lock, locked(self._options.home / "sync.lock"):
            with self._database.read() as db:
                identity, stored = load_identity(db), load_deliveries(db)
            causes, tracked = [], self._openclaw.tracks_provenance()
            for watched in files_of([agent]):
                task = self._task(watched, Block(withdrawing=True), identity, stored, tracked)
                causes.append(self._write_workspace(watched.folder, [task])[task.path].delivery.remark)
            if not any(causes):
                forget()
                with self._database.write() as db:
                    forget_deliveries(db, agent.host, agent.id)
            return list(filter(None, causes))

    def preview(self, agent: Agent) -> Block:
        """The block that a new agent's main file would get."""
        with self._lock, self._database.read() as db:
            self._planner.catch_up(RuleBook(db))
            return self._plan_block([agent], AGENTS_FILE, load_identity(db))

    def close(self) -> None:
        self._workers.shutdown()

    def _run(self, files: Collection[str]) -> None:
        # The team and the rules are read under the lock, or a slower process could write older ones over newer.
        with locked(self._options.home / "sync.lock"):
            self._team.refresh()
            if (agents := self._team.local) != self._agents:
                self._agents, self._watched, self._distilled_revisions = agents, files_of(agents), ()
            with self._database.read() as db:
                self._planner.catch_up(RuleBook(db))
                self._catch_up_distilled(db)
                self._catch_up_raised(db)
                revision = self._planner.revision
                due = [watched for watched in self._watched if watched.file in files and watched.is_due(revision)]
                known = (load_identity(db), load_deliveries(db)) if due else None
            if known:
                self._update(due, *known)
        if files is _LOADED_FILES and self._synced_revision != revision:
            if self._database.shared:
                with self._database.write() as db:
                    record_reached(db, self._host, revision)
            self._synced_revision = revision

    def _catch_up_distilled(self, db: Connection) -> None:
        entries, any_is_open = DistilledEntries(db), any(agent.open_to_others for agent in self._team.agents)
        # An agent's notes may repeat a private rule, so what an open one is shown changes with the rules too.
        revisions = (entries.revision(), self._planner.revision if any_is_open else 0)
        if not revisions[0] or revisions == self._distilled_revisions:
            return
        identity, private = load_identity(db).own, PrivateTexts(db) if any_is_open else None
        for watched in (watched for watched in self._watched if watched.file == MEMORY_FILE):
            shown = entries.shown(watched.agents, self._budgets)
            if private and watched.agents[0].open_to_others:
                shown = [entry for entry in shown if not private.are_repeated_in(entry.text)]
            lines = block_lines(identity, shown)
            if lines != self._distilled.get(watched.agents[0], ()):
                self._distilled[watched.agents[0]] = lines
                watched.revision = -1  # Due again, although the rules have not changed.
        self._distilled_revisions = revisions

    def _catch_up_raised(self, db: Connection) -> None:
        raised = {(agent_id, rule) for agent_id, rule in db.execute(self._raised_query)}
        changed, self._raised = {agent_id for agent_id, _ in raised ^ self._raised}, raised
        for watched in self._watched if changed else ():
            if any(agent.id in changed for agent in watched.agents):
                watched.revision = -1

    def _update(self, due: Sequence[WatchedFile], identity: Identity, stored: Mapping[Place, Delivery]) -> None:
        revision, tracked = self._planner.revision, self._openclaw.tracks_provenance()
        tasks, outcomes, changed_by_others = [], {}, set()
        by_workspace: dict[Path, list[WriteTask]] = defaultdict(list)
        quick: dict[Path, list[WriteTask]] = defaultdict(list)
        for watched in due:
            block = self._plan_block(watched.agents, watched.file, identity)
            task = self._task(watched, block, identity, stored, tracked)
            tasks.append(task)
            if not watched.is_untouched():
                changed_by_others.add(task.path)
            elif task.block == watched.block and task.last.state is DeliveryState.DELIVERED:
                unchanged = replace(task.last, revision=revision, dropped=())
                outcomes[task.path] = WriteResult(unchanged, watched.signature or (), parsed=watched.parsed)
                continue
            # Anything else may wait: for a file to settle, for the plugin, or for a scanner.
            elif watched.signature and not (task.needs_plugin or task.agent.is_connected):
                quick[watched.folder].append(task)
                continue
            by_workspace[watched.folder].append(task)
        outcomes |= self._write_together(quick)
        for folder, its_tasks in quick.items():
            if left := [task for task in its_tasks if task.path not in outcomes]:
                by_workspace[folder] += left
        for written in self._workers.map(self._write_workspace, by_workspace, by_workspace.values()):
            outcomes |= written
        results = [(watched, task, outcomes[task.path]) for watched, task in zip(due, tasks, strict=True)]
        self._record(results, stored, changed_by_others)
        for watched, task, outcome in results:
            watched.record_result(revision, task.block, outcome)

    def _task(
        self, watched: WatchedFile, block: Block, identity: Identity, stored: Mapping[Place, Delivery], tracked: bool
    ) -> WriteTask:
        agent, revision = watched.agents[0], self._planner.revision
        last = stored.get((agent.host, agent.id, watched.file), Delivery())
        tracked = tracked and agent.in_openclaw
        return WriteTask(agent, watched.file, watched.path, block, revision, identity, tracked, last, watched.parsed)

    def _was_ours(self, line: str) -> bool:
        if line in self._planner.lines:
            return True
        with self._database.read() as db:
            if found := ENTRY_LINE.fullmatch(line):
                # Merging two databases can have given it another number.
                same_day = DistilledEntries(db).on_day(self._host, found["day"])
                ours = (entry for entry in same_day if entry.state is not EntryState.HANDED_OVER)
                return any(entry_line(replace(entry, number=int(found["number"]))) == line for entry in ours)
            return was_ours(RuleBook(db), line)

    def _plan_block(self, agents: Sequence[Agent], file: str, identity: Identity) -> Block:
        if self._withdrawing:
            return Block(withdrawing=True)
        limit, file = agents[0].prompt_limit, AGENTS_FILE if file == OVERRIDE_FILE else file
        if file in OVERFLOW_FILES:
            loaded = agents[0].runtime.files.keys() & {AGENTS_FILE, MEMORY_FILE}
            blocks = {one: self._plan_block(agents, one, identity) for one in loaded}
            return self._planner.overflow(identity.own, agents, file, blocks)
        budget = min(self._budgets[file], int(limit * _SHARE_OF_PROMPT_LIMIT[file])) if limit else self._budgets[file]
        raised = frozenset(rule for agent_id, rule in self._raised if any(agent.id == agent_id for agent in agents))
        block = self._planner.block(identity.own, agents, file, budget, raised)
        distilled = self._distilled.get(agents[0]) if file == MEMORY_FILE else None
        return replace(block, distilled=distilled) if distilled else block

    def _write_together(self, by_workspace: Mapping[Path, Sequence[WriteTask]]) -> dict[Path, WriteResult]:
        """Leaves out any workspace that cannot be locked at once."""
        folders, outcomes = list(by_workspace), dict[Path, WriteResult]()
        for first in range(0, len(folders), _MAX_PARALLEL_WORKSPACES):  # Each file takes two descriptors meanwhile.
            tasks = list[WriteTask]()
            with ExitStack() as held:
                for folder in folders[first : first + _MAX_PARALLEL_WORKSPACES]:
                    with suppress(OSError):
                        held.enter_context(locked(folder, wait=False))
                        tasks += by_workspace[folder]
                outcomes |= self._writer.write_together(tasks, self._workers)
        return outcomes

    def _write_workspace(self, folder: Path, tasks: Sequence[WriteTask]) -> dict[Path, WriteResult]:
        try:
            if not folder.is_dir():
                agent = tasks[0].agent
                if not (agent.in_openclaw or (agent.is_connected and tasks[0].block.withdrawing)):
                    raise _missing_folder_error(agent)
                if not any(task.block.all_lines for task in tasks):
                    return {task.path: self._writer.write(task) for task in tasks}
                folder.mkdir(parents=True)
            with locked(folder):
                return {task.path: self._writer.write(task) for task in tasks}
        except (UserError, OSError) as error:
            return {task.path: WriteResult(failed_delivery(task, error)) for task in tasks}

    def _record(
        self,
        results: Sequence[tuple[WatchedFile, WriteTask, WriteResult]],
        stored: Mapping[Place, Delivery],
        changed_by_others: set[Path],
    ) -> None:
        changed = {
            place: outcome.delivery
            for watched, task, outcome in results
            for place in ((agent.host, agent.id, task.file) for agent in watched.agents)
            if outcome.delivery != stored.get(place)
        }
        seen = [(task, one.found) for _, task, one in results if one.found and task.path in changed_by_others]
        if changed or seen:
            with self._database.write() as db:
                store_deliveries(db, changed)
                self._drift_monitor.warn(db, [(task, outcome.delivery) for _, task, outcome in results])
                self._drift_monitor.inspect(db, seen)


def _missing_folder_error(agent: Agent) -> UserError:
    folder = os.path.realpath(agent.workspace)
    if isinstance(agent.runtime, ConnectedRuntime):
        name = agent.runtime.name
        return UserError(
            Text(
                f"the folder {folder} is gone; run `sayonce connect {name}` again, or `sayonce disconnect {name}`",
                f"目录 {folder} 不见了；请重新运行 `sayonce connect {name}`，或运行 `sayonce disconnect {name}`",
            )
        )
    return UserError(
        Text(
            f"the folder {folder} does not exist; create it, or correct `workspace` in config.toml",
            f"目录 {folder} 不存在；请创建它，或改正 config.toml 里的 `workspace`",
        )
    )
