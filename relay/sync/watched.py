"""Decides when a file needs another look, from `stat` alone."""

import os
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from relay.agents.team import Agent
from relay.files.signature import Signature, signature
from relay.sync.deliveries import DeliveryState
from relay.sync.plan import Block
from relay.sync.writer import ParsedFile, WriteResult

_RETRY_SECONDS = 3.0
# A program that undoes each of our writes must not draw us into a loop.
_MAX_REPAIRS = 15
_REPAIR_WINDOW_SECONDS = 60.0


@dataclass
class WatchedFile:
    """One file, with its revision and signature as of our last write or check."""

    file: str
    folder: Path
    path: Path
    agents: Sequence[Agent]
    revision: int = -1
    block: Block | None = None
    """What it is known to hold."""
    signature: Signature | None = None
    parsed: ParsedFile | None = None
    _retry_at: float = 0.0
    _last_polled: Signature | None = None
    _repairs: deque[float] = field(default_factory=lambda: deque(maxlen=_MAX_REPAIRS))

    def is_due(self, revision: int) -> bool:
        if revision != self.revision or (self.block is None and time.monotonic() >= self._retry_at):
            return True
        # Someone else changed it. A repair is in no hurry, so it lets an edit in several steps finish.
        previous, self._last_polled = self._last_polled, signature(self.path)
        has_settled = self.signature != self._last_polled == previous
        in_loop = len(self._repairs) == _MAX_REPAIRS and time.monotonic() - self._repairs[0] < _REPAIR_WINDOW_SECONDS
        return has_settled and not in_loop

    @property
    def has_pending_change(self) -> bool:
        return self._last_polled not in (None, self.signature)

    def is_untouched(self) -> bool:
        return signature(self.path) == self.signature

    def record_result(self, revision: int, block: Block, outcome: WriteResult) -> None:
        if outcome.wrote and revision == self.revision:
            self._repairs.append(time.monotonic())
        self.block = block if outcome.delivery.state is DeliveryState.DELIVERED else None
        self.revision, self.signature, self._last_polled = revision, outcome.signature, None
        self.parsed = outcome.parsed
        self._retry_at = time.monotonic() + _RETRY_SECONDS


def workspaces_of(agents: Iterable[Agent]) -> dict[Path, list[Agent]]:
    """The agents by real workspace. OpenClaw's come first, as the first decides if MEMORY.md goes via the plugin."""
    sharing: dict[Path, list[Agent]] = defaultdict(list)
    for agent in sorted(agents, key=lambda agent: not agent.in_openclaw):
        sharing[Path(os.path.realpath(agent.workspace))].append(agent)
    return sharing


def files_of(agents: Iterable[Agent]) -> list[WatchedFile]:
    return [
        WatchedFile(file, folder, folder / name, sharers)
        for folder, sharers in workspaces_of(agents).items()
        for file, name in sharers[0].runtime.files.items()
    ]
