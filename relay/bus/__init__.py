"""The bus that commits messages, and what features plug into: commands, jobs, routes, events and the status."""
