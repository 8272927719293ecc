"""What the agents have written, read for the briefing and for upkeep: notes, runs, `.learnings` and recall."""
