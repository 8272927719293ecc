"""Agents, and our block in their files."""
