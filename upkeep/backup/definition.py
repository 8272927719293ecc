"""The backup job's settings and defaults."""

from pathlib import Path

from pydantic import SecretStr

from relay.base.setting_types import Folder, Secret
from upkeep.definition import JobDefinition, JobSettings


class BackupSettings(JobSettings):
    folder: Folder = Path("backup")
    """Where the [backup](backup.md) is kept; not inside a workspace."""
    remote: Secret = SecretStr("")
    """A git URL to push to."""


DEFINITION = JobDefinition(
    schedule="0 3 * * *", settings=BackupSettings, enabled=True, same_work_pattern=r"back ?up|[备備]份"
)
