"""What the relay needs to know from the settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path

from relay.base.address import Chat
from relay.base.model import Endpoint, Model
from relay.base.model_settings import DEFAULT_DAILY_CALLS
from relay.base.text import Language

DEFAULT_BUDGET_CHARS = {"AGENTS.md": 4_000, "MEMORY.md": 8_000, "SOUL.md": 2_000}


@dataclass(frozen=True)
class AgentOptions:
    workspace: Path | None = None
    aliases: tuple[str, ...] = ()
    shares: bool = True
    """Whether its notes reach other agents through recall, and theirs reach it."""


@dataclass(frozen=True)
class RecallOptions:
    automatic: bool = True
    budget: int = 1_500
    """Characters added to a turn."""
    open_chats: tuple[Chat, ...] = ()
    embeddings: Endpoint | None = None
    chat_agents: Mapping[Chat, tuple[str, ...]] = field(default_factory=dict)
    """The names or groups that a chat's briefing target lists."""
    in_cron_jobs: bool = False


@dataclass(frozen=True)
class VertexOptions:
    parent: str
    scope: Mapping[str, str]
    api_base: str = ""
    """Empty for Google's own server."""


@dataclass(frozen=True)
class Options:
    """The settings in the form that the relay uses, already validated."""

    home: Path
    host: str
    language: Language = "en"
    timezone: tzinfo = UTC
    agents: Mapping[str, AgentOptions] = field(default_factory=dict)
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    model: Model = field(default_factory=Model)
    """As configured. The one to ask is `Context.model`."""
    daily_calls: int = DEFAULT_DAILY_CALLS
    transcription: Endpoint | None = None
    learnings: bool = True
    recall: RecallOptions = field(default_factory=RecallOptions)
    vertex: VertexOptions | None = None
    platforms: tuple[str, ...] = ()
    """The platforms on which we run a bot."""
    budgets: Mapping[str, int] = field(default_factory=lambda: DEFAULT_BUDGET_CHARS)
    """The size limit of our block in characters, by file name."""
    allowed: frozenset[tuple[str, str]] = frozenset()
    """Platform and sender id of each owner named in the settings."""

    @property
    def serve_lock(self) -> Path:
        return self.home / "serve.lock"
