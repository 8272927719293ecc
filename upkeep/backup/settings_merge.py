"""Fits saved settings to this machine: its live credentials stay, and its folders may be elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from relay.base.nested import dig
from relay.base.redaction import MASK
from upkeep.backup.credentials import dotenv, is_credential
from upkeep.backup.sources import as_json, parse_json5


def moved(path: Path, moves: Mapping[Path, Path]) -> Path:
    return next((new / path.relative_to(old) for old, new in moves.items() if path.is_relative_to(old)), path)


@dataclass
class SettingsMerger:
    moves: Mapping[Path, Path]
    missing_secrets: list[str] = field(default_factory=list)

    def config(self, saved: bytes, live: bytes) -> bytes:
        """The saved bytes themselves, unless a value has to differ."""
        value = parse_json5(saved)
        merged = self._merge(value, parse_json5(live), ())
        return saved if merged == value else as_json(merged)

    def dotenv(self, saved: bytes, live: bytes) -> bytes:
        """The live file with what it lacks added. A value that the backup lacks too becomes a comment to fill in."""
        if not live.strip() and MASK.encode() not in saved:
            return saved
        present = dotenv(live)
        absent = {name: value for name, value in dotenv(saved).items() if name not in present}
        self.missing_secrets += [name for name, value in absent.items() if value == MASK]
        lines = [
            f"# {name}=\n".encode() if value == MASK else _assignment(name, value) for name, value in absent.items()
        ]
        added = b"".join(line for line in lines if line not in live)
        return live + (b"\n" if added and live[-1:] not in b"\n" else b"") + added

    def _merge(self, saved: Any, live: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(saved, dict):
            items = {key: self._merge(item, dig(live, key), (*keys, key)) for key, item in saved.items()}
            # Left in, the mask would be a password that anyone can guess.
            return {key: item for key, item in items.items() if item != MASK}
        if isinstance(saved, list):
            return [self._merge(item, _counterpart(item, index, live), keys) for index, item in enumerate(saved)]
        is_masked = isinstance(saved, str) and MASK in saved
        if live and (is_masked or is_credential(saved, keys)):
            return live
        if is_masked:
            self.missing_secrets.append(".".join(keys))
        elif isinstance(saved, str) and saved.startswith("/"):
            here = moved(Path(saved), self.moves)
            return saved if here == Path(saved) else str(here)
        return saved


def _counterpart(item: Any, index: int, live: Any) -> Any:
    if not isinstance(live, list):
        return None
    if dig(item, "id"):
        return next((other for other in live if dig(other, "id") == item["id"]), None)
    return live[index] if index < len(live) else None


def _assignment(name: str, value: str) -> bytes:
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    return f"{name}='{escaped}'\n".encode()
