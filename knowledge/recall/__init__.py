"""Search across rules and what every agent has written, and the notes chosen for an agent's turn."""
