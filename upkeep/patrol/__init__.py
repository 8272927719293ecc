"""The patrol job: a weekly check for faults in the wiki and in MEMORY.md files. It changes nothing."""
