"""Syncs the agents' `.learnings` folders: writes our rules there as entries, and proposes their entries as rules."""
