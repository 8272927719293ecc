"""The agents' `.learnings` folders: our rules as entries there, and their entries as proposals."""
