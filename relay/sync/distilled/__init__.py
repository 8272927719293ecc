"""The second block of MEMORY.md: what was distilled from an agent's notes."""
