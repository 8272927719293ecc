"""Carries what lasts from the daily notes into MEMORY.md, and failed runs into ERRORS.md."""
