"""Keeps every agent's `.learnings` in step with the rules, and reads what the agents log there."""

import threading
from collections import defaultdict
from pathlib import Path

from knowledge.learnings.folder import FILES, FOLDER, LEARNINGS, read_log
from knowledge.learnings.proposer import propose
from knowledge.learnings.writer import is_set_up, write_block
from relay.agents.team import Agent
from relay.base import Text, UserError, locked
from relay.context import Context
from relay.files.errors import FileBusy, FileChanged
from relay.files.safe_write import format_write_error
from relay.files.signature import signature
from relay.rules.history import RuleHistory
from relay.store.database import DatabaseUnavailable
from relay.sync.deliveries import Delivery, DeliveryState
from relay.sync.plan import Block
from relay.sync.watched import WatchedFile, workspaces_of
from relay.sync.writer import WriteResult


class LearningsSync:
    """Writes our entries and proposes the agents' own. With `learnings` off, it only takes ours out."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._agents: tuple[Agent, ...] = ()
        self._watched: list[WatchedFile] = []
        self._logs: dict[Agent, dict[str, bytes]] = defaultdict(dict)
        self._errors: dict[Path, Text | None] = {}
        self._logs_changed = False
        self.problems: dict[str, Text] = {}

    def run(self) -> None:
        """While nothing has changed, this costs one query and one `stat` a file."""
        with self._lock:
            if (agents := self._context.team.refresh()) != self._agents:
                self._watch(agents)
            with self._context.database.read() as db:
                revision = RuleHistory(db).revision()
            for watched in self._watched:
                # The other files hold nothing of ours, so no change of rules concerns them.
                self._sync_file(watched, revision if watched.path.name == LEARNINGS else 0)
            self.problems = {
                agent.id: error
                for watched in reversed(self._watched)
                if (error := self._errors.get(watched.path))
                for agent in watched.agents
            }
            if self._logs_changed and self._context.options.learnings:
                self._logs_changed = not propose(self._context, self._logs)

    def _watch(self, agents: tuple[Agent, ...]) -> None:
        self._agents = agents
        self._logs.clear()
        self._watched = [
            WatchedFile(f"{FOLDER}/{name}", workspace, workspace / FOLDER / name, sharers)
            for workspace, sharers in workspaces_of(agents).items()
            for name in (FILES if self._context.options.learnings else [LEARNINGS])
        ]

    def _sync_file(self, watched: WatchedFile, revision: int) -> None:
        # Nobody waits for these entries, so even a new rule lets someone else's write finish first.
        must_wait = watched.revision not in (revision, -1) and not watched.is_untouched()
        if not watched.is_due(watched.revision if must_wait else revision):
            return
        try:
            outcome = self._update(watched) if watched.path.name == LEARNINGS else self._read(watched)
        except DatabaseUnavailable:
            raise
        except (FileChanged, FileBusy):
            outcome = WriteResult(Delivery(DeliveryState.PENDING))
        except (UserError, OSError) as error:
            remark = format_write_error(error, watched.file) if self._context.options.learnings else None
            outcome = WriteResult(Delivery(DeliveryState.FAILED, remark=remark), signature(watched.path))
        self._errors[watched.path] = outcome.delivery.remark
        watched.record_result(revision, Block(), outcome)

    def _read(self, watched: WatchedFile) -> WriteResult:
        content, seen = read_log(watched.folder, watched.path.name)
        self._cache_log(watched, content or b"")
        return WriteResult(Delivery(DeliveryState.DELIVERED), seen)

    def _update(self, watched: WatchedFile) -> WriteResult:
        if not (signature(watched.path) or is_set_up(watched.folder)):
            return WriteResult(Delivery(DeliveryState.PENDING))
        with locked(watched.folder):
            wrote, seen = write_block(self._context, watched, lambda theirs: self._cache_log(watched, theirs))
        return WriteResult(Delivery(DeliveryState.DELIVERED), seen, wrote=wrote)

    def _cache_log(self, watched: WatchedFile, theirs: bytes) -> None:
        logs = self._logs[watched.agents[0]]
        if logs.get(watched.path.name) != theirs:
            logs[watched.path.name], self._logs_changed = theirs, True
