"""The correction bus: messages in, rules stored, files written, replies out."""
