"""What upkeep needs to know from the settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from relay.base.model import Model


@dataclass(frozen=True)
class JobOptions:
    enabled: bool
    schedule: str
    model: Model


@dataclass(frozen=True)
class UpkeepOptions:
    jobs: Mapping[str, JobOptions]
    time_limit: float
    """Seconds for each agent."""
    wiki_folder: Path
    wiki_categories: tuple[str, ...]
    backup_folder: Path
    backup_remote: str
