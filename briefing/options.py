"""The briefing's options, from the settings."""

from dataclasses import dataclass

from relay.base import Chat, Language


@dataclass(frozen=True)
class Target:
    chat: Chat
    language: Language | None = None
    agents: tuple[str, ...] = ()
    """Names or groups. Empty means every agent."""
    title: str = ""


@dataclass(frozen=True)
class BriefingOptions:
    schedule: str = "0 6 * * *"
    targets: tuple[Target, ...] = ()
    title: str = ""
    run_history: bool = True
