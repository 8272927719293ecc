"""Reads the agents' daily notes and builds the morning report."""
