"""The terminal as a chat window: prompts, and the output that several commands share."""
