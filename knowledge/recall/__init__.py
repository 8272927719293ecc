"""Searches the rules and what every agent has written, and chooses the notes to add to an agent's turn."""
