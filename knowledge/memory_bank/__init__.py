"""Vertex AI Memory Bank: a mirror of the shared rules, and one more source for recall."""
