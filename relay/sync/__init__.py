"""Keeps the managed blocks in the agents' files in step with the database."""
