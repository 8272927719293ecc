"""The distill job's settings and defaults."""

from relay.base import Text
from relay.base.setting_types import Budget
from upkeep.definition import JobDefinition, JobSettings


class DistillSettings(JobSettings):
    budget: Budget = 3_000
    """Characters of distilled block."""


DEFINITION = JobDefinition(
    schedule="30 7 * * *",
    settings=DistillSettings,
    by_day=True,
    offer=Text(
        "Each morning, carry decisions and lessons into its MEMORY.md?", "每天早上把决策和经验提炼进它的 MEMORY.md？"
    ),
    same_work_pattern=r"distil|(?:consolidat|curat|compact|maint)\w* (?:\w+ )?memory"
    r"|memory[ -](?:consolidat|curat|compact|maint)"
    r"|蒸[馏餾]|[记記][忆憶].{0,2}(?:整理|提[炼煉]|[维維][护護])|(?:整理|提[炼煉]).{0,4}(?:[记記][忆憶]|memory)",
    feature="upkeep.distill.feature:distill_feature",
)
