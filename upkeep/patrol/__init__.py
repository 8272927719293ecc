"""The weekly look for faults in the wiki and in MEMORY.md files. It changes nothing."""
