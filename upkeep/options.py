"""The upkeep jobs' options, from the settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from relay.base.model import Model
from upkeep.definition import UpkeepSettings


@dataclass(frozen=True)
class JobOptions:
    enabled: bool
    schedule: str
    by_day: bool
    model: Model


@dataclass(frozen=True)
class UpkeepOptions:
    jobs: Mapping[str, JobOptions]
    settings: UpkeepSettings
    wiki_folder: Path
    wiki_categories: tuple[str, ...]
    backup_folder: Path
    backup_remote: str = field(repr=False)  # It may hold a token.
