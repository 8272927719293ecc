"""The distill job: copies lasting facts from the daily notes into MEMORY.md, and failed runs into ERRORS.md."""
