"""How a backup is laid out, and the file in it that says where everything came from."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from pydantic import BaseModel, ValidationError

from relay.base import Text, UserError
from relay.context import Context
from upkeep.backup.repository import File
from upkeep.options import UpkeepOptions

MANIFEST = "manifest.json"
CRON_JOBS = "cron/jobs.json"
AGENTS = "agents/"
DATABASES = "databases/"
SETTINGS = "openclaw/"
CONFIG = f"{SETTINGS}openclaw.json"
DOTENV = f"{SETTINGS}.env"

_TRACKED = re.compile(r"MEMORY\.md|memory\.md|(users/[^/]+/)?USER\.md|memory/(?!dreaming/|\.dreams/).*\.md", re.DOTALL)


class Manifest(BaseModel):
    homes: dict[str, Path] = {}
    """The folders that may be elsewhere on another machine, innermost first."""
    places: dict[str, Path] = {}
    """Where each settings file, and each folder of the backup, was."""
    missed_since: dict[str, date] = {}
    page_marks: dict[str, dict[int, int]] = {}
    """Of the distilled entries, for each database."""
    distrusted: list[str] = []
    unchecked: list[str] = []
    """Files of which OpenClaw may keep a record that could not be read."""

    @classmethod
    def from_files(cls, files: Mapping[str, File]) -> "Manifest":
        try:
            return cls.model_validate_json(files[MANIFEST].content) if MANIFEST in files else cls()
        except ValidationError:
            raise UserError(
                Text(
                    f"the backup's {MANIFEST} is damaged; restore from an earlier day with --at",
                    f"备份里的 {MANIFEST} 已损坏；请用 --at 选更早的一天",
                )
            ) from None


def homes(context: Context, options: UpkeepOptions) -> dict[str, Path]:
    return {
        "config": context.openclaw.config_path,
        "wiki": options.wiki_folder,
        "openclaw": context.openclaw.home,
        "sayonce": context.options.home,
        "user": context.openclaw.expand_home("~"),
    }


def split_name(name: str) -> tuple[str, str]:
    """A file's place, and its path within that."""
    if name.startswith(SETTINGS):
        return name, ""
    *place, within = name.split("/", 2 if name.startswith(AGENTS) else 1)
    return "/".join(place), within


def is_dotenv(name: str) -> bool:
    last = name.rpartition("/")[2]
    return last in (".env", ".envrc") or last.startswith(".env.") or last.endswith(".env")


def holds_settings(name: str) -> bool:
    return name.startswith(SETTINGS) or is_dotenv(name)


def is_config(name: str) -> bool:
    return name.startswith(SETTINGS) and name != DOTENV


def is_tracked(name: str) -> bool:
    """Whether OpenClaw keeps a provenance record for a file of this name."""
    return name.startswith(AGENTS) and bool(_TRACKED.fullmatch(split_name(name)[1]))
