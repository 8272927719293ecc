"""A daily copy of what the agents know, in a git repository of our own, and the way back from it."""
