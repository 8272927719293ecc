"""What the relay needs to know from the settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path

from relay.text import Language


@dataclass(frozen=True)
class AgentOptions:
    workspace: Path | None = None
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    home: Path
    host: str
    language: Language = "en"
    timezone: tzinfo = UTC
    agents: Mapping[str, AgentOptions] = field(default_factory=dict)
    platforms: tuple[str, ...] = ()
    """Those that have a bot of ours."""
    allowed: frozenset[tuple[str, str]] = frozenset()
    """Platform and sender id of each owner named in the settings."""

    @property
    def serve_lock(self) -> Path:
        return self.home / "serve.lock"
