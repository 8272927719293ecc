"""The chat platforms and upkeep jobs. Each name is a package in bots/ or upkeep/, with a `definition` module."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `sayonce --help` reads the names, and must not wait for pydantic.
    from bots.common.definition import PlatformDefinition
    from upkeep.definition import JobDefinition

PLATFORMS = ("feishu", "telegram", "discord")
JOBS = ("journal", "distill", "wiki", "patrol", "backup")


def platforms() -> dict[str, "PlatformDefinition"]:
    return {name: import_module(f"bots.{name}.definition").DEFINITION for name in PLATFORMS}


def jobs() -> dict[str, "JobDefinition"]:
    return {name: import_module(f"upkeep.{name}.definition").DEFINITION for name in JOBS}
