"""Tells the owner what we noticed in the agents' files while keeping them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from relay.clock import Clock
from relay.options import Options
from relay.text import blamed
from relay.voice import Voice
from relay.workspace.deliveries import CROWDED, Delivery, warning_text
from relay.workspace.document import Document
from relay.workspace.writer import Task


class Lookout:
    def __init__(self, options: Options, voice: Voice, clock: Clock) -> None:
        self._options = options
        self._voice = voice
        self._now = clock

    def warn(self, db: Connection, results: Iterable[tuple[Task, Delivery]]) -> None:
        """A file's standing with OpenClaw is told once, when we first learn of it."""
        for task, delivery in results:
            for warning in delivery.warnings.keys() - task.last.warnings.keys() - {CROWDED}:
                key = f"{warning}:{task.agent.host}:{task.agent.id}:{task.revision}"
                self._voice.tell_owners(db, key, blamed([f"⚠ {task.agent.id}"], warning_text(warning, task.file)))

    def inspect(self, db: Connection, changed_by_others: Sequence[tuple[Task, Document]]) -> None:
        pass
