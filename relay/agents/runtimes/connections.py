"""The runtimes that can be connected, and this host's record of those that are."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from relay.agents.runtime import ConnectedRuntime
from relay.agents.runtimes.claude_code import ClaudeCode
from relay.agents.runtimes.codex import Codex
from relay.agents.runtimes.gemini import Gemini
from relay.agents.runtimes.hermes import Hermes
from relay.agents.runtimes.nanobot import Nanobot
from relay.base import Text, UserError
from relay.files.own_files import write_atomically
from relay.files.signature import Signature, signature

RUNTIMES: Mapping[str, type[ConnectedRuntime]] = {one.name: one for one in (ClaudeCode, Codex, Gemini, Hermes, Nanobot)}


class Record(BaseModel):
    """One connection. The field names are stored."""

    folder: Path
    program: Path | None = None
    """Kept, since a service has another PATH."""
    agent_id: str = ""
    briefing: bool = False
    made_folder: bool = False
    made_keys: list[str] = []
    """What we added to its settings to hold our hooks, as dotted keys. The empty key is the file itself."""
    spelling: tuple[str, str] | None = None
    """The lines that removing our hooks would leave, and the user's own, if they differ: `hooks: {}` and `hooks:`."""


class Connections:
    """runtimes.json in the home folder. `serve` notices a change to it, so connecting needs no restart."""

    def __init__(self, home: Path) -> None:
        self._file = home / "runtimes.json"
        self._cached: tuple[Signature, dict[str, Record]] = (), {}

    def records(self) -> dict[str, Record]:
        if (now := signature(self._file)) != self._cached[0]:
            try:
                self._cached = now, TypeAdapter(dict[str, Record]).validate_json(self._file.read_bytes()) if now else {}
            except (OSError, ValidationError):
                raise UserError(
                    Text(
                        f"{self._file} cannot be read. Delete it, and run `sayonce connect` again for each runtime.",
                        f"{self._file} 无法读取。请删除它，再对每个程序重新运行 `sayonce connect`。",
                    )
                ) from None
        return dict(self._cached[1])

    def runtimes(self) -> tuple[ConnectedRuntime, ...]:
        records = self.records()
        return tuple(runtime_of(name, records[name]) for name in RUNTIMES if name in records)

    def save(self, name: str, record: Record | None) -> None:
        records = {key: one for key, one in (self.records() | {name: record}).items() if one}
        if records:
            write_atomically(self._file, TypeAdapter(dict[str, Record]).dump_json(records, indent=2) + b"\n")
        else:
            self._file.unlink(missing_ok=True)


def runtime_of(name: str, record: Record) -> ConnectedRuntime:
    installation = signature(record.program, follow_symlinks=True) if record.program else ()
    return RUNTIMES[name](record.folder, record.program, record.briefing, record.agent_id, installation)
