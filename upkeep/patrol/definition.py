"""The patrol job's defaults."""

from upkeep.definition import JobDefinition

DEFINITION = JobDefinition(schedule="0 5 * * 1", enabled=True)
