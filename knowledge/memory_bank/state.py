"""What this host's mirror last did, in a file, so that `serve`, `sync` and `status` all know it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import AwareDatetime, BaseModel

from knowledge.memory_bank.client import Place
from relay.base import Text, locked
from relay.files.own_files import write_atomically

STATE_FILE = "memory-bank.json"


class ReadBack(BaseModel):
    """A listing that showed all that was wanted."""

    place: Place
    revision: int
    rules: int
    at: AwareDatetime


class MirrorState(BaseModel):
    read_back: ReadBack | None = None
    problem: Text | None = None
    places: list[Place] = []
    """Where we may have memories, so that a change of the settings leaves none behind."""
    operations: list[str] = []
    """The writes that Google has not finished."""
    calls: dict[str, list[AwareDatetime]] = {}
    """The times of the last minute's reads and writes."""


def load_state(home: Path) -> MirrorState:
    try:
        return MirrorState.model_validate_json((home / STATE_FILE).read_bytes())
    except (OSError, ValueError):
        return MirrorState()


@contextmanager
def changing_state(home: Path) -> Iterator[MirrorState]:
    """Raises BlockingIOError while another process has it."""
    with locked(home / "memory-bank.lock", wait=False):
        state = load_state(home)
        before = state.model_copy(deep=True)
        try:
            yield state
        finally:
            if state != before:
                save_state(home, state)


def save_state(home: Path, state: MirrorState) -> None:
    write_atomically(home / STATE_FILE, state.model_dump_json().encode())
