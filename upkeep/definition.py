"""What an upkeep job declares for the settings, the scheduler and `init`. Its work is `run` in its `job` module."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import Field

from relay.base import Text
from relay.base.model_settings import ModelSettings
from relay.base.setting_types import Cron, Table


class JobSettings(Table):
    enabled: bool | None = None
    """Whether the [job](upkeep.md) runs by the clock."""
    schedule: Cron | None = None
    """Cron."""
    model: ModelSettings | None = None
    """A table with the keys of `[model]` except `daily_calls`, for this job alone."""


T = TypeVar("T", bound=JobSettings)


class UpkeepSettings(Table):
    """The settings add each job's table to this one, under the job's name."""

    time_limit: float = Field(default=180, gt=0, le=86_400)
    """Seconds for each agent in a job."""

    def table(self, kind: type[T]) -> T:
        return next(value for _, value in self if isinstance(value, kind))


@dataclass(frozen=True)
class JobDefinition:
    schedule: str
    """The default, as is `enabled`."""
    enabled: bool = False
    """A job that writes into workspaces or makes a wiki is off until it is asked for."""
    settings: type[JobSettings] = JobSettings
    by_day: bool = False
    """It works on given days, so each missed day is caught up, and /tidy runs it for today."""
    offer: Text | None = None
    """The question with which `init` offers to switch it on."""
    same_work_pattern: str = ""
    """Matches the words of an OpenClaw cron job that may do the same."""
    feature: str = ""
    """A function from the Context and UpkeepOptions to the job's chat commands, as `module:name`."""
